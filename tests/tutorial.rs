//! Follows the tutorial for C programmers: saves its files, and runs its commands in a shell.
#![cfg(unix)]

use std::{env, fs, path::Path, process::Command};

use tempfile::TempDir;

/// Whether `actual` is `expected`, in which `...` stands for any lines.
fn fits(expected: &[&str], actual: &[&str]) -> bool {
    match expected {
        [] => actual.is_empty(),
        ["...", rest @ ..] => (0..=actual.len()).any(|n_lines| fits(rest, &actual[n_lines..])),
        [first, rest @ ..] => actual.first() == Some(first) && fits(rest, &actual[1..]),
    }
}

#[test]
fn every_command_prints_what_is_shown() {
    if ["gcc", "make"].iter().any(|tool| Command::new(tool).arg("--version").output().is_err()) {
        return eprintln!("skipped: gcc or make is not installed");
    }
    let tools = Path::new(env!("CARGO_BIN_EXE_motzkin")).parent().unwrap();
    let path = format!("{}:{}", tools.display(), env::var("PATH").unwrap());
    let (folder, mut n_commands) = (TempDir::new().unwrap(), 0);
    for block in include_str!("../docs/tutorial-c.md").split("```").skip(1).step_by(2) {
        let (label, text) = block.split_once('\n').unwrap();
        if let Some((_language, name)) = label.split_once(' ') {
            fs::write(folder.path().join(name), text).unwrap();
            continue;
        }
        for step in format!("\n{text}").split("\n$ ").skip(1) {
            let lines: Vec<_> = step.lines().collect();
            let mut shell = Command::new("sh");
            shell.arg("-c").arg(format!("exec 2>&1; {}", lines[0]));
            let output = shell.env("PATH", &path).current_dir(folder.path()).output().unwrap();
            let printed = String::from_utf8(output.stdout).unwrap();
            let actual: Vec<_> = printed.lines().collect();
            assert!(output.status.success() && fits(&lines[1..], &actual), "{step}\n{printed}");
            n_commands += 1;
        }
    }
    assert!(n_commands >= 8, "the commands were not found");
}
