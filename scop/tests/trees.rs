//! Reading, writing, flattening and transforming schedule trees.

use motzkin_presburger::{UnionMap, packed::Pack};
use motzkin_scop::{
    Schedule,
    tree::{
        Annotation, LoopType, Node, Side, Timeline, TransformError, Transformation, yaml::MAX_DEPTH,
    },
};

const EVERY_KIND: &str = r#"# Every kind of node, in the café's order.
domain: "[n] -> { Row[i] : 0 <= i < n; End[] }"
child:
  context: [n] -> { [] : n >= 0 }
  child:
    set:
      - filter: { End[] }
        child: leaf
      - filter: { Row[i] }  # not quoted
        child:
          schedule: "[{ Row[i] -> [(floor(i/4))] }]"
          permutable: 1
          coincident: [ 1 ]
          options: "[n] -> { isolate[[] -> [t]] : 0 <= 4t < n - 3; [isolate[] -> unroll[0]]; separate[x] }"
          child:
            extension: "{ [t] -> Copy[t] }"
            child:
              sequence:
              - { filter: { Copy[t] }, child: { guard: "{ [t] : t > 0 }" } }
              - filter: "{ Row[i] }"
                child:
                  contraction: "{ Cell[i, j] -> Row[i] }"
                  expansion: { Row[i] -> Cell[i, j] :
                               0 <= j < 3 }
                  child:
                    mark: "the \"cells\""
                    child:
                      schedule: [{ Cell[i, j] -> [(i)] }, { Cell[i, j] -> [(j)] }]
                      coincident:
                      - 0
                      - 1
"#;

fn assert_order(schedule: &Schedule, expected: &str) {
    let (found, expected) = (schedule.to_map().unwrap(), expected.parse::<UnionMap>().unwrap());
    assert!(found.is_equal(&expected, None).unwrap(), "{found}");
}

#[test]
fn every_kind_of_node_survives_packing() {
    let (schedule, mut bytes) = (EVERY_KIND.parse::<Schedule>().unwrap(), Vec::new());
    schedule.pack(&mut bytes);
    assert_eq!(format!("{:?}", Schedule::unpack(&mut &bytes[..])), format!("{schedule:?}"));
}

#[test]
fn every_kind_of_node_is_read() {
    let schedule: Schedule = EVERY_KIND.parse().unwrap();
    assert_order(
        &schedule,
        "[n] -> { End[] -> [0, 0, 0, 0, 0] : n >= 0; Copy[t] -> [1, t, 0, 0, 0] : 0 < 4t < n;
                  Cell[i, j] -> [1, floor(i/4), 1, i, j] : 0 <= i < n and 0 <= j < 3 }",
    );
    let Some(Node::Band(band, _)) = schedule.node(&[0, 1]) else { panic!("{schedule}") };
    let member = &band.members[0];
    assert!(band.permutable && member.coincident && band.isolate.is_some());
    assert_eq!(
        (member.loop_type, member.isolated_loop_type),
        (LoopType::Separate, LoopType::Unroll)
    );
    assert!(
        matches!(schedule.node(&[0, 1, 0, 0, 1, 0]), Some(Node::Mark(label, _)) if label == "the \"cells\"")
    );
}

#[test]
fn written_trees_and_other_line_ends_read_the_same() {
    let schedule: Schedule = EVERY_KIND.parse().unwrap();
    let block = schedule.to_string();
    let saved_elsewhere = format!("\u{feff}{}", EVERY_KIND.replace('\n', " \t\r\n").trim_end());
    for text in [
        block.clone(),
        format!("{schedule:#}"),
        saved_elsewhere,
        EVERY_KIND.replace('\n', "\r"),
        EVERY_KIND.replace("  ", "\t\t"),
    ] {
        assert_eq!(text.parse::<Schedule>().unwrap().to_string(), block);
    }
}

#[test]
fn errors_give_their_place() {
    for (text, expected) in [
        ("", "1:1: expected a value"),
        ("child: leaf", "1:1: the key `domain` is missing"),
        ("domain: \"{ S[] }", "1:9: the quote is not closed"),
        ("domain: { S[] \nchild: leaf", "1:9: a bracket is not closed"),
        ("domain: { }\n  child: leaf", "2:3: unexpected indentation"),
        ("domain: { }\nchild:\n  loop: 1", "3:3: expected a node of a schedule tree"),
        ("domain: { }\nchild: { mark: a, mark: b }", "2:19: the key `mark` does not belong here"),
        ("domain: { }\nchild: { set: [ { mark: a } ] }", "2:17: the key `filter` is missing"),
        ("{ domain: { } child: leaf", "1:26: expected `,` or `}`"),
        ("domain: { }\nchild:\n  filter: \"{ S[i] : i < k }\"", "3:25:"),
    ] {
        let error = text.parse::<Schedule>().unwrap_err().to_string();
        assert!(error.starts_with(expected), "{text:?} gives {error}");
    }
}

#[test]
fn no_part_of_a_file_makes_the_reader_panic() {
    let n_read = (EVERY_KIND.char_indices())
        .flat_map(|(at, _)| [&EVERY_KIND[..at], &EVERY_KIND[at..]])
        .filter(|text| text.parse::<Schedule>().is_ok())
        .count();
    assert!((10..EVERY_KIND.len()).contains(&n_read));
}

#[test]
fn nesting_is_limited_and_fits_a_small_stack() {
    let nested = |depth| {
        format!(
            "{{ domain: {{ S[] }}{}{} }}",
            ", child: { mark: m".repeat(depth),
            " }".repeat(depth)
        )
    };
    let test = move || {
        let deep: Schedule = nested(MAX_DEPTH - 2).parse().unwrap();
        assert_eq!(deep.to_string().parse::<Schedule>().unwrap().to_map().unwrap().n_members(), 1);
        assert!(nested(100_000).parse::<Schedule>().unwrap_err().to_string().contains("limit"));
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn only_the_pieces_that_meet_make_placements() {
    let piece = |k| format!("S[i] -> [({k}i)] : {k} <= i + n < {k} + 1 or i - n = {k} + 100");
    let member = format!("{{ {} }}", (0..4).map(piece).collect::<Vec<_>>().join("; "));
    let text = format!(
        "domain: [n] -> {{ S[i] : n >= 0 }}\nchild:\n  schedule: [n] -> [{}]",
        vec![member; 16].join(", ")
    );
    let schedule: Schedule = text.parse().unwrap();
    assert_eq!(Timeline::of_tree(&schedule, None).unwrap().placements().len(), 4);
}

fn two_statements() -> Schedule {
    let text = "domain: { S[i, j]; T[i, j] }
child:
  schedule: [{ S[i, j] -> [(i)]; T[i, j] -> [(i)] }, { S[i, j] -> [(j)]; T[i, j] -> [(j)] }]
  permutable: 1
  coincident: [1, 0]
  child:
    sequence: [ { filter: { S[i, j] } }, { filter: { T[i, j] } } ]";
    text.parse().unwrap()
}

#[test]
fn transformations_give_their_orders_and_keep_only_true_flags() {
    use Transformation::*;
    for (transformation, s, t, permutable, coincident) in [
        (
            Tile(vec![4, 8]),
            "floor(i/4), floor(j/8), i, j, 0",
            "floor(i/4), floor(j/8), i, j, 1",
            true,
            true,
        ),
        (Interchange(vec![1, 0]), "j, i, 0", "j, i, 1", true, false),
        (Skew { member: 0, by: 1, factor: 2 }, "i + 2j, j, 0", "i + 2j, j, 1", true, false),
        (Skew { member: 0, by: 1, factor: -1 }, "i - j, j, 0", "i - j, j, 1", false, false),
        (Shift(1, "{ T[i, j] -> [(3)] }".parse().unwrap()), "i, j, 0", "i, j + 3, 1", false, false),
        (Reverse(0), "-i, j, 0", "-i, j, 1", true, true),
        (Reverse(1), "i, -j, 0", "i, -j, 1", false, true),
        (Split(1), "i, j, 0", "i, j, 1", true, true),
        (Unroll(1), "i, j, 0", "i, j, 1", true, true),
    ] {
        let result = two_statements().transformed(&[], &transformation).unwrap();
        assert_order(&result, &format!("{{ S[i, j] -> [{s}]; T[i, j] -> [{t}] }}"));
        let Node::Band(band, _) = &result.root else { panic!("{result}") };
        assert_eq!(
            (band.permutable, band.members[0].coincident),
            (permutable, coincident),
            "{transformation:?}"
        );
    }
}

#[test]
fn fusion_undoes_distribution_and_sinking() {
    for transformation in [Transformation::Distribute, Transformation::Sink] {
        let apart = two_statements().transformed(&[], &transformation).unwrap();
        assert_order(&apart, "{ S[i, j] -> [0, i, j]; T[i, j] -> [1, i, j] }");
        let fused = apart.transformed(&[], &Transformation::Fuse(0)).unwrap();
        assert_order(&fused, "{ S[i, j] -> [i, j, 0]; T[i, j] -> [i, j, 1] }");
    }
}

#[test]
fn a_graft_anchors_the_band_above_it() {
    let extension = "{ [i, j] -> U[i, j] : j = 0 }".parse().unwrap();
    let graft = Transformation::Graft { extension, order: Node::Leaf, side: Side::After };
    let grafted = two_statements().transformed(&[0, 0], &graft).unwrap();
    assert_order(
        &grafted,
        "{ S[i, j] -> [i, j, 0, 0]; U[i, 0] -> [i, 0, 0, 1]; T[i, j] -> [i, j, 1, 0] }",
    );
    for (path, transformation, expected) in [
        (&[][..], Transformation::Reverse(0), TransformError::Anchored),
        (&[], Transformation::Tile(vec![4, 0]), TransformError::BadArgument),
        (&[], Transformation::Interchange(vec![0, 0]), TransformError::BadArgument),
        (&[0], Transformation::Fuse(1), TransformError::BadArgument),
        (&[0], Transformation::Sink, TransformError::WrongKind),
        (&[1], Transformation::Sink, TransformError::NoSuchNode),
    ] {
        assert_eq!(grafted.transformed(path, &transformation).unwrap_err(), expected);
    }
}

#[test]
fn a_graft_may_add_instances_to_a_statement_of_the_tree() {
    let tree = "{ domain: { S[i] : 0 <= i < 4 }, child: { schedule: [{ S[i] -> [(i)] }] } }";
    let extension = "{ [] -> S[7] }".parse().unwrap();
    let graft = Transformation::Graft { extension, order: Node::Leaf, side: Side::Before };
    let grafted = tree.parse::<Schedule>().unwrap().transformed(&[], &graft).unwrap();
    let expected = "{ S[7] -> [0, 0]; S[i] -> [1, i] : 0 <= i < 4 }".parse().unwrap();
    assert!(grafted.to_map().unwrap().is_equal(&expected, None).unwrap(), "{grafted}");
}

#[test]
fn a_jam_does_not_outlive_a_change_inside_it() {
    let mut tree = two_statements();
    let Node::Band(band, _) = &mut tree.root else { panic!("{tree}") };
    band.members[0].annotation = Annotation::Jam(2);
    let reversed = tree.transformed(&[], &Transformation::Reverse(1)).unwrap();
    let Node::Band(band, _) = &reversed.root else { panic!("{reversed}") };
    assert_eq!(band.members[0].annotation, Annotation::Sequential);
}

#[test]
fn a_value_goes_on_after_an_arrow_however_many_lines_follow() {
    let text = format!("domain: [n] ->{}{{ S[n] }}", "\n".repeat(1_000_000));
    assert_eq!(text.parse::<Schedule>().unwrap().domain.n_members(), 1);
}

#[test]
fn a_prefix_schedule_holds_the_instances_and_members_above_a_node() {
    let tree: Schedule = r#"{ domain: "{ S[i, j] : 0 <= j < i; T[i] }", child: {
        schedule: "[{ S[i, j] -> [(i)]; T[i] -> [(-i)] }]", child: { sequence: [
            { filter: "{ T[i] }" },
            { filter: "{ S[i, j] }", child: { schedule: "[{ S[i, j] -> [(j)] }]" } } ] } } }"#
        .parse()
        .unwrap();
    for (path, expected) in [
        (&[0, 0][..], "{ T[i] -> [-i] }"),
        (&[0, 1], "{ S[i, j] -> [i] : 0 <= j < i }"),
        (&[0, 1, 0], "{ S[i, j] -> [i, j] : 0 <= j < i }"),
        (&[1], "{ }"),
    ] {
        let found = tree.prefix_schedule(path, None).unwrap();
        assert!(found.is_equal(&expected.parse().unwrap(), None).unwrap(), "{found}");
    }
}

#[test]
fn a_document_marker_changes_nothing() {
    let text = "domain: \"{ S[i] : 0 <= i < 4 }\"\nchild:\n  schedule: \"[{ S[i] -> [(i)] }]\"\n";
    let read = |text: &str| text.parse::<Schedule>().unwrap().to_string();
    assert_eq!(read(&format!("# saved\n---\n{text}")), read(text));
}
