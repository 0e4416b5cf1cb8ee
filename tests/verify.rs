//! The verifier passes the bundled kernels, and catches a fault in each stage of the pipeline.

mod common;

use std::fs;

use common::{files_in, read};
use motzkin::{
    Machine, Options, c,
    deps::{self, DependenceKind, Dependences},
    ir::{
        Binary, Execution, Expr, ExprKind, Place, Replacement, Stmt, StmtKind, interpret::Problem,
    },
    presburger::Budget,
    schedule::optimise,
    scop::{
        self, Index, Region, Scop,
        tree::{Annotation, Member, Node},
    },
    verify::{Difference, Doubt, Tally, Trials, Variant, compare, verify},
};

const TRIALS: Trials = Trials { n_calls: 24, max_steps: 30_000, seed: 0 };

const PRODUCT: &str = "int f(int n, int m, int p, double *a, double *b, double *c) {
  int i;
  for (i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      for (int k = 0; k < p; k++) c[i * m + j] += a[i * p + k] * b[k * m + j];
  return i;
}";

const SWEEP: &str = "void f(int n, int m, double a[n][m]) {
  for (int j = 1; j < m - 1; j++)
    for (int i = 1; i < n; i++) a[i][j] = 0.5 * (a[i][j - 1] + a[i - 1][j + 1]);
}";

/// A change to the result of one stage, which the later stages are not told of.
#[derive(Clone, Copy)]
enum Fault {
    None,
    Model(fn(&mut Region)),
    Dependences(fn(&mut Dependences)),
    /// A change to each member of the source's schedule, which then stands for the plan.
    Plan(fn(&mut Member)),
    Code(fn(&mut Stmt)),
}

/// The pipeline with a fault and without its checker: the verdict, and whether the checker objects.
fn verdict(source: &str, fault: Fault) -> (Result<Tally, Doubt>, bool) {
    let unit = read(source);
    let mut region = motzkin::find_regions(unit.program()).remove(0).1.unwrap();
    if let Fault::Model(change) = fault {
        change(&mut region);
    }
    let truth = Dependences::of(&region.scop, None).unwrap();
    let mut dependences = truth.clone();
    if let Fault::Dependences(change) = fault {
        change(&mut dependences);
    }
    let options = Options { always: true, ..Options::default() };
    let plan: Scop = if let Fault::Plan(change) = fault {
        let mut scop = region.scop.clone();
        each_member(&mut scop.schedule.root, change);
        scop
    } else {
        optimise(&region.scop, &dependences, &options, None).unwrap().unwrap().scop
    };
    let mut replacement: Replacement =
        motzkin::lower(&region, &plan, &Default::default(), &Budget::default()).unwrap();
    if let Fault::Code(mut change) = fault {
        replacement.body.iter_mut().for_each(|stmt| stmt.visit_mut(&mut change));
    }
    let objects = deps::check(&region.scop, &truth, &plan, None).is_err();
    (compare(unit.program(), region.function, &[replacement], &TRIALS), objects)
}

fn each_member(node: &mut Node, change: fn(&mut Member)) {
    if let Node::Band(band, _) = node {
        band.members.iter_mut().for_each(change);
    }
    node.children_mut().for_each(|child| each_member(child, change));
}

#[track_caller]
fn caught(source: &str, fault: Fault) -> Difference {
    let (verdict, checker_objects) = verdict(source, fault);
    assert_eq!(checker_objects, matches!(fault, Fault::Dependences(_) | Fault::Plan(_)));
    match verdict {
        Err(Doubt::Mismatch(mismatch)) => mismatch.difference,
        other => panic!("the fault is not caught: {other:?}"),
    }
}

#[test]
fn right_code_passes_on_both_sides_of_its_check() {
    let tally = verdict(PRODUCT, Fault::None).0.unwrap();
    assert!(0 < tally.n_new[0] && tally.n_new[0] < tally.n_calls && tally.n_overlapping > 0);
    assert!(verdict(SWEEP, Fault::None).0.unwrap().n_new[0] > 0);
}

#[test]
fn faults_in_the_model_are_caught() {
    caught(
        SWEEP,
        Fault::Model(|region| {
            let Index::Affine(index) = &mut region.scop.statements[0].accesses[0].subscripts[1]
            else {
                panic!("it is affine")
            };
            *index = index.add_constant(1);
        }),
    );
    caught(
        PRODUCT,
        Fault::Model(|region| {
            region.assumptions.steps.retain(|step| !matches!(step, scop::Step::Apart(..)))
        }),
    );
    let lost = caught(PRODUCT, Fault::Model(|region| region.epilogue.clear()));
    assert!(matches!(lost, Difference::Fault(fault) if fault.problem == Problem::Unset));
}

#[test]
fn lost_dependences_are_caught() {
    caught(SWEEP, Fault::Dependences(|all| all.list.clear()));
    caught(SWEEP, Fault::Dependences(|all| all.list.retain(|it| it.kind != DependenceKind::War)));
}

#[test]
fn faults_in_the_plan_are_caught() {
    let reversed = caught(PRODUCT, Fault::Plan(|member| member.function = member.function.neg()));
    assert!(matches!(reversed, Difference::Value { place, .. } if place.ends_with("of `c`")));
    let race = caught(PRODUCT, Fault::Plan(|member| member.annotation = Annotation::Independent));
    assert!(matches!(race, Difference::Fault(fault) if matches!(fault.problem, Problem::Race(_))));
    caught(SWEEP, Fault::Plan(|member| member.annotation = Annotation::Parallel));
}

#[test]
fn faults_in_loop_bounds_are_caught() {
    caught(
        PRODUCT,
        Fault::Code(|stmt| {
            if let StmtKind::For(counted) = &mut stmt.kind {
                counted.last = counted.last.clone().binary(Binary::Sub, Expr::int(1));
            }
        }),
    );
    caught(
        PRODUCT,
        Fault::Code(|stmt| {
            if let StmtKind::For(counted) = &mut stmt.kind
                && counted.step > 1
            {
                counted.step -= 1;
            }
        }),
    );
    caught(
        SWEEP,
        Fault::Code(|stmt| {
            if let StmtKind::For(counted) = &mut stmt.kind {
                counted.execution = Execution::Independent;
            }
        }),
    );
}

#[test]
fn faults_in_lowering_are_caught() {
    caught(
        PRODUCT,
        Fault::Code(|stmt| {
            if let StmtKind::Assign(place, _) = &mut stmt.kind
                && let Place::Lanes(address, _) = place
            {
                *place = Place::Memory(address.clone());
            }
        }),
    );
    let unmasked = caught(
        PRODUCT,
        Fault::Code(|stmt| {
            stmt.rewrite(&mut |expr| match &expr.kind {
                ExprKind::LoadLanes(address, _) => Some(address.clone().load(expr.ty)),
                _ => None,
            });
        }),
    );
    assert!(matches!(unmasked, Difference::Stray(_)));
    caught(
        PRODUCT,
        Fault::Code(|stmt| {
            if let StmtKind::Scratch(buffers, _) = &mut stmt.kind {
                buffers[0].bytes = buffers[0].bytes.clone().binary(Binary::Div, Expr::int(4));
            }
        }),
    );
}

#[test]
fn a_nest_is_run_alone_where_its_function_cannot_be() {
    for opening in ["report();", "switch (n) { case 1: m++; }", "if (n < 0) goto next; next:;"] {
        let source = SWEEP.replacen('{', &format!("{{ {opening}"), 1);
        let unit = read(&format!("void report(void); {source}"));
        let report = &verify(unit.program(), &Options::default(), &TRIALS)[0];
        assert!(report.is_alone && report.verdict.as_ref().unwrap().n_new[0] > 0, "{report:?}");
    }
}

#[test]
fn a_nest_that_cannot_run_is_not_called_verified() {
    let unit = read(
        "void f(double a[][900]) { for (int j = 0; j < 900; j++) for (int i = 0; i < 900; i++) a[i][j]++; }",
    );
    let reports = verify(unit.program(), &Options::default(), &TRIALS);
    let Err(Doubt::CannotRun(fault)) = &reports[0].verdict else { panic!("{reports:?}") };
    assert_eq!(fault.problem, Problem::TooManySteps);
}

#[test]
fn a_regrouped_sum_may_round_otherwise() {
    let unit = read(
        "float f(int n, float *x) { float s = 0; for (int i = 0; i < n; i++) s += x[i] * x[i]; return s; }",
    );
    let options = Options { reassociate: true, always: true, ..Options::default() };
    let report = &verify(unit.program(), &options, &TRIALS)[0];
    assert!(report.verdict.as_ref().unwrap().n_new[0] > 0);
    let region = motzkin::find_regions(unit.program()).remove(0).1.unwrap();
    let replacement = motzkin::rewrite(&region, &options).unwrap().replacement;
    assert!(compare(unit.program(), region.function, &[replacement], &TRIALS).is_err());
}

/// Verifies each kernel of a folder, for the machines in turn. Returns how many had their new
/// loops run.
fn verify_kernels(folder: &str) -> usize {
    let paths = files_in(&format!("bench/kernels/{folder}"), "c");
    let reading = c::Options {
        include_dirs: vec![paths[0].with_file_name("include")],
        system_include_dirs: Vec::new(),
        ..c::Options::default()
    };
    let mut n_run = 0;
    for (number, path) in paths.iter().enumerate() {
        let unit = c::read(path, &fs::read(path).unwrap(), &reading).unwrap();
        let options = Options {
            machine: Machine::PRESETS[number % 4].1,
            parallel: number % 3 == 0,
            ..Options::default()
        };
        let mut has_run = false;
        for report in verify(unit.program(), &options, &Trials { n_calls: 4, ..TRIALS }) {
            match report.verdict {
                Ok(tally) => has_run |= report.variant == Variant::TinyTiles && tally.n_new[0] > 0,
                Err(Doubt::CannotRun(_)) => {}
                Err(Doubt::Mismatch(mismatch)) => {
                    panic!("{}, {}: {mismatch}", path.display(), report.variant)
                }
            }
        }
        n_run += usize::from(has_run);
    }
    n_run
}

#[test]
fn the_speed_kernels_keep_their_results() {
    assert!(verify_kernels("speed") >= 32);
    assert!(verify_kernels("unseen") >= 10);
}

#[test]
fn the_traps_keep_their_results() {
    assert!(verify_kernels("traps") >= 35);
}

#[test]
fn pointers_to_functions_get_the_functions_that_were_guessed() {
    let unit = read(include_str!("../bench/kernels/traps/callbacks.c"));
    let reports = verify(unit.program(), &Options::default(), &TRIALS);
    let with_tiny_tiles = reports.iter().filter(|it| it.variant == Variant::TinyTiles);
    let n_runs: Vec<_> = with_tiny_tiles.map(|it| it.verdict.as_ref().unwrap().n_new[0]).collect();
    assert!(n_runs[..2].iter().all(|&n| 2 * n > TRIALS.n_calls), "{n_runs:?}");
}

#[test]
fn recursion_within_deep_branches_fits_a_small_stack() {
    let (open, close, sum) = ("if (x > -9) {".repeat(55), "}".repeat(55), " + x".repeat(300));
    let source = format!(
        "int g(int x) {{ {open} return x ? g(x - 1) : 0; {close} return 1; }}
        int h(int x) {{ if (x > 0) return h(x - 1); {open} return x{sum}; {close} return 1; }}
        void f(int n, int a[n][n]) {{
          if (h(40) + g(100)) return;
          for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) a[i][j]++;
        }}"
    );
    let run = move || verify(read(&source).program(), &Options::default(), &TRIALS);
    let reports =
        std::thread::Builder::new().stack_size(1 << 20).spawn(run).unwrap().join().unwrap();
    assert!(reports[0].is_alone && reports[0].verdict.is_ok());
}
