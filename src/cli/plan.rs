use super::project::ProjectArgs;
use super::{Done, notice, print, print_raw};
use crate::plan::Plan;
use crate::report::{PlanFormat, PlanReport, Report};

const EXAMPLES: &str = "\
Examples:
  slotlint plan                              Which families must share a slot, and under which tag
  slotlint plan --diff | git apply           Add those tags
  slotlint plan --format html > plan.html    A page to hand to a team";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    project: ProjectArgs,
    #[arg(long, default_value = "text")]
    format: PlanFormat,
    /// Print a patch for `git apply` that adds the tags. No file is written
    #[arg(long, conflicts_with = "format")]
    diff: bool,
}

pub(super) fn run(args: &Args) -> Done {
    let project = args.project.open()?;
    let workspace = project.read();
    let plan = project.with_job(&workspace, Plan::make);
    let report = PlanReport { places: project.places(&workspace), plan: &plan };
    Report { places: report.places, outcome: &plan.outcome }.skipped_lines().for_each(|line| notice(&line));
    match args.format {
        _ if args.diff => {
            print_raw(|out| report.write_diff(out))?;
            report.notes_on_diff().iter().for_each(|note| notice(note));
        }
        PlanFormat::Text => print(|out| report.write(args.format, out))?,
        _ => print_raw(|out| report.write(args.format, out))?,
    }
    Ok(true)
}
