use std::io::{self, Write};

use quick_xml::events::BytesText;

use super::{Report, full_text, xml_writer};
use crate::base::printable;

pub(super) fn write(report: &Report<'_>, out: &mut dyn Write) -> io::Result<()> {
    let findings = &report.outcome.findings;
    let (tests, failures) = (findings.len().max(1).to_string(), findings.len().to_string());
    let totals = [("name", "slotlint"), ("tests", &tests), ("failures", &failures), ("errors", "0")];
    xml_writer(out)?.create_element("testsuites").with_attributes(totals).write_inner_content(|xml| {
        xml.create_element("testsuite").with_attributes(totals).write_inner_content(|xml| {
            // Some consumers take a report without cases for a broken one.
            if findings.is_empty() {
                xml.create_element("testcase")
                    .with_attributes([("classname", "slotlint"), ("name", "no findings")])
                    .write_empty()?;
            }
            for finding in findings {
                let place = report.places.of(finding.span);
                // GitLab keeps only the first of equal names.
                let (path, name) =
                    (printable(&place.path), format!("{} at {place} ({})", finding.rule, finding.fingerprint));
                xml.create_element("testcase")
                    .with_attributes([("classname", &*path), ("name", &name), ("file", &path)])
                    .write_inner_content(|xml| {
                        let attributes = [("type", finding.severity.name()), ("message", &printable(&finding.message))];
                        xml.create_element("failure")
                            .with_attributes(attributes)
                            .write_text_content(BytesText::new(&full_text(report, finding)))
                            .map(drop)
                    })?;
            }
            Ok(())
        })?;
        Ok(())
    })?;
    writeln!(out)
}
