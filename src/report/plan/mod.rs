//! A plan in, bytes out.

mod diff;
mod html;
mod json;
mod text;

use std::io::{self, Write};

use super::{Places, write_json};
use crate::plan::Plan;

pub(crate) const MIGRATION: &str =
    "The patch renames keys in the code only. Stored keys must be migrated to the new names, or left to expire.";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum PlanFormat {
    Text,
    Json,
    /// One self-contained page
    Html,
}

pub(crate) struct PlanReport<'a> {
    pub(crate) places: Places<'a>,
    pub(crate) plan: &'a Plan,
}

impl PlanReport<'_> {
    pub(crate) fn write(&self, format: PlanFormat, out: &mut dyn Write) -> io::Result<()> {
        match format {
            PlanFormat::Text => text::write(self, out),
            PlanFormat::Json => write_json(out, &json::document(self)),
            PlanFormat::Html => html::write(self, out),
        }
    }
}
