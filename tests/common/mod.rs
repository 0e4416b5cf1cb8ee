//! Reading C, listing case files, and running the command in a folder of its own.
#![allow(dead_code, reason = "each test file uses some of these")]

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use motzkin::c;
use tempfile::TempDir;

pub const MATMUL: &str = include_str!("../../examples/matmul.c");

/// A C text that needs no file.
pub fn read(source: &str) -> c::Unit {
    c::read("test.c".as_ref(), source.as_bytes(), &c::Options::self_contained()).unwrap()
}

/// The files of one extension in a folder of the repository, in order. There must be some.
pub fn files_in(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|own| own == extension));
    paths.sort();
    assert!(!paths.is_empty(), "{folder} has no .{extension} files");
    paths
}

pub fn folder_with(name: &str, text: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join(name), text).unwrap();
    folder
}

pub fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_motzkin"));
    command
        .current_dir(folder)
        .args(arguments.split(' '))
        .env("XDG_CACHE_HOME", folder.join(".cache"));
    command
}

pub fn run(folder: &TempDir, arguments: &str) -> Output {
    command(folder.path(), arguments).output().unwrap()
}

pub fn printed(folder: &TempDir, arguments: &str) -> String {
    let output = run(folder, arguments);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub fn complaint(folder: &TempDir, arguments: &str) -> String {
    let output = run(folder, arguments);
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

pub fn content(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

/// gcc and clang, as far as they are installed. Says so if one is missing.
pub fn compilers() -> Vec<&'static str> {
    let works = |name: &&str| Command::new(name).arg("--version").output().is_ok();
    let find = |names: &[&'static str]| {
        let found = names.iter().copied().find(works);
        found.is_none().then(|| eprintln!("skipped: {} is not installed", names[0]));
        found
    };
    [find(&["gcc"]), find(&["clang", "clang-22"])].into_iter().flatten().collect()
}

/// Runs a line of words, whose first is a program or a file in the folder.
pub fn execute(folder: &TempDir, line: &str) -> Output {
    let mut words = line.split(' ');
    let program = words.next().unwrap();
    let own = folder.path().join(program);
    let mut command = if own.exists() { Command::new(own) } else { Command::new(program) };
    command.args(words).current_dir(folder.path()).output().unwrap()
}

/// What a line prints, which must succeed and have no complaint.
pub fn executed(folder: &TempDir, line: &str) -> String {
    let Output { status, stdout, stderr } = execute(folder, line);
    assert!(status.success() && stderr.is_empty(), "{line}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}
