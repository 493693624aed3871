use std::io::{self, Write};

use super::{PlanReport, json};

pub(super) fn write(report: &PlanReport<'_>, out: &mut dyn Write) -> io::Result<()> {
    // Without a `<`, no key can end the script element that holds the data.
    let data = json::document(report).to_string().replace('<', "\\u003c");
    let page = include_str!("page.html").replacen("/*STYLE*/", include_str!("page.css"), 1).replacen(
        "/*SCRIPT*/",
        include_str!("page.js"),
        1,
    );
    out.write_all(page.replacen("/*PLAN*/", &data, 1).as_bytes())
}
