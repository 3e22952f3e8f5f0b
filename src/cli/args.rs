//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ColorChoice, Parser, Subcommand, ValueHint};

use crate::check::Rule;
use crate::simulate::{ArgumentSetting, MemorySetting, RegisterSetting};

const USAGE: &str = "\
mirdbg [COMMAND] [OPTIONS] FILE [-- LLC_ARGS]
       mirdbg [COMMAND] [OPTIONS] -- COMPILE_COMMAND";

const EXAMPLES: &str = "\
FILE is .mir, .ll, .bc, a saved -print-after-all or -print-changed log, or C, C++, OpenCL, HIP or Rust.
Flags after `--` go to llc, in place of the RUN line's flags of the same name.
Without FILE, what follows `--` is your own compile command, or else standard input is read.

Examples:
  mirdbg --demo                               step through a real miscompile
  mirdbg test.mir --run 2                     the passes of the second RUN line
  mirdbg kernel.ll -f main -- -mcpu=gfx1100   one function, for another processor
  mirdbg kernel.hip                           from source, with its lines
  mirdbg -- clang -O2 -g -c a.c               the stages of that very command
  mirdbg check tests/                         the first pass that broke each function
  mirdbg refs s13 kernel.ll -p asm            every use of s13, also inside s[12:15]
  mirdbg compare test.mir --other-llc llc-19  where two compilers part

Exit status: 0 fine; 1 llc failed, or an error or difference was found, or nothing matched; 2 could not run.";

/// Steps through llc's passes on LLVM Machine IR, runs each stage, and names the first pass that broke the code.
#[derive(Debug, Parser)]
#[command(name = "mirdbg", version, after_help = EXAMPLES)]
#[command(override_usage = USAGE)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// What to open in the terminal UI
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: Option<PathBuf>,
    /// Open an embedded sample that llc miscompiles
    #[arg(long, conflicts_with = "file")]
    pub demo: bool,
    /// Print one column of changes, where the output is no terminal
    #[arg(long, hide = true)]
    pub unified: bool,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Debug, Args)]
pub struct Options {
    /// The llc to run; else $LLC, the config file, or the one on PATH
    #[arg(long, global = true, value_name = "PATH", value_hint = ValueHint::CommandName)]
    pub llc: Option<PathBuf>,
    /// Show the file as written, as one stage
    #[arg(long, global = true)]
    pub no_llc: bool,
    /// Use the Nth RUN line that calls llc [default: 1]
    #[arg(long, global = true, value_name = "N", value_parser = run_number)]
    pub run: Option<usize>,
    /// After the RUN line's passes, go on to assembly
    #[arg(long, global = true)]
    pub full: bool,
    /// Load the IR passes before instruction selection too
    #[arg(long, global = true)]
    pub ir: bool,
    /// Only this function; the UI opens on it
    #[arg(short, long, global = true, value_name = "NAME")]
    pub function: Option<String>,
    /// Only this stage: greedy, greedy#3, input, asm or last; the UI opens on it
    #[arg(short, long, global = true, value_name = "NAME")]
    pub pass: Option<String>,
    /// Print JSON Lines
    #[arg(long, global = true)]
    pub json: bool,
    /// Stop llc after this long, and keep what it printed
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Check only this rule (repeatable)
    #[arg(long, global = true, value_name = "NAME", value_delimiter = ',')]
    pub rule: Vec<Rule>,
    /// Switch this rule off (repeatable)
    #[arg(long, global = true, value_name = "NAME", value_delimiter = ',')]
    pub no_rule: Vec<Rule>,
    /// A register's value on entry, for each thread, when stages are run (repeatable)
    #[arg(long, global = true, value_name = "REG=V[,V…]")]
    pub set: Vec<RegisterSetting>,
    /// A kernel's Nth argument, from 0, when stages are run (repeatable)
    #[arg(long, global = true, value_name = "N=V[,V…]")]
    pub arg: Vec<ArgumentSetting>,
    /// The 32-bit words, or with @ a file's bytes, that memory starts with (repeatable)
    #[arg(long, global = true, value_name = "ADDRESS=W[,W…]")]
    pub memory: Vec<MemorySetting>,
    /// Which inputs stand in for all that is not set
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Don't reload when files change
    #[arg(long, global = true)]
    pub no_watch: bool,
    /// Reload on this file or folder too (repeatable)
    #[arg(long, global = true, value_name = "PATH")]
    pub watch: Vec<PathBuf>,
    /// dark, light, high-contrast, colorblind, or a .tmTheme file
    #[arg(long, global = true, value_name = "NAME_OR_FILE")]
    pub theme: Option<String>,
    /// When to use colour; auto honours NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
    /// Read this config file in place of the usual one
    #[arg(long, global = true, value_name = "PATH")]
    pub config: Option<PathBuf>,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// List each function's stages, with size of change and register pressure
    Passes {
        file: Option<PathBuf>,
        /// List the passes that changed nothing too
        #[arg(long)]
        all: bool,
    },
    /// Print stages, with exec and lane marks
    Show { file: Option<PathBuf> },
    /// Print what passes changed
    Diff {
        file: Option<PathBuf>,
        /// One column, with - and + lines
        #[arg(short, long)]
        unified: bool,
        /// Unchanged lines around each change
        #[arg(long, value_name = "LINES", default_value_t = DEFAULT_CONTEXT)]
        context: usize,
    },
    /// Report findings, each at the pass where it first appears
    Check {
        #[arg(value_name = "FILE_OR_FOLDER")]
        paths: Vec<PathBuf>,
        /// Exit with 1 on warnings too
        #[arg(long)]
        strict: bool,
    },
    /// Run each changed stage on the same inputs, and compare it with the one before
    Simulate { file: Option<PathBuf> },
    /// List every def and use of a register, its aliases or a subregister index
    Refs { register: String, file: Option<PathBuf> },
    /// Tell what each pass did to the instructions that match
    History {
        file: Option<PathBuf>,
        /// Text that the instruction holds in some stage, or in the file
        #[arg(long = "match", value_name = "TEXT", allow_hyphen_values = true)]
        text: String,
    },
    /// Find the first pass at which two runs differ
    Compare {
        file: Option<PathBuf>,
        #[command(flatten)]
        other: Other,
    },
    /// Write a .mir test that runs just the pass that -p names
    Export {
        file: Option<PathBuf>,
        /// The test to write
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// Overwrite that file if it exists
        #[arg(long)]
        force: bool,
    },
    /// List a test's RUN lines, each with FileCheck's verdict
    Runs { file: Option<PathBuf> },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

pub const DEFAULT_CONTEXT: usize = 3;

/// What the second run does differently.
#[derive(Debug, Args)]
pub struct Other {
    /// The second run's compiler
    #[arg(long, value_name = "PATH")]
    pub other_llc: Option<PathBuf>,
    /// The second run's own flags for llc or the compile command, in one word
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    pub other_args: Vec<String>,
    /// The second run's RUN line
    #[arg(long, value_name = "N", value_parser = run_number)]
    pub other_run: Option<usize>,
    /// The second run's file or log
    #[arg(long, value_name = "FILE")]
    pub other_file: Option<PathBuf>,
    /// Leave debug information out of both runs, to see whether -g changes the code
    #[arg(long)]
    pub ignore_debug_info: bool,
}

fn run_number(text: &str) -> Result<usize, &'static str> {
    match text.parse() {
        Ok(number) if number > 0 => Ok(number),
        _ => Err("RUN lines count from 1"),
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    match text.parse().map(Duration::try_from_secs_f64) {
        Ok(Ok(duration)) if !duration.is_zero() => Ok(duration),
        _ => Err("give a number of seconds above 0"),
    }
}
