//! The `trials` command: long runs of generated programs.

mod kernels;

use std::{
    error::Error,
    mem::discriminant,
    panic::catch_unwind,
    path::PathBuf,
    process::ExitCode,
    time::{Duration, Instant},
};

use clap::Parser;
use motzkin_trials::{
    Case, Finding, Statistics, compiled, judge, seeded,
    standalone::{Runner, judge_cases},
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
    Interpret { first_seed: u64, count: u64 },
    /// Compare dependences with the loads and stores of a run
    Trace { first_seed: u64, count: u64 },
    /// Compare old and new loops as compiled
    Compile {
        first_seed: u64,
        count: u64,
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
        first_seed: u64,
        count: u64,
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

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut all_is_well = true;
    match Trials::parse() {
        Trials::Interpret { first_seed, count } => {
            let mut statistics = Statistics::default();
            for seed in (first_seed..).take(count.try_into()?) {
                let start = Instant::now();
                for finding in findings(&seeded(seed), &mut statistics) {
                    all_is_well &= matches!(finding, Finding::Refused(_));
                    println!("seed {seed}: {finding}");
                }
                if start.elapsed() > SLOW {
                    println!("seed {seed}: slow: {:.0?}", start.elapsed());
                }
            }
            print!("{statistics}");
        }
        Trials::Compile { first_seed, count, cc, ir, keep } => {
            let temporary = tempfile::tempdir()?;
            let folder = keep.as_deref().unwrap_or(temporary.path());
            let seeds = (first_seed..).take(count.try_into()?);
            let cases: Vec<_> = seeds.map(|seed| (seed, seeded(seed))).collect();
            let optimised = compiled::write(&cases, ir.as_deref(), folder)?;
            for compiler in &cc {
                println!("{compiler}");
                all_is_well &= compiled::run(compiler, optimised, folder)?;
            }
        }
        Trials::Trace { first_seed, count } => {
            let mut counts = Vec::new();
            for seed in (first_seed..).take(count.try_into()?) {
                match trace_dependences(&seeded(seed)) {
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
            println!(
                "{n_traced} cases are traced; {n_dependent} have dependences, {n_pairs} pairs in all"
            );
        }
        Trials::Write { first_seed, count, language } => {
            let (runner, seeds) = (language.runner(), (first_seed..).take(count.try_into()?));
            let cases: Vec<_> = seeds.map(|seed| (seed, seeded(seed))).collect();
            for (number, batch) in cases.chunks(BATCH).enumerate() {
                let verdict = judge_cases(batch, &runner, number % 4 != 3)?;
                all_is_well &= verdict.faults.is_empty();
                println!("from seed {}: {verdict}", batch[0].0);
            }
        }
        Trials::Kernels { kernels, language } => all_is_well = kernels.run(&language.runner()),
        Trials::Show { seed } => print!("{}", seeded(seed)),
        Trials::Shrink { seed } => {
            let (case, finding) = shrink(seeded(seed)).ok_or("this seed has no finding")?;
            print!("// {finding}\n{case}");
        }
    }
    Ok(if all_is_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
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
