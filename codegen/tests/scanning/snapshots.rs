//! Each `.st` or `.in` file in `tests/loops` gives the code or the error in the `.out` file beside it.

use std::path::Path;
use std::{fs, io};

use expect_test::expect_file;
use motzkin_codegen::{MapInput, Result, generate};

fn code(text: &str, is_tree: bool) -> Result<String> {
    let code = if is_tree {
        generate(&text.parse()?, &"{ : }".parse()?, None)
    } else {
        text.parse::<MapInput>()?.generate(None)
    };
    Ok(format!("{:#}", code?))
}

#[test]
fn generated_loops_match_snapshots_whatever_the_line_ends() -> io::Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/loops");
    let mut n_cases = 0;
    for entry in fs::read_dir(folder)? {
        let case = entry?.path();
        let Some(kind) = case.extension().filter(|kind| *kind != "out") else { continue };
        let render = |text: &str| {
            code(text, kind == "st").unwrap_or_else(|error| format!("error: {error}\n"))
        };
        let text = fs::read_to_string(&case)?.replace('\r', "");
        let actual = render(&text);
        expect_file![case.with_extension("out")].assert_eq(&actual);
        assert_eq!(render(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), actual, "{case:?}");
        n_cases += 1;
    }
    assert!(n_cases > 0, "no cases found");
    Ok(())
}
