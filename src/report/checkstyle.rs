use std::io::{self, Write};

use super::{Report, xml_writer};
use crate::base::printable;

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    xml_writer(out)?.create_element("checkstyle").with_attribute(("version", "4.3")).write_inner_content(|xml| {
        for findings in report.outcome.findings.chunk_by(|a, b| a.span.file == b.span.file) {
            let name = printable(&report.places.of(findings[0].span).path);
            xml.create_element("file").with_attribute(("name", &*name)).write_inner_content(|xml| {
                for finding in findings {
                    let start = report.places.of(finding.span).start;
                    xml.create_element("error")
                        .with_attributes([
                            ("line", &*start.line.to_string()),
                            ("column", &start.column.to_string()),
                            ("severity", finding.severity.name()),
                        ])
                        .with_attributes([
                            ("message", &*super::full_text(report, finding).replace('\n', " | ")),
                            ("source", finding.rule),
                        ])
                        .write_empty()?;
                }
                Ok(())
            })?;
        }
        Ok(())
    })?;
    writeln!(out)
}
