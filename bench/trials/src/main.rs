//! The `trials` command: long runs of generated programs.

mod kernels;

use std::{
    mem::discriminant,
    panic::catch_unwind,
    path::{Path, PathBuf},
    process::ExitCode,
    time::{Duration, Instant},
};

use clap::Parser;
use motzkin_trials::{
    Case, Finding, Statistics, compiled, judge, seeded,
    standalone::{Failure, Runner, judge_cases},
    trace_dependences,
};

/// A case that takes longer than this is reported.
const SLOW: Duration = Duration::from_secs(10);

/// How many cases go into one module of Rust or WebAssembly.
const BATCH: usize = 10;

/// Judges the optimiser by generated programs, each known by its seed.
#[derive(Parser)]
enum Trials {
    /// Compare old and new loops in the interpreter
    Interpret(Seeds),
    /// Compare dependences with the loads and stores of a run
    Trace(Seeds),
    /// Compare old and new loops as compiled
    Compile {
        #[command(flatten)]
        seeds: Seeds,
        /// A compiler with its options, such as "gcc -O2 -fopenmp"; there may be several
        #[arg(long, required = true)]
        cc: Vec<String>,
        /// Optimise the LLVM IR that a command such as "clang -O1" makes, rather than the C
        #[arg(long)]
        ir: Option<String>,
        /// Leave the C files in this folder
        #[arg(long)]
        keep: Option<PathBuf>,
    },
    /// Compare the interpreter's results with those of the Rust or the WebAssembly writer
    Write {
        #[command(flatten)]
        seeds: Seeds,
        #[command(flatten)]
        language: Language,
    },
    /// Compare a C compiler's results for kernel files with those of either writer, or time them
    Kernels {
        #[command(flatten)]
        kernels: kernels::Kernels,
        #[command(flatten)]
        language: Language,
    },
    /// Print a program
    Show { seed: u64 },
    /// Print a smaller program with the same kind of finding
    Shrink { seed: u64 },
}

#[derive(clap::Args)]
struct Language {
    /// Run Rust, built with these options such as "-O", and not WebAssembly under Node
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    rustc: Option<String>,
}

impl Language {
    fn runner(self) -> Runner {
        self.rustc.map_or(Runner::Node, Runner::Rustc)
    }
}

/// A run of consecutive seeds.
#[derive(clap::Args)]
struct Seeds {
    first_seed: u64,
    count: usize,
}

impl Seeds {
    fn cases(&self) -> impl Iterator<Item = (u64, Case)> {
        (self.first_seed..).take(self.count).map(|seed| (seed, seeded(seed)))
    }
}

fn main() -> Result<ExitCode, Failure> {
    let all_is_well = match Trials::parse() {
        Trials::Interpret(seeds) => interpret(&seeds),
        Trials::Trace(seeds) => trace(&seeds),
        Trials::Compile { seeds, cc, ir, keep } => {
            let temporary = tempfile::tempdir()?;
            compile(&seeds, &cc, ir.as_deref(), keep.as_deref().unwrap_or(temporary.path()))?
        }
        Trials::Write { seeds, language } => write(&seeds, &language.runner())?,
        Trials::Kernels { kernels, language } => kernels.run(&language.runner()),
        Trials::Show { seed } => {
            print!("{}", seeded(seed));
            true
        }
        Trials::Shrink { seed } => {
            let (case, finding) = shrink(seeded(seed)).ok_or("this seed has no finding")?;
            print!("// {finding}\n{case}");
            true
        }
    };
    Ok(if all_is_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A run that compares nothing finds nothing wrong, and must not pass for that.
fn has_tested(n_comparisons: usize) -> bool {
    if n_comparisons == 0 {
        println!("FAILED: nothing was compared");
    }
    n_comparisons > 0
}

fn interpret(seeds: &Seeds) -> bool {
    let (mut all_is_well, mut statistics) = (true, Statistics::default());
    for (seed, case) in seeds.cases() {
        let start = Instant::now();
        for finding in findings(&case, &mut statistics) {
            all_is_well &= matches!(finding, Finding::Refused(_));
            println!("seed {seed}: {finding}");
        }
        if start.elapsed() > SLOW {
            println!("seed {seed}: slow: {:.0?}", start.elapsed());
        }
    }
    print!("{statistics}");
    all_is_well && has_tested(statistics.count("new loops ran"))
}

fn trace(seeds: &Seeds) -> bool {
    let (mut all_is_well, mut counts) = (true, Vec::new());
    for (seed, case) in seeds.cases() {
        match trace_dependences(&case) {
            Ok(Some(n_pairs)) => counts.push(n_pairs),
            Ok(None) => println!("seed {seed}: no modelled statement runs"),
            Err(fault) => {
                all_is_well = false;
                println!("seed {seed}: WRONG: {fault}");
            }
        }
    }
    let n_dependent = counts.iter().filter(|&&n_pairs| n_pairs > 0).count();
    let (n_traced, n_pairs) = (counts.len(), counts.iter().sum::<usize>());
    println!("{n_traced} cases are traced; {n_dependent} have dependences, {n_pairs} pairs in all");
    all_is_well && has_tested(n_traced)
}

fn compile(
    seeds: &Seeds,
    compilers: &[String],
    front_end: Option<&str>,
    folder: &Path,
) -> Result<bool, Failure> {
    let optimised = compiled::write(&Vec::from_iter(seeds.cases()), front_end, folder)?;
    let mut all_is_well = true;
    for compiler in compilers {
        println!("{compiler}");
        all_is_well &= compiled::run(compiler, optimised, folder)?;
    }
    Ok(all_is_well)
}

fn write(seeds: &Seeds, runner: &Runner) -> Result<bool, Failure> {
    let (mut all_is_well, mut n_same) = (true, 0);
    for (number, batch) in Vec::from_iter(seeds.cases()).chunks(BATCH).enumerate() {
        let verdict = judge_cases(batch, runner, number % 4 != 3)?;
        all_is_well &= verdict.faults.is_empty();
        n_same += verdict.n_same;
        println!("from seed {}: {verdict}", batch[0].0);
    }
    Ok(all_is_well && has_tested(n_same))
}

fn findings(case: &Case, statistics: &mut Statistics) -> Vec<Finding> {
    let outcome = catch_unwind(std::panic::AssertUnwindSafe(|| judge(case, statistics)));
    outcome.unwrap_or_else(|_| vec![Finding::Wrong("the optimiser panics".into())])
}

/// Removes lines and blocks for as long as the gravest finding stays of its kind.
fn shrink(mut case: Case) -> Option<(Case, Finding)> {
    let gravest = |case: &Case| findings(case, &mut Statistics::default()).into_iter().min();
    let (mut finding, mut position) = (gravest(&case)?, 0);
    while let Some(smaller) = case.smaller().into_iter().nth(position) {
        match gravest(&smaller).filter(|own| discriminant(own) == discriminant(&finding)) {
            Some(own) => (case, finding) = (smaller, own),
            None => position += 1,
        }
    }
    Some((case, finding))
}
