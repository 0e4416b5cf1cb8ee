//! The command as a user meets it: what it writes, what it says, and its exit status.

mod common;

use std::fs;

use common::{
    MATMUL, command, compilers, complaint, content, execute, executed, folder_with, printed, run,
};

#[test]
fn the_output_may_replace_the_input_and_keeps_the_original_loops() {
    let folder = folder_with("k.c", MATMUL);
    let expected = printed(&folder, "opt k.c");
    printed(&folder, "opt k.c -o k.c");
    assert_eq!(content(&folder, "k.c"), expected);
    assert!(expected.len() > MATMUL.len());
    assert!(MATMUL.lines().all(|line| expected.contains(line.trim())));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1, "a draft is left behind");
}

#[test]
fn a_file_with_nothing_to_gain_comes_out_as_it_went_in() {
    let text = "\u{feff}/* café */\r\nvoid f(int n, double *a) {\r\n\tfor (int i = 0; i < n; i++) a[i] += 1;\r\n}";
    let folder = folder_with("k.c", text);
    assert_eq!(printed(&folder, "opt k.c"), text);
    assert!(printed(&folder, "explain k.c").contains("--> k.c:3:2"));
}

#[test]
fn a_syntax_error_has_its_place_and_spares_the_old_output() {
    let folder = folder_with("k.c", "void f(int n) {\n  n = (n + ;\n}\n");
    fs::write(folder.path().join("out.c"), "precious").unwrap();
    let message = complaint(&folder, "opt k.c -o out.c");
    assert!(message.starts_with("motzkin: k.c:"), "{message}");
    let mut numbers = message.split(':').skip(2).take(2);
    assert!(numbers.all(|number| number.parse::<u32>().is_ok()), "{message}");
    assert_eq!(content(&folder, "out.c"), "precious");
}

#[test]
fn files_that_cannot_be_read_or_written_are_named() {
    let folder = folder_with("k.c", MATMUL);
    assert!(complaint(&folder, "opt absent.c -o out.c").contains("absent.c: cannot read it"));
    assert!(
        complaint(&folder, "opt k.c -o absent/out.c").contains("absent/out.c: cannot write it")
    );
    assert!(complaint(&folder, "opt k.c -o .").contains(".: cannot write it"));
    assert!(!folder.path().join("out.c").exists());
}

#[test]
fn a_wrong_call_ends_with_status_two() {
    let folder = folder_with("k.c", MATMUL);
    for arguments in
        ["opt", "opt k.c --machine abacus", "optimise k.c", "opt k.c -o o.c --dependency-file o.c"]
    {
        assert_eq!(run(&folder, arguments).status.code(), Some(2), "{arguments}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_and_the_permissions_of_the_output_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = folder_with("k.c", MATMUL);
    let (real, link) = (folder.path().join("real.c"), folder.path().join("link.c"));
    fs::write(&real, "").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, &link).unwrap();
    printed(&folder, "opt k.c -o link.c");
    assert!(link.is_symlink());
    assert_eq!(content(&folder, "real.c"), printed(&folder, "opt k.c"));
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn the_dependency_file_lists_the_headers() {
    let folder = folder_with("k.c", "#include \"my size.h\"\nint a[N];\n");
    fs::write(folder.path().join("my size.h"), "#define N 4\n").unwrap();
    printed(&folder, "opt k.c -o out.c --dependency-file out.d");
    assert_eq!(content(&folder, "out.d"), "out.c: k.c \\\n  my\\ size.h\n");
}

#[test]
fn the_output_is_the_same_at_any_number_of_threads() {
    let many: String = (0..12).map(|i| MATMUL.replace("matmul(", &format!("matmul{i}("))).collect();
    let folder = folder_with("k.c", &many);
    let with = |threads| {
        command(folder.path(), "opt k.c --parallel")
            .env("RAYON_NUM_THREADS", threads)
            .output()
            .unwrap()
            .stdout
    };
    let alone = with("1");
    assert!(alone.len() > 2 * many.len());
    assert!(alone == with("2") && alone == with("7"));
}

#[test]
fn a_floating_point_sum_is_listed_as_a_reduction_only_on_request() {
    let folder = folder_with("k.c", MATMUL);
    assert!(!printed(&folder, "deps k.c").contains("reduction"));
    assert!(printed(&folder, "deps k.c --reassociate").contains("reduction by + on sum: "));
}

#[test]
fn each_stage_prints_as_text_and_as_json() {
    let folder = folder_with("k.c", MATMUL);
    let stages = [("scops", "b["), ("deps", "WAW"), ("schedule", "copy_in"), ("ast", "vector")];
    for (stage, expected) in stages {
        let text = printed(&folder, &format!("{stage} k.c --machine avx2"));
        assert!(text.starts_with("k.c:3:3: in `matmul`") && text.contains(expected), "{text}");
        let json = printed(&folder, &format!("{stage} k.c --machine avx2 --json"));
        assert!(json.contains(expected), "{json}");
        let nests: serde_json::Value = serde_json::from_str(&json).unwrap();
        assert_eq!(
            (&nests[0]["function"], &nests[0]["place"]["line"]),
            (&"matmul".into(), &3.into())
        );
    }
}

#[test]
fn the_help_has_examples_and_the_other_manuals_know_the_options() {
    let folder = folder_with("k.c", "");
    for subcommand in ["opt", "explain", "cc", "verify", "scops", "deps", "schedule", "ast", "calc"]
    {
        assert!(
            printed(&folder, &format!("{subcommand} --help")).contains("Example"),
            "{subcommand}"
        );
    }
    assert!(printed(&folder, "completions bash").contains("--reassociate"));
    assert!(printed(&folder, "man").contains(".TH motzkin 1"));
    printed(&folder, "man pages");
    assert!(content(&folder, "pages/motzkin-cc.1").contains("report"));
}

#[test]
fn no_output_of_another_kind_overwrites_an_input() {
    let source = format!("#include \"k.h\"\n{MATMUL}");
    let folder = folder_with("k.c", &source);
    fs::write(folder.path().join("k.h"), "int precious;").unwrap();
    for arguments in ["opt k.c -o ./k.h", "opt k.c -o o.c --dependency-file k.c", "plot k.c -o k.c"]
    {
        assert!(complaint(&folder, arguments).contains("it is an input"), "{arguments}");
    }
    assert_eq!(
        (content(&folder, "k.c"), content(&folder, "k.h")),
        (source, "int precious;".into())
    );
}

#[test]
fn names_must_suit_their_languages_and_a_dash_is_a_stream() {
    let folder = folder_with("k.c", MATMUL);
    for arguments in ["opt k.c -o k.ll", "opt k.c -o k.o", "opt k.ll -o k.c", "plot k.c -o k.png"] {
        assert_eq!(run(&folder, arguments).status.code(), Some(2), "{arguments}");
    }
    assert!(complaint(&folder, "opt k.cpp").contains("only C and LLVM IR are read"));
    let source = fs::File::open(folder.path().join("k.c")).unwrap();
    let piped = command(folder.path(), "opt - -o -").stdin(source).output().unwrap();
    assert_eq!(piped.stdout, printed(&folder, "opt k.c").as_bytes());
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_huge_file_is_refused_by_its_size() {
    let folder = folder_with("k.c", "");
    let file = fs::File::create(folder.path().join("huge.st")).unwrap();
    file.set_len(motzkin::input::MAX_BYTES + 1).unwrap();
    assert!(complaint(&folder, "ast huge.st").contains("exceeds the limit of 512 MiB"));
}

#[test]
fn requests_hold_beside_jscop_files() {
    let off =
        MATMUL.replace("matmul(", "other(").replacen("  for", "#pragma motzkin off\n  for", 1);
    let folder = folder_with("k.c", &format!("{MATMUL}{off}"));
    assert_eq!(printed(&folder, "scops k.c --jscop models").lines().count(), 1);
    assert!(printed(&folder, "opt k.c --jscop models").ends_with(&off));
}

#[test]
fn the_numbers_that_a_source_gives_its_lines_are_kept() {
    let source = format!("#line 100 \"k.y\"\n{MATMUL}int main(void) {{ return __LINE__; }}\n");
    let folder = folder_with("k.c", &source);
    printed(&folder, "opt --machine sse2 k.c -o out.c");
    for compiler in compilers() {
        executed(&folder, &format!("{compiler} out.c -o out"));
        let line = 100 + MATMUL.lines().count() as i32;
        assert_eq!(execute(&folder, "out").status.code(), Some(line));
    }
}

#[test]
fn a_function_that_is_passed_over_is_not_taken_for_one_without_loops() {
    let folder = folder_with("k.c", "void f(int n) {\n  EACH(i, n) {}\n}\n");
    for subcommand in ["scops", "verify", "plot"] {
        let said = String::from_utf8(run(&folder, &format!("{subcommand} k.c")).stderr).unwrap();
        assert!(said.contains("k.c:2:") && said.contains("not read"), "{subcommand}: {said}");
    }
}
