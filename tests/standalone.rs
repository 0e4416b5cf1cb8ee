//! What a module takes and refuses, and `opt` with the outputs `.rs` and `.wasm`.
//! `bench/trials` runs what the writers write.

mod common;

use std::fs;

use common::{MATMUL, command, folder_with};

/// The exit status, the output file and the message of `opt` on a source.
fn opt(source: &str, output: &str, flags: &[&str]) -> (i32, Option<Vec<u8>>, String) {
    let folder = folder_with("in.c", source);
    let run =
        command(folder.path(), &format!("opt in.c -o {output}")).args(flags).output().unwrap();
    let written = fs::read(folder.path().join(output)).ok();
    (run.status.code().unwrap(), written, String::from_utf8(run.stderr).unwrap())
}

fn rust(source: &str, flags: &[&str]) -> String {
    String::from_utf8(opt(source, "out.rs", flags).1.unwrap()).unwrap()
}

#[test]
fn the_extension_picks_the_writer_and_a_flag_leaves_the_loops() {
    let [fast, plain] =
        [&[][..], &["--unoptimised"]].map(|flags| opt(MATMUL, "out.wasm", flags).1.unwrap());
    assert!(fast.starts_with(b"\0asm") && plain.starts_with(b"\0asm") && plain.len() < fast.len());
    assert!(rust(MATMUL, &[]).contains(".spans("));
    assert!(!rust(MATMUL, &["--unoptimised"]).contains(".spans("));
    assert!(!rust(MATMUL, &["--off", "matmul"]).contains(".spans("));
}

#[test]
fn uses_decide_the_signature() {
    let source = "struct grid { int n; float *cells; long unused; };
        double scale[2]; static long total;
        static void add(short *to, const unsigned char *from) { *to += *from; total++; }
        void f(const struct grid *g, short *out, unsigned char *in, char *mixed) {
          add(out + g->n, in + 1);
          g->cells[0] = scale[1] + *mixed + *(int *)mixed;
        }";
    let signature = "pub fn f(g_n: i32, g_cells: &mut [f32], out: &mut [i16], in_2: &[u8], mixed: &[u8], \
        scale: &[f64], total: &mut [i64])";
    let text = rust(source, &[]);
    assert!(text.contains(signature), "{text}");
    let (_, _, said) = opt(source, "out.wasm", &[]);
    assert!(said.contains("`f` also takes the address of `scale`, `total`"), "{said}");
}

#[test]
fn a_construct_that_cannot_be_written_is_named_with_its_place() {
    for (body, output, message) in [
        ("puts(0);", "o.wasm", "in.c:3:1: cannot write `f`: it has a call to `puts`"),
        ("goto end; end:;", "o.rs", "in.c:3:1: cannot write `f`: it has a `goto`"),
        (
            "int w[n];",
            "o.wasm",
            "in.c:3:5: cannot write `f`: it has `w`, a local of no constant size",
        ),
        (
            "rows[n][0] = 1;",
            "o.rs",
            "in.c:3:1: cannot write `f`: it has a pointer that is kept in memory",
        ),
        (
            "*(int *)n = 1;",
            "o.rs",
            "in.c:3:1: cannot write `f`: it has a pointer that is made from an",
        ),
    ] {
        let source = format!(
            "int puts(char *); int g(void) {{ return 1; }}\nvoid f(long n, int **rows) {{\n{body}\n}}"
        );
        let (status, written, said) = opt(&source, output, &[]);
        assert!(status == 1 && written.is_none() && said.contains(message), "{said}");
        assert_eq!(opt(&source, output, &["--function", "g"]).0, 0);
    }
}

#[test]
fn options_that_do_not_suit_the_output_are_refused() {
    assert_eq!(opt(MATMUL, "out.rs", &["--parallel"]).0, 2);
    assert_eq!(opt(MATMUL, "out.c", &["--unoptimised"]).0, 2);
    let (status, _, said) = opt(MATMUL, "out.wasm", &["--function", "absent"]);
    assert!(status == 1 && said.contains("`absent`: no function of that name"), "{said}");
}
