//! The promises in IR that spare the check a test, and those that must not.

use motzkin::{
    llvm,
    scop::Step,
    verify::{Trials, verify},
};

use crate::tiny_tiles;

/// `a[i][j] += b[j][i]`, in rows of 64. Words in capitals are for the tests to replace.
const NEST: &str = r#"
define void @f(ptr %a, ptr %b, i32 %n, i32 %shift) {
entry:
  BEFORE
  br label %row
row:
  %i = phi i32 [ 0, %entry ], [ %next_i, %latch ]
  INSIDE
  br label %cell
cell:
  %j = phi i32 [ 0, %row ], [ %next_j, %cell ]
  %shifted = add FLAG i32 %j, %shift
  %column = EXTEND i32 %shifted to i64
  %from = getelementptr [64 x i32], ptr %b, i64 %column, i32 %i
  %to = getelementptr [64 x i32], ptr %a, i32 %i, i32 %j
  %term = load i32, ptr %from, align 4 SOURCE
  %old = load i32, ptr %to, align 4 TARGET
  %new = add i32 %term, OLD
  store i32 %new, ptr %to, align 4 TARGET
  %next_j = add i32 %j, 1
  %more_j = icmp slt i32 %next_j, %n
  br i1 %more_j, label %cell, label %latch
latch:
  %next_i = add i32 %i, 1
  %more_i = icmp slt i32 %next_i, %n
  br i1 %more_i, label %row, label %exit
exit:
  ret void
}

declare void @llvm.experimental.noalias.scope.decl(metadata)

!0 = !{!"root"}
!1 = !{!"omnipotent char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"Pair", !2, i64 0, !2, i64 4}
!5 = !{!"Outer", !3, i64 0, !4, i64 4}
!6 = !{!"another language"}
!7 = !{!"word", !6, i64 0}
!10 = !{!1, !1, i64 0}
!11 = !{!2, !2, i64 0}
!12 = !{!3, !3, i64 0}
!13 = !{!4, !2, i64 0}
!14 = !{!4, !2, i64 4}
!15 = !{!5, !2, i64 8}
!16 = !{!7, !7, i64 0}
!17 = !{!17, !17, i64 0}
!20 = distinct !{!20, !"callee"}
!21 = distinct !{!21, !20, !"callee: argument 0"}
!22 = distinct !{!22, !20, !"callee: argument 1"}
!30 = !{!21}
!31 = !{!22}
!32 = !{!21, !22}
"#;

const DECLARATION: &str = "call void @llvm.experimental.noalias.scope.decl(metadata !30)";

fn unit(edits: &[(&str, &str)]) -> llvm::Unit {
    let blanks = ["BEFORE", "INSIDE", "FLAG", "SOURCE", "TARGET"].map(|word| (word, ""));
    let edits = edits.iter().chain(&blanks).chain(&[("OLD", "%old"), ("EXTEND", "sext")]);
    let text = edits.fold(NEST.to_owned(), |text, (word, new)| text.replace(word, new));
    llvm::read("nest.ll".as_ref(), text.as_bytes()).unwrap()
}

fn steps(edits: &[(&str, &str)]) -> Vec<Step> {
    motzkin::find_regions(unit(edits).program()).remove(0).1.unwrap().assumptions.steps
}

fn tests_overlap(edits: &[(&str, &str)]) -> bool {
    steps(edits).iter().any(|step| matches!(step, Step::Apart(..)))
}

#[test]
fn types_keep_arrays_apart_just_where_llvm_says_so() {
    let [char, int, float, first, second, nested_second, foreign, cyclic] =
        [10, 11, 12, 13, 14, 15, 16, 17];
    let cases = [
        (int, float, false),
        (int, int, true),
        (char, float, true),
        (first, second, false),
        (first, int, true),
        (first, float, false),
        (nested_second, first, false),
        (nested_second, second, true),
        (foreign, float, true),
        (cyclic, float, true),
    ];
    for (a, b, may_overlap) in cases {
        let [a, b] = [a, b].map(|tag| format!(", !tbaa !{tag}"));
        for (source, target) in [(&a, &b), (&b, &a)] {
            let edits = [("SOURCE", &**source), ("TARGET", target)];
            assert_eq!(tests_overlap(&edits), may_overlap, "{edits:?}");
        }
    }
    assert!(tests_overlap(&[("SOURCE", ", !tbaa !11")]));
}

#[test]
fn a_store_that_may_give_memory_a_new_type_is_still_tested() {
    assert!(tests_overlap(&[("SOURCE", ", !tbaa !11"), ("TARGET", ", !tbaa !12"), ("OLD", "1")]));
}

#[test]
fn a_scope_holds_for_one_execution_of_its_declaration() {
    let scoped = [("TARGET", ", !alias.scope !30"), ("SOURCE", ", !noalias !32")];
    let with = |more: &[_]| tests_overlap(&[more, &scoped].concat());
    assert!(!with(&[("BEFORE", DECLARATION)]));
    assert!(!with(&[("BEFORE", DECLARATION), ("OLD", "1")]));
    assert!(with(&[("INSIDE", DECLARATION)]));
    assert!(with(&[("BEFORE", DECLARATION), ("INSIDE", DECLARATION)]));
    assert!(with(&[]));
    // The load must keep out of all the scopes that the store has in their domain.
    assert!(with(&[("BEFORE", DECLARATION), ("SOURCE", ", !noalias !31")]));
    let both = [("TARGET", ", !alias.scope !32"), ("SOURCE", ", !noalias !30")];
    assert!(with(&[("BEFORE", DECLARATION), both[0], both[1]]));
}

#[test]
fn the_verifier_keeps_the_promises() {
    let unit = unit(&[("SOURCE", ", !tbaa !11"), ("TARGET", ", !tbaa !12")]);
    let reports = verify(unit.program(), &tiny_tiles(), &Trials::default());
    assert!(reports[0].verdict.as_ref().unwrap().n_new[0] > 0);
}

#[test]
fn a_wrap_flag_spares_a_test_for_its_own_extension_only() {
    let limits_shift = |flag, extension| {
        let is_about_shift = |step: &Step| match step {
            Step::Within(set) | Step::Outside(set) => {
                set.drop_unused_params().to_string().contains("shift")
            }
            _ => false,
        };
        steps(&[("FLAG", flag), ("EXTEND", extension)]).iter().any(is_about_shift)
    };
    assert!(limits_shift("", "sext"));
    assert!(limits_shift("nuw", "sext"));
    assert!(limits_shift("nsw", "zext"));
    assert!(!limits_shift("nsw", "sext"));
}
