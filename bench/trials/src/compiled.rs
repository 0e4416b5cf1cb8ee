//! The oracle for the C and LLVM writers: a C compiler, on many cases at once.
//!
//! The source is compiled without optimisation and with traps for undefined behaviour, so that the
//! driver can pass over the calls that have no meaning.

use std::{fs, io, path::Path, process::Command};

use motzkin::{Options, Source, ir::Replacement, llvm};

use crate::{
    Case,
    case::HEADERS,
    judge::{read, rewritten},
};

const DRIVER: &str = include_str!("driver.c");
const REFERENCE_FLAGS: &str = "-O0 -fsanitize=signed-integer-overflow,shift,integer-divide-by-zero,float-cast-overflow,vla-bound -fsanitize-undefined-trap-on-error";

/// Writes `old.c`, `driver.c` and the optimised file, whose name it returns. That is LLVM IR if a
/// `front_end` such as `clang -O1` is given. Cases are known by their numbers, and the even ones get
/// tiny tiles.
pub fn write(
    cases: &[(u64, Case)],
    front_end: Option<&str>,
    folder: &Path,
) -> io::Result<&'static str> {
    let [mut old, mut new] = [HEADERS, HEADERS].map(String::from);
    let mut table = String::new();
    for (number, case) in cases {
        for (text, age) in [(&mut old, "old"), (&mut new, "new")] {
            *text += &case.named(&format!("{age}{number}"));
            *text += &format!(
                "double call_{age}{number}(const long *n, void **p) {{ return {age}{number}(n[0], n[1], n[2], n[3], p[0], p[1], p[2], p[3], p[4], p[5], p[6], {}); }}\n",
                if matches!(case.elements[0], "float" | "double") { "0.625" } else { "3" }
            );
        }
        let types = case.elements.map(|element| format!("TYPE({element})")).join(", ");
        table += &format!(
            "CASE({number}, {}, {}, {types})\n",
            u8::from(uses_cube(case)),
            u8::from(!case.named("f").contains("restrict"))
        );
    }
    fs::write(folder.join("old.c"), old)?;
    fs::write(folder.join("cases.h"), table)?;
    fs::write(folder.join("driver.c"), DRIVER)?;
    let Some(front_end) = front_end else {
        return fs::write(folder.join("new.c"), optimised(&read(&new), cases)?).map(|()| "new.c");
    };
    fs::write(folder.join("source.c"), new)?;
    if !shell(&format!("{front_end} -w -ffp-contract=off -S -emit-llvm source.c"), folder)? {
        return Err(io::Error::other("the front end has failed"));
    }
    let path = folder.join("source.ll");
    let unit = llvm::read(&path, &fs::read(&path)?).map_err(io::Error::other)?;
    fs::write(folder.join("new.ll"), optimised(&unit, cases)?).map(|()| "new.ll")
}

/// Fails if no nest is changed, since the two versions would then agree for no merit.
fn optimised(source: &impl Source, cases: &[(u64, Case)]) -> io::Result<Vec<u8>> {
    let regions = motzkin::find_regions(source.program()).into_iter().flat_map(|(_, found)| found);
    let splices = regions.filter_map(|region| {
        let name = &source.program().functions[region.function].name;
        let (number, case) = cases.iter().find(|(number, _)| *name == format!("new{number}"))?;
        let options = Options { always: number % 2 == 0, ..case.options.clone() };
        // Plans for wider vectors than this processor's are to run too.
        let replacement = rewritten(source, &region, &options).ok()?.0;
        source.render(&Replacement { vector_bytes: 0, ..replacement }).ok()
    });
    match &Vec::from_iter(splices)[..] {
        [] => Err(io::Error::other("no nest is changed")),
        splices => Ok(source.write(splices)),
    }
}

fn shell(command: &str, folder: &Path) -> io::Result<bool> {
    Ok(Command::new("sh").args(["-c", command]).current_dir(folder).status()?.success())
}

/// Compiles what [`write()`] has left, with a command such as `gcc -O2`, and runs it. The driver
/// prints a line for each case that differs, and a summary. Returns whether all agree.
pub fn run(compiler: &str, optimised: &str, folder: &Path) -> io::Result<bool> {
    let program = compiler.split_whitespace().next().unwrap_or_default();
    let commands = [
        format!("{program} -w -ffp-contract=off {REFERENCE_FLAGS} -c old.c"),
        format!("{program} -w -O2 -c driver.c"),
        format!("{compiler} -w -ffp-contract=off {optimised} old.o driver.o -lm -o driver"),
        "./driver".into(),
    ];
    shell(&commands.join(" && "), folder)
}

/// Whether the body names the array of three dimensions, which only small sizes fit.
fn uses_cube(case: &Case) -> bool {
    case.named("f").lines().any(|line| line.starts_with(' ') && line.contains(" d["))
}
