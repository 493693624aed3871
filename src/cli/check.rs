use std::fs::File;
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use super::project::{Project, ProjectArgs};
use super::{Done, notice, print, print_raw, write_to};
use crate::base::{counted, printable};
use crate::finding::Severity;
use crate::gate::Baseline;
use crate::report::{Format, Report};
use crate::rules::{Level, Rule};

const EXAMPLES: &str = "\
Examples:
  slotlint check app/keys.py               The findings that touch one file, wherever they are
  slotlint check --warn unproven-slot      Also list what could not be proven
  slotlint check --output sarif=out.sarif  Text on the console, and SARIF in a file";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    project: ProjectArgs,
    /// The format of standard output
    #[arg(long, default_value = "text")]
    format: Format,
    /// Also write a report to a file; may be repeated
    #[arg(long, value_name = "FORMAT=FILE", value_parser = output)]
    output: Vec<(Format, PathBuf)>,
    /// The lowest severity that exits 1 [default: error]
    #[arg(long, value_name = "SEVERITY")]
    fail_on: Option<Severity>,
    /// Exit 1 if a file was skipped, in whole or in part
    #[arg(long)]
    strict: bool,
    /// Exit 0 whatever is found. Errors of use still exit 2
    #[arg(long)]
    exit_zero: bool,
    /// Report these rules as errors
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = Rule::named)]
    error: Vec<&'static Rule>,
    /// Report these rules as warnings
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = Rule::named)]
    warn: Vec<&'static Rule>,
    /// Turn these rules off
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = Rule::named)]
    ignore: Vec<&'static Rule>,
    /// Leave out the findings that this file lists
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Do not use the baseline that the configuration names
    #[arg(long, conflicts_with = "baseline")]
    no_baseline: bool,
    /// List today's findings in this file, and leave them out
    #[arg(long, value_name = "FILE", conflicts_with_all = ["baseline", "no_baseline"])]
    write_baseline: Option<PathBuf>,
}

fn output(text: &str) -> Result<(Format, PathBuf), String> {
    let (format, path) = text
        .split_once('=')
        .filter(|(_, path)| !path.is_empty())
        .ok_or("expected FORMAT=FILE, such as sarif=out.sarif")?;
    let names = || {
        Format::value_variants()
            .iter()
            .filter_map(|format| Some(format.to_possible_value()?.get_name().to_owned()))
            .collect::<Vec<_>>()
    };
    Ok((
        Format::from_str(format, false).map_err(|_| format!("the format is one of {}", names().join(", ")))?,
        path.into(),
    ))
}

pub(super) fn run(args: &Args) -> Done {
    let mut project = args.project.open()?;
    for (rules, level) in [(&args.error, Level::Error), (&args.warn, Level::Warning), (&args.ignore, Level::Off)] {
        rules.iter().for_each(|rule| project.settings.set_level(rule, level));
    }
    let mut baseline = read_baseline(args, &project)?;
    let workspace = project.read();
    let mut outcome = project.with_job(&workspace, |job| job.check());

    let is_checked = |path: &str| {
        let path = project.scope.root.join(path);
        project.scope.reports(&path) && !outcome.skipped.iter().any(|skipped| path.starts_with(&skipped.path))
    };
    let found = outcome.findings.len();
    if let Some(path) = &args.write_baseline {
        baseline.update(&workspace, &outcome.findings, is_checked);
        baseline.write(path)?;
        notice(&format!("wrote {} to {}", counted(found, "finding"), shown(path)));
    }
    outcome.summary.fixed = baseline.apply(&mut outcome.findings, is_checked);
    outcome.summary.baselined = found - outcome.findings.len();

    let report = Report { places: project.places(&workspace), outcome: &outcome };
    for (format, path) in &args.output {
        let file = path
            .parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| File::create(path))
            .map_err(|error| format!("{}: cannot be written: {error}", shown(path)))?;
        let write = |out: &mut dyn std::io::Write| report.write(*format, out);
        if format.is_styled() { write_to(anstream::StripStream::new(file), write) } else { write_to(file, write) }?;
    }
    report.skipped_lines().for_each(|line| notice(&line));
    if outcome.summary.files == 0 && outcome.skipped.is_empty() {
        notice(
            "note: no Java, Python, Lua or shell file was found in these paths, outside what is excluded or ignored",
        );
    }
    let write = |out: &mut dyn std::io::Write| report.write(args.format, out);
    if args.format.is_styled() { print(write) } else { print_raw(write) }?;

    let fail_on = args.fail_on.unwrap_or(project.settings.fail_on);
    let fails_strictly = (args.strict || project.settings.strict) && !outcome.skipped.is_empty();
    Ok(args.exit_zero || !fails_strictly && outcome.findings.iter().all(|finding| finding.severity < fail_on))
}

/// A file that is about to be replaced is read too, so that a damaged or foreign one is left as it is.
fn read_baseline(args: &Args, project: &Project) -> Result<Baseline, String> {
    let path = match &args.write_baseline {
        Some(path) => Some(path).filter(|path| path.metadata().is_ok_and(|file| file.len() > 0)),
        None => args.baseline.as_ref().or(project.settings.baseline.as_ref()).filter(|_| !args.no_baseline),
    };
    path.map_or(Ok(Baseline::default()), |path| Baseline::read(path))
}

fn shown(path: &Path) -> String {
    printable(&path.display().to_string())
}
