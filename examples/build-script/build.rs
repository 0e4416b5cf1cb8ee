//! Describes a matrix product, optimises it, and leaves it in `OUT_DIR` as Rust.

use std::{env, error::Error, fs, path::Path};

use motzkin::{Options, ir::build, rust, standalone};

fn main() -> Result<(), Box<dyn Error>> {
    let program = build::function("matmul", |f| {
        let [n, m, p] = f.sizes(["n", "m", "p"]);
        let a = f.array::<f64, _>("a", (n, p));
        let b = f.array::<f64, _>("b", (p, m));
        let c = f.array::<f64, _>("c", (n, m));
        f.each(0, n, |i| {
            f.each(0, m, |j| {
                let mut sum = f.local("sum", 0.0);
                f.each(0, p, |k| sum += a.at((i, k)) * b.at((k, j)));
                c.at((i, j)).set(sum);
            });
        });
    })?;

    let module = standalone::Module::new(&program, &[])?;
    let (fast, nests) = standalone::optimise(&module, &Options::default());
    for why in nests.iter().filter_map(|nest| nest.outcome.as_ref().err()) {
        println!("cargo::warning=a nest is left as it was: {why}");
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("matmul.rs"), rust::write(&fast)?)?;
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
