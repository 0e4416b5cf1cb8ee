//! The speed kernels: their models, and the kinds of plan that they get.

mod common;

use std::{fmt::Write, fs, path::Path};

use expect_test::expect_file;
use motzkin::{
    Machine, Options, c,
    scop::{Index, Region},
};

/// Each kernel's name, and the regions of all its loops.
fn kernels() -> Vec<(String, Vec<Region>)> {
    let kernel = |path: &Path| {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let unit = c::read(path, &fs::read(path).unwrap(), &c::Options::self_contained()).unwrap();
        let found = motzkin::find_regions(unit.program()).into_iter();
        let regions = found.map(|(_, region)| region.unwrap_or_else(|why| panic!("{name}: {why}")));
        (name.clone(), regions.collect())
    };
    common::files_in("bench/kernels/speed", "c").iter().map(|path| kernel(path)).collect()
}

#[test]
fn every_loop_is_a_dimension_and_every_access_is_affine() {
    for (name, regions) in kernels() {
        let mut text = String::new();
        for region in &regions {
            for statement in &region.scop.statements {
                assert!(
                    statement.assignment().is_some(),
                    "{name}: {} hides control",
                    statement.name
                );
                let mut subscripts =
                    statement.accesses.iter().flat_map(|access| &access.subscripts);
                assert!(subscripts.all(|index| matches!(index, Index::Affine(_))), "{name}");
            }
            writeln!(text, "{}", region.scop).unwrap();
        }
        expect_file![format!("speed_kernels/{name}.model")].assert_eq(&text);
    }
}

#[test]
fn the_first_plan_passes_the_checker_and_takes_the_expected_steps() {
    let mut text = String::new();
    for (name, regions) in kernels() {
        let options = Options { machine: Machine::AVX512, ..Options::default() };
        let outcome = match motzkin::rewrite(regions.last().unwrap(), &options) {
            Ok(rewrite) => {
                assert!(rewrite.dropped.is_none(), "{name}: {:?}", rewrite.dropped);
                rewrite.plan.steps.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
            }
            Err(why) => why.to_string(),
        };
        writeln!(text, "{name}: {outcome}").unwrap();
    }
    expect_file!["speed_kernels/steps.txt"].assert_eq(&text);
}
