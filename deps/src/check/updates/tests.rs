//! Each body is claimed to be an update by every operator, as a faulty model might claim.

use alloc::{vec, vec::Vec};

use motzkin_ir::{
    Binary::{self, Add, BitAnd, BitOr, BitXor, Div, Max, Min, Mul, Sub},
    Compare, Expr, Scalar, Span, Stmt, StmtKind, VarId,
};
use motzkin_presburger::{Set, Space};
use motzkin_scop::{Access, AccessKind, Array, ArrayId, Index, Statement, Storage};

use super::confirm_accumulator;

const OPERATORS: [Binary; 9] = [Add, Sub, Mul, Div, BitAnd, BitOr, BitXor, Min, Max];

/// The handles 0 and 1 read the scalar `x`, 2 and 3 read the scalar `e`, and 4 writes `x`.
fn statement(condition: Option<Expr>, value: Expr) -> Statement {
    let access = |(handle, array)| Access {
        array: ArrayId::new(array),
        kind: if handle == 4 { AccessKind::MustWrite } else { AccessKind::Read },
        subscripts: Vec::new(),
        handle: VarId::new(handle),
        span: Span::default(),
    };
    let mut body = vec![Stmt::set(VarId::new(4), value)];
    if let Some(condition) = condition {
        body = vec![StmtKind::If(condition, body, Vec::new()).into()];
    }
    Statement {
        name: "S".into(),
        origin: None,
        domain: Set::universe(Space::unit()),
        counters: Vec::new(),
        accesses: [0, 0, 1, 1, 0].into_iter().enumerate().map(access).collect(),
        body,
        span: Span::default(),
    }
}

fn reads() -> [impl Fn() -> Expr; 4] {
    [0, 1, 2, 3].map(|handle| move || Expr::var(VarId::new(handle), Scalar::I32))
}

/// The operators by which the array is confirmed to be an accumulator of the statement.
fn confirmed(statement: &Statement, array: usize) -> Vec<Binary> {
    let storage = Storage::Register { var: VarId::new(9), live_out: true };
    let scalar = Array { name: "x".into(), element: Scalar::I32, n_dims: 0, storage };
    let passes = |&operator: &Binary| {
        confirm_accumulator((ArrayId::new(array), operator), &scalar, &[statement]).is_ok()
    };
    OPERATORS.into_iter().filter(passes).collect()
}

#[test]
fn only_the_true_operator_of_an_update_is_confirmed() {
    let [x, same_x, e, same_e] = reads();
    let through = |scalar, value: Expr| value.cast(scalar).cast(Scalar::I32);
    let wide = |operator| x().cast(Scalar::I64).binary(operator, e().cast(Scalar::I64));
    let is_less = || x().compare(Compare::Lt, e());
    let is_set = |value: Expr| value.compare(Compare::Ne, Expr::int(0).cast(Scalar::I32));
    for (condition, value, expected) in [
        (None, e().binary(Add, x()).binary(Sub, same_e()), Some(Add)),
        (None, x().binary(BitXor, e().binary(Mul, same_e())), Some(BitXor)),
        (None, wide(Mul).cast(Scalar::I32), Some(Mul)),
        (None, is_less().select(same_x(), same_e()), Some(Min)),
        (None, is_less().select(same_e(), same_x()), Some(Max)),
        (Some(is_less()), same_e(), Some(Max)),
        (Some(is_set(e())), x().binary(BitOr, same_e()), Some(BitOr)),
        (None, e(), None),
        (None, e().binary(Sub, x()), None),
        (None, x().binary(Div, e()), None),
        (None, x().binary(Add, same_x()), None),
        (None, x().binary(Mul, e()).binary(Add, same_e()), None),
        (None, wide(Max).cast(Scalar::I32), None),
        (None, through(Scalar::I8, x()).binary(Add, e()), None),
        (None, through(Scalar::F32, x()).binary(Add, e()), None),
        (None, is_less().select(same_x(), e().binary(Add, same_e())), None),
        (Some(is_less()), same_x().binary(Add, same_e()), None),
        (Some(is_set(x())), same_x().binary(Add, e()), None),
    ] {
        let statement = statement(condition, value);
        assert_eq!(confirmed(&statement, 0), Vec::from_iter(expected), "{:?}", statement.body);
        assert_eq!(statement.update().map(|it| it.operator), expected, "{:?}", statement.body);
    }
}

#[test]
fn a_scalar_that_is_read_by_an_update_of_another_or_by_a_subscript_is_refused() {
    let [x, same_x, e, _] = reads();
    let mut sum = statement(None, x().binary(Add, e()));
    assert_eq!((confirmed(&sum, 0), confirmed(&sum, 1)), (vec![Add], vec![]));
    sum.accesses[2].subscripts.push(Index::Dynamic(same_x().cast(Scalar::I64)));
    assert_eq!(confirmed(&sum, 0), []);
}
