//! The command line. Reports go to stdout; progress and notices go to stderr.

mod check;
mod explain;
mod keyslot;
mod plan;
mod progress;
mod project;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::{ColorChoice, CommandFactory, Parser, Subcommand};

/// The evaluator recurses as deep as `analysis::limits` allows.
pub(crate) const STACK_BYTES: usize = 64 << 20;

const EXAMPLES: &str = "\
Examples:
  slotlint check                          Check the project in this folder
  slotlint check --client cluster         What still breaks after swapping in the cluster client
  slotlint check --write-baseline known   Accept today's findings, to fail only on new ones
  slotlint plan --diff | git apply        Add the hash tags that cure the findings
  slotlint keyslot 'user:{1}:a' user:1:b  Show each key's slot
  slotlint explain cross-slot             Read about a rule

Exit status: 0 when nothing fails, 1 when something does, 2 on a usage, configuration or I/O error.";

/// Finds Redis Cluster CROSSSLOT failures in Java, Python, Lua and shell source
#[derive(Parser)]
#[command(name = "slotlint", version, after_help = EXAMPLES, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
}

#[derive(Subcommand)]
enum Command {
    /// Report the calls that a cluster would refuse
    Check(check::Args),
    /// Propose the hash tags that cure the findings, and a patch that adds them
    Plan(plan::Args),
    /// Show the hashed part and the slot of each key
    Keyslot(keyslot::Args),
    /// Print a rule's page, or list the rules
    Explain(explain::Args),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// Whether the run passes, or why it could not be done.
type Done = Result<bool, String>;

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    let cli = Cli::parse();
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    match cli.color {
        ColorChoice::Always => anstream::ColorChoice::Always,
        ColorChoice::Never => anstream::ColorChoice::Never,
        ColorChoice::Auto
            if is_set("FORCE_COLOR") && std::env::var("FORCE_COLOR").as_deref() != Ok("0") && !is_set("NO_COLOR") =>
        {
            anstream::ColorChoice::Always
        }
        ColorChoice::Auto => anstream::ColorChoice::Auto,
    }
    .write_global();
    let done = match cli.command {
        Command::Check(args) => on_big_stacks(|| check::run(&args)),
        Command::Plan(args) => on_big_stacks(|| plan::run(&args)),
        Command::Keyslot(args) => keyslot::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "slotlint", &mut script);
            print(|out| out.write_all(&script)).map(|()| true)
        }
    };
    match done {
        Ok(passes) => ExitCode::from(u8::from(!passes)),
        Err(message) => {
            notice(&format!("error: {message}"));
            ExitCode::from(2)
        }
    }
}

fn on_big_stacks(work: impl FnOnce() -> Done + Send) -> Done {
    // A panic on one file is reported among the skipped files.
    std::panic::set_hook(Box::new(|_| {}));
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().map_err(|error| error.to_string())?;
    crate::base::contain(|| pool.install(work))?
}

/// Writes to stdout. A reader that has stopped listening is no error.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), String> {
    write_to(anstream::stdout().lock(), write)
}

/// The same for bytes that hold no styles, and must arrive as they are.
fn print_raw(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), String> {
    write_to(io::stdout().lock(), write)
}

fn write_to(stream: impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), String> {
    let mut out = BufWriter::with_capacity(64 << 10, stream);
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(format!("cannot write the output: {error}")),
        _ => Ok(()),
    }
}

fn notice(line: &str) {
    // There is nowhere left to report a failure of stderr.
    let _ = writeln!(io::stderr(), "{}", crate::report::without_commands(line));
}
