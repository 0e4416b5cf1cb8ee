//! JSCoP files go out, are edited, and come back; and the command takes files without source.

mod common;

use std::{collections::BTreeMap, error::Error, fs, path::Path};

use motzkin::ir::interpret::{Interpreter, Value};
use motzkin::ir::{Program, Scalar};
use motzkin::presburger::Budget;
use motzkin::scop::{Hints, jscop::Jscop};
use motzkin::{Options, c, deps};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const SOURCE: &str = "void smear(long n, double a[restrict], double b[restrict]) {
  for (long i = 1; i < n; i++) {
    b[i] = a[i] * 2;
    a[i] = a[i - 1] + b[i];
  }
}";
const SIZE: u64 = 6;

/// The source with its one nest's file, after `edit`.
fn edited(edit: impl Fn(&mut Jscop) -> Result) -> Result<(c::Unit, Jscop)> {
    let unit = common::read(SOURCE);
    let (name, region) = &motzkin::named_regions(&unit)[0];
    let mut file = motzkin::export_jscop(&unit, name, region)?.to_string().parse()?;
    edit(&mut file)?;
    Ok((unit, file))
}

/// What the import says: nothing, a warning or an error.
fn verdict(edit: impl Fn(&mut Jscop) -> Result) -> Result<String> {
    let (unit, file) = edited(edit)?;
    let files = BTreeMap::from([(file.name.clone(), file)]);
    let regions = motzkin::named_regions(&unit);
    Ok(match motzkin::import_jscop(&unit, &regions, &files, &Options::default()) {
        Ok(imported) => {
            imported.changed_results.iter().map(|(_, why)| format!("warning: {why}")).collect()
        }
        Err((_, error)) => error.to_string(),
    })
}

/// The final `a` of the edited program, if `a` starts as 1, 2, ... and `b` as 10, 20, ...
fn results(edit: impl Fn(&mut Jscop) -> Result) -> Result<Vec<f64>> {
    let (unit, file) = edited(edit)?;
    let region = &motzkin::named_regions(&unit)[0].1;
    let scop = deps::check_edit(&region.scop, &file.edit(&region.scop, None)?, None)?;
    let replacement = motzkin::lower(region, &scop, &Hints::default(), &Budget::default())?;
    let program: Program = unit.program().with_replacements(&[replacement]);
    let mut machine = Interpreter::new(&program);
    let [a, b] = [(); 2].map(|()| machine.memory.allocate(8 * SIZE));
    for (i, value) in (0..SIZE).zip((1..).map(f64::from)) {
        machine.memory.store(a + 8 * i, Scalar::F64, Value::Float(value))?;
        machine.memory.store(b + 8 * i, Scalar::F64, Value::Float(10.0 * value))?;
    }
    machine.call(region.function, &[SIZE, a, b].map(|value| Value::Int(value.into())))?;
    let element = |i| match machine.memory.load(a + 8 * i, Scalar::F64)? {
        Some(Value::Float(value)) => Ok(value),
        other => Err(format!("a[{i}] is {other:?}").into()),
    };
    (0..SIZE).map(element).collect()
}

fn reschedule(times: [&str; 2]) -> impl Fn(&mut Jscop) -> Result {
    move |file| {
        for (statement, time) in file.statements.iter_mut().zip(times) {
            statement.schedule = format!("{{ S[i] -> {time} }}").parse()?;
        }
        Ok(())
    }
}

/// Points the accesses to `b` of the given statements at `element`, and declares an array `t`.
fn redirect(
    statements: &'static [usize],
    element: &str,
    size: &str,
) -> impl Fn(&mut Jscop) -> Result {
    move |file| {
        let (name, sizes) = ("t".into(), vec![size.into()]);
        file.arrays.push(motzkin::scop::jscop::Array { name, sizes, element: "double".into() });
        for &statement in statements {
            let mut accesses = file.statements[statement].accesses.iter_mut();
            let access = accesses
                .find(|it| it.relation.to_string().contains("b["))
                .ok_or("no access to b")?;
            access.relation = format!("[n] -> {{ S[i] -> {element} }}").parse()?;
        }
        Ok(())
    }
}

#[test]
fn legal_edits_keep_the_results() -> Result {
    let expected = [1.0, 5.0, 11.0, 19.0, 29.0, 41.0];
    assert_eq!(results(|_| Ok(()))?, expected);
    assert_eq!(results(reschedule(["[0, -i]", "[1, floor(i / 2), i]"]))?, expected);
    assert_eq!(results(redirect(&[0, 1], "t[i mod 2]", "2"))?, expected);
    assert_eq!(results(redirect(&[0, 1], "t[n - i]", "n"))?, expected);
    assert_eq!(verdict(reschedule(["[0, -i]", "[1, i]"]))?, "");
    Ok(())
}

#[test]
fn a_changed_access_changes_the_results_with_a_warning() -> Result {
    assert_eq!(results(redirect(&[1], "b[1]", "1"))?, [1.0, 5.0, 9.0, 13.0, 17.0, 21.0]);
    assert!(verdict(redirect(&[1], "b[1]", "1"))?.starts_with("warning: "));
    Ok(())
}

#[test]
fn illegal_edits_are_refused_with_their_instances() -> Result {
    let both = |file: &mut Jscop| {
        redirect(&[0, 1], "t[0]", "1")(file)?;
        reschedule(["[0, i]", "[1, i]"])(file)
    };
    let outside = "an access lies outside its array: S";
    for (verdict, start) in [
        (
            verdict(reschedule(["[0, i]", "[1, -i]"]))?,
            "the sink of a dependence runs before its source: S1[",
        ),
        (verdict(both)?, "the sink of a dependence runs before its source: S"),
        (verdict(reschedule(["[0]", "[1, i]"]))?, "nothing orders two instances: S0["),
        (verdict(redirect(&[1], "b[i + 1]", "1"))?, outside),
        (verdict(redirect(&[0, 1], "t[i]", "n - 1"))?, outside),
        (verdict(redirect(&[1], "t[i]", "n"))?, "a value is read before it is written: S1["),
        (
            verdict(reschedule(["[i] : i > 2", "[i, 1]"]))?,
            "statements[0].schedule: it is not defined on",
        ),
        (
            verdict(reschedule(["[j] : j >= i", "[i, 1]"]))?,
            "statements[0].schedule: the map is not single-valued",
        ),
        (verdict(redirect(&[0], "u[i]", "n"))?, "statements[0].accesses[1]: `u` is not declared"),
        (
            verdict(redirect(&[0], "t[i, 0]", "n"))?,
            "statements[0].accesses[1]: the type or the number of",
        ),
    ] {
        assert!(verdict.starts_with(start), "`{verdict}` does not start with `{start}`");
    }
    Ok(())
}

/// What the command prints, on either stream, when it runs in `folder`.
fn motzkin(folder: &Path, arguments: &str) -> Result<String> {
    let output = common::command(folder, arguments).output()?;
    Ok(String::from_utf8([output.stdout, output.stderr].concat())?)
}

#[test]
fn the_command_exports_and_imports_a_folder() -> Result {
    let folder = tempfile::tempdir()?;
    let run = |arguments| motzkin(folder.path(), arguments);
    fs::write(folder.path().join("smear.c"), SOURCE)?;
    assert!(run("opt smear.c --jscop models")?.contains("smear___0.jscop: no such file"));
    assert!(run("scops smear.c --jscop models")?.ends_with("smear___0.jscop\n"));
    assert!(run("opt smear.c --jscop models")?.contains("if (!mz_done)"));
    assert!(run("ast models/smear___0.jscop")?.ends_with("  S0(c0);\n  S1(c0);\n}\n"));
    fs::write(folder.path().join("models/smear___0.jscop"), "{\n  \"context\": ]")?;
    assert!(run("opt smear.c --jscop models")?.ends_with("smear___0.jscop:2:14: expected value\n"));
    Ok(())
}

#[test]
fn the_command_takes_files_without_source() -> Result {
    let folder = tempfile::tempdir()?;
    let tiled = |time: &str| {
        format!(
            r#"{{ "context": "{{ : }}", "statements": [{{ "name": "S", "domain": "{{ S[i0] : 0 <= i0 < 8 }}",
            "schedule": "{{ S[i0] -> {time} }}", "accesses": [{{ "kind": "write", "relation": "{{ S[i0] -> A[i0 mod 4] }}" }}] }}] }}"#
        )
    };
    let (forward, backward) =
        (tiled("[floor(i0 / 4), i0 mod 4]"), tiled("[-floor(i0 / 4), i0 mod 4]"));
    let constraints = "domain: { S[i] : 0 <= i < 8 }\nvalidity: { S[i] -> S[i - 1] }";
    let dataflow = "sink: { R[] -> A[] }\nmust_source: { W[] -> A[] }\nschedule_map: { W[] -> [0]; R[] -> [1] }";
    for (arguments, content, expected) in [
        ("deps a.jscop", &*forward, "WAW: { S[i0] -> S[i0 + 4] :"),
        ("deps a.jscop", &backward, "WAW: { S[i0] -> S[i0 - 4] :"),
        ("schedule a.jscop", &forward, "schedule: "),
        ("ast a.jscop", &forward, "S(4 * c0 + c1);"),
        ("ast a.jscop", &tiled("[i0] : i0 = 3"), "S(3);\n"),
        ("deps a.ai", dataflow, "W[] -> [R[] -> A[]]"),
        ("schedule a.sc --json", constraints, "\"schedule\": "),
        ("ast a.sc", constraints, "S(-c0);"),
        ("ast a.st", "domain: \"{ S[2] }\"", "S(2);\n"),
        ("ast a.in", "{ S[2] -> [] } { : } { }", "S(2);\n"),
        ("ast a.in", "{ S[2] -> [] }\n{ : ) }", "motzkin: a.in:2:5: "),
        ("deps a.in", "", "motzkin: a.in: a .in file is for `ast`\n"),
        ("opt a.st", "", "motzkin: a.st: a .st file is for `schedule` and `ast`\n"),
    ] {
        fs::write(folder.path().join(arguments.split(' ').nth(1).ok_or("no file")?), content)?;
        let output = motzkin(folder.path(), arguments)?;
        assert!(output.contains(expected), "{arguments} prints\n{output}");
    }
    Ok(())
}
