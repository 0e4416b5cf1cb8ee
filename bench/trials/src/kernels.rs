//! `trials kernels`: kernel files as Rust or WebAssembly, against a C compiler's results.

use std::{
    fs,
    path::{Path, PathBuf},
};

use motzkin::{
    Machine, Options, c,
    standalone::{Module, Refusal, optimise},
};
use motzkin_trials::standalone::{Failure, Runner, Verdict, judge, recorded};

/// What to run, and how.
#[derive(clap::Args)]
#[group(skip)]
pub struct Kernels {
    /// Kernel files, in a folder beside driver.c
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Use the large size, and give the speed-up over the same writer's unoptimised output
    #[arg(long)]
    time: bool,
    /// Transform every nest, with tiny tiles
    #[arg(long, conflicts_with = "time")]
    always: bool,
    /// The processor to tune for [default: sse2 for Node, and this one for rustc]
    #[arg(long, value_parser = motzkin::steering::parse_machine)]
    machine: Option<Machine>,
}

impl Kernels {
    /// Prints a line for each file, and returns whether some results agree and none is wrong.
    pub fn run(&self, runner: &Runner) -> bool {
        let (mut all_is_well, mut n_same, mut ratios) = (true, 0, Vec::new());
        for path in &self.files {
            print!("{:26}", path.file_stem().unwrap_or_default().display());
            match self.judge(path, runner, &mut ratios) {
                Ok(verdict) => {
                    all_is_well &= verdict.faults.is_empty();
                    n_same += verdict.n_same;
                }
                Err(why) if why.is::<Refusal>() => println!("{why}"),
                Err(why) => {
                    all_is_well = false;
                    println!("FAILED: {why}");
                }
            }
        }
        if !ratios.is_empty() {
            let mean = ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64;
            println!("geomean of {} kernels: {:.2}x", ratios.len(), mean.exp());
        }
        all_is_well && crate::has_tested(n_same)
    }

    fn judge(
        &self,
        path: &Path,
        runner: &Runner,
        ratios: &mut Vec<f64>,
    ) -> Result<Verdict, Failure> {
        let bytes = fs::read(path)?;
        let defines = recorded::definitions(&String::from_utf8_lossy(&bytes));
        let reading = c::Options {
            defines,
            include_dirs: vec![path.with_file_name("include")],
            ..Default::default()
        };
        let unit = c::read(path, &bytes, &reading)?;
        let module = Module::new(unit.program(), &[])?;
        let usual =
            if matches!(runner, Runner::Node) { Machine::SSE2 } else { motzkin::host_machine() };
        let machine = self.machine.unwrap_or(usual);
        let (fast, _) =
            optimise(&module, &Options { machine, always: self.always, ..Options::default() });
        let calls =
            recorded::calls(path, unit.program(), &module, &path.with_file_name(".."), self.time)?;
        let mut new = judge(&fast, &calls, runner)?;
        if !self.time {
            println!("{new}");
            return Ok(new);
        }
        let old = judge(&module, &calls, runner)?;
        let ratio = old.seconds / new.seconds;
        println!("{:8.1} ms {:8.1} ms {ratio:6.2}x  {new}", 1e3 * old.seconds, 1e3 * new.seconds);
        old.faults.iter().for_each(|fault| println!("  WRONG, unoptimised: {fault}"));
        ratios.push(ratio);
        new.faults.extend(old.faults);
        Ok(new)
    }
}
