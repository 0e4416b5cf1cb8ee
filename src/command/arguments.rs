//! The command line.

use std::{ffi::OsString, path::PathBuf};

use clap::{
    Args, Parser, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
    error::ErrorKind,
};
use motzkin::{Machine, Options, c, verify::Trials};

use crate::{
    Failure,
    reader::{self, Task},
    steering::{Places, Reach},
};

/// Rewrites the loop nests of C or LLVM IR to give the same bits sooner.
#[derive(Parser)]
#[command(
    version,
    after_help = "Examples:
  motzkin opt kernel.c -o fast.c              then: cc -O3 -march=native -c fast.c
  motzkin opt kernel.c -o fast.c --parallel   then add -fopenmp
  motzkin explain kernel.c -I include -D N=1000
  make CC='motzkin cc gcc'                    optimises a whole build"
)]
pub struct Motzkin {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Optimise the loop nests of a C or .ll file
    #[command(after_help = "Examples:
  motzkin opt kernel.c -o fast.c --machine avx2
  motzkin opt kernel.c -o fast.c --off setup --tile 12=32,32
  motzkin opt kernel.ll -o fast.ll
  motzkin opt kernel.c -o kernel.wasm")]
    Opt(Opt),
    /// Say what is done to each nest, or why not
    Explain(Explain),
    /// Run a C compiler, and optimise its sources on the way in
    Cc(Cc),
    /// Run the old and the new loops in an interpreter, and compare what they do
    #[command(after_help = "Example:
  motzkin verify kernel.c -D N=20 --calls 100")]
    Verify(Verify),
    /// Print the model of each nest
    #[command(after_help = "Examples:
  motzkin scops kernel.c
  motzkin scops kernel.c --jscop models")]
    Scops {
        #[command(flatten)]
        show: Show,
        /// Write each model to this folder instead, as a JSCoP file to edit for `opt --jscop`
        #[arg(long, value_name = "DIR", conflicts_with = "json")]
        jscop: Option<PathBuf>,
    },
    /// Print the dependences of each nest, or of a .ai or .jscop file
    #[command(after_help = "Example:
  motzkin deps kernel.c --json")]
    Deps(Show),
    /// Print the new schedule of each nest, or of a .sc, .st or .jscop file
    #[command(after_help = "Example:
  motzkin schedule kernel.c --parallel")]
    Schedule(Show),
    /// Print the new loops of each nest, or the loops of a .st, .in, .sc or .jscop file
    #[command(after_help = "Examples:
  motzkin ast kernel.c
  motzkin ast tree.st")]
    Ast(Show),
    /// Draw each nest before and after as SVG, or sets and maps from a .isl, .sc or .st file or the argument
    Plot(crate::plot::Plot),
    /// Calculate with sets, maps and schedules, in the language of iscc
    Calc(Calc),
    /// Print a script that completes the arguments in a shell
    #[command(after_help = "Example:
  motzkin completions bash > ~/.local/share/bash-completion/completions/motzkin")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    #[command(after_help = "Examples:
  motzkin man | man -l -
  motzkin man ~/.local/share/man/man1")]
    Man {
        /// Write it to this folder instead, with a page for each subcommand
        #[arg(value_name = "DIR")]
        folder: Option<PathBuf>,
    },
}

#[derive(Args)]
pub struct Opt {
    #[command(flatten)]
    pub input: Input,
    /// Where to write the result: the input itself, a file like it, Rust (.rs) or WebAssembly (.wasm) [default: standard output]
    #[arg(short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Also write a rule for make that lists the files read
    #[arg(long, value_name = "FILE", requires = "output")]
    pub dependency_file: Option<PathBuf>,
    /// Take schedules, accesses and new arrays from the JSCoP files in this folder
    #[arg(long, value_name = "DIR")]
    pub jscop: Option<PathBuf>,
    /// For .rs and .wasm: export this function, and not all; may be repeated
    #[arg(long = "function", value_name = "NAME", conflicts_with = "jscop")]
    pub functions: Vec<String>,
    /// For .rs and .wasm: write the loops as they are, to compare with
    #[arg(long, conflicts_with_all = ["jscop", "always"])]
    pub unoptimised: bool,
    #[command(flatten)]
    pub tuning: Tuning,
}

#[derive(Args)]
#[command(after_help = "Examples:
  motzkin explain kernel.c
  motzkin explain src/*.c -I include --json")]
pub struct Explain {
    /// The sources
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub preprocessing: Preprocessing,
    #[command(flatten)]
    pub places: Places,
    /// Print JSON for tools
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub tuning: Tuning,
}

#[derive(Args)]
#[command(
    override_usage = "motzkin cc [OPTIONS] <COMPILER> [ARGUMENT]...",
    after_help = "Examples:
  make CC='motzkin cc gcc' CFLAGS='-O2 -march=native'
  cmake -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_COMPILER_LAUNCHER='motzkin;cc'
  motzkin cc --parallel --report nests.jsonl clang -O3 -fopenmp -c kernel.c

A command that is not wholly understood goes to the compiler unchanged."
)]
pub struct Cc {
    /// The compiler, gcc or clang, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND", value_hint = clap::ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
    /// Append a line of JSON for each source: its nests, or why it was passed on
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Rewrite every nest that gains, however much longer the build takes; implies --with for the source's folder
    #[arg(long)]
    pub thorough: bool,
    /// Let nests inline the functions of this source, or of the sources in this folder
    #[arg(long, value_name = "PATH")]
    pub with: Vec<PathBuf>,
    #[command(flatten)]
    pub places: Places,
    #[command(flatten)]
    pub tuning: Tuning,
}

#[derive(Args)]
pub struct Show {
    #[command(flatten)]
    pub input: Input,
    /// Print JSON for tools
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub tuning: Tuning,
}

#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    pub input: Input,
    /// How many calls to invent for each function and plan
    #[arg(long, value_name = "N", default_value_t = Trials::default().n_calls, value_parser = clap::value_parser!(u32).range(1..))]
    pub calls: u32,
    /// How many statements a call may run; sizes are chosen to fit
    #[arg(long, value_name = "N", default_value_t = Trials::default().max_steps)]
    pub steps: u64,
    /// Another number gives other calls
    #[arg(long, value_name = "N", default_value_t = Trials::default().seed)]
    pub seed: u64,
    #[command(flatten)]
    pub tuning: Tuning,
}

#[derive(Args)]
#[command(after_help = "Example:
  echo 'card { [i, j] : 0 <= j <= i < 100 };' | motzkin calc")]
pub struct Calc {
    /// The script [default: standard input, or a prompt]
    pub file: Option<PathBuf>,
    /// The work that one statement may take
    #[arg(long, value_name = "N", default_value_t = motzkin::presburger::Budget::DEFAULT_STEPS)]
    pub steps: u64,
}

#[derive(Args)]
pub struct Input {
    /// The source, or - for C on standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub preprocessing: Preprocessing,
    #[command(flatten)]
    pub places: Places,
}

#[derive(Args)]
pub struct Preprocessing {
    /// Search this folder for headers
    #[arg(short = 'I', value_name = "DIR")]
    include_dirs: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Remove a macro's definition
    #[arg(short = 'U', value_name = "NAME")]
    undefines: Vec<String>,
}

#[derive(Args)]
pub struct Tuning {
    /// Run loops on several threads, with OpenMP
    #[arg(long)]
    parallel: bool,
    /// Allow floating-point sums and products to be regrouped, which changes their rounding
    #[arg(long)]
    reassociate: bool,
    /// The processor to tune for, which changes speed only [default: this one; for `cc`, the target]
    #[arg(long, value_name = "NAME", value_parser = machine_parser())]
    pub machine: Option<Machine>,
    /// For tests: transform every nest that can be, with tiny tiles and at all sizes
    #[arg(long)]
    pub always: bool,
}

/// Ends the command with status 2, for arguments that do not go together.
pub fn wrong_call(message: &str) -> ! {
    clap::Error::raw(ErrorKind::ArgumentConflict, format!("{message}\n")).exit()
}

fn machine_parser() -> impl TypedValueParser<Value = Machine> {
    PossibleValuesParser::new(Machine::PRESETS.map(|(name, _)| name))
        .try_map(|name| motzkin::steering::parse_machine(&name))
}

impl Input {
    pub fn give_to<T: Task>(&self, task: &T) -> Result<T::Output, Failure> {
        reader::read(&self.file, &self.preprocessing, &self.places, Reach::ThisFile, task)
    }
}

impl Preprocessing {
    pub fn options(&self) -> c::Options {
        c::Options {
            include_dirs: self.include_dirs.clone(),
            defines: self.defines.clone(),
            undefines: self.undefines.clone(),
            ..c::Options::default()
        }
    }
}

impl Tuning {
    pub fn options(&self) -> Options {
        self.options_or(motzkin::host_machine())
    }

    /// The options, with `machine` unless the user names another.
    pub fn options_or(&self, machine: Machine) -> Options {
        let machine = self.machine.unwrap_or(machine);
        Options {
            machine,
            parallel: self.parallel,
            reassociate: self.reassociate,
            always: self.always,
            ..Options::default()
        }
    }
}
