//! The pictures: their dots, arrows, tiles and order are read back from the SVG.

use std::{fs, process::Command};

use motzkin::plot::{Subject, View, svg};

const STENCIL: &str =
    "[n] -> { S[t, i] -> S[t + 1, j] : 0 <= t < n - 1 and 0 <= i, j < n and -1 <= i - j <= 1 }";

/// The SVG of each panel.
fn panels(text: &str, view: &View) -> Vec<String> {
    let panels = Subject::from_notation(text).unwrap().panels(view).unwrap();
    panels.chunks(1).map(|panel| svg(&[("", panel)])).collect()
}

fn count(picture: &str, class: &str) -> usize {
    picture.matches(&format!("class=\"{class}\"")).count()
}

/// The instances, in the order in which the picture says that they run.
fn order(picture: &str) -> Vec<String> {
    let titles = picture.split("<title>").skip(1).map(|rest| rest.split('<').next().unwrap());
    let mut numbered: Vec<(usize, String)> = titles
        .map(|title| title.split_once(" runs as number ").unwrap())
        .map(|(instance, number)| (number.parse().unwrap(), instance.to_owned()))
        .collect();
    numbered.sort();
    numbered.into_iter().map(|(_, instance)| instance).collect()
}

fn plot(arguments: &[&str]) -> Result<String, String> {
    let output =
        Command::new(env!("CARGO_BIN_EXE_motzkin")).arg("plot").args(arguments).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[test]
fn a_set_is_its_points_in_lexicographic_order() {
    let [picture] = &panels("{ T[i, j] : 0 <= j <= i < 3 }", &View::default())[..] else {
        panic!()
    };
    assert_eq!(order(picture), ["T[0, 0]", "T[1, 0]", "T[1, 1]", "T[2, 0]", "T[2, 1]", "T[2, 2]"]);
    assert_eq!(count(picture, "tile") + count(picture, "flow"), 0);
}

#[test]
fn unbounded_huge_empty_and_flat_sets_are_drawn() {
    let cases = [
        ("{ [i, j] : (i + j) mod 2 = 0 }", 50),
        ("{ [i] : i >= 100000000000000000000000000000 }", 10),
        ("{ [i, j, k] : i < 0 and j = 1 }", 10),
        ("{ [i] : 2i = 1 }", 0),
        ("[n] -> { : n > 0 }", 0),
        ("{ A[]; B[i] : 0 <= i < 2 }", 3),
        ("[low, high] -> { [i] : low <= i < high }", 6),
    ];
    for (text, n_dots) in cases {
        assert_eq!(count(&panels(text, &View::default())[0], "dot"), n_dots, "{text}");
    }
}

#[test]
fn a_stencil_is_tiled_and_its_arrows_still_point_forward() {
    let view = View { values: vec![("n".into(), 8)], ..View::default() };
    let [before, after] = &panels(STENCIL, &view)[..] else { panic!() };
    assert_eq!(
        [count(before, "dot"), count(before, "flow"), count(before, "tile")],
        [64, 7 * 22, 0]
    );
    // Two rows of tiles, each of which meets three values of ⌊(t + i) / 4⌋.
    assert_eq!([count(after, "dot"), count(after, "flow"), count(after, "tile")], [64, 7 * 22, 6]);
    let order = order(after);
    let time = |t: i32, i: i32| order.iter().position(|it| *it == format!("S[{t}, {i}]"));
    for (t, i) in (0..7).flat_map(|t| (1..7).map(move |i| (t, i))) {
        assert!((-1..=1).all(|step| time(t, i) < time(t + 1, i + step)), "{t}, {i}");
    }
    assert!(time(1, 0) < time(0, 7), "the order is another");
}

#[test]
fn shifted_and_falling_tile_loops_keep_their_borders() {
    let tree = |member: &str| {
        format!(
            "domain: \"{{ S[i] : 0 <= i < 6 }}\"\nchild:\n  schedule: \"[{{ S[i] -> [({member})] }}, {{ S[i] -> [(i)] }}]\""
        )
    };
    let falling = &panels(&tree("floor((1 - i) / 64)"), &View::default())[0];
    assert_eq!(order(falling), ["S[2]", "S[3]", "S[4]", "S[5]", "S[0]", "S[1]"]);
    assert_eq!(count(&panels(&tree("floor((i - 1) / 64)"), &View::default())[0], "tile"), 3);
}

#[test]
fn the_command_draws_c_with_the_chosen_axes_and_values() {
    let options = ["examples/matmul.c", "--machine", "sse2", "--axes", "i,j", "--set", "n=3"];
    let picture = plot(&options).unwrap();
    assert_eq!((count(&picture, "panel"), count(&picture, "dot")), (2, 2 * 3 * 3 * 10));
    assert!(count(&picture, "tile") > 1 && picture.contains("A dot stands for all k."));
    assert!(plot(&["examples/matmul.c", "--set", "q=3"]).unwrap_err().contains("no parameter `q`"));
    assert!(plot(&["examples/matmul.c", "--axes", "i,q"]).unwrap_err().contains("--axes"));
}

#[test]
fn the_command_reads_notation_and_shows_names_as_text() {
    assert_eq!(count(&plot(&["{ [i] : 0 <= i < 4 }"]).unwrap(), "dot"), 4);
    assert!(plot(&["{ S[i] -> S[i + ] }"]).unwrap_err().contains(":1:17: expected an expression"));

    let folder = tempfile::tempdir().unwrap();
    let (notation, source) = (folder.path().join("a.isl"), folder.path().join("a&b.c"));
    fs::write(&notation, format!("\u{feff}# café\r\n{STENCIL}\r\n")).unwrap();
    assert_eq!(plot(&[notation.to_str().unwrap()]), plot(&[STENCIL]));
    fs::write(&source, "void f(int n) { for (int i = 0; i < n; i++) g(i); }").unwrap();
    let picture = plot(&[source.to_str().unwrap()]).unwrap();
    assert!(picture.contains("a&amp;b.c:1:17") && count(&picture, "panel") == 0, "{picture}");
}
