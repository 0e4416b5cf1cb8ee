//! The interpreter on programs that are built by hand.

use motzkin_ir::{
    Address, Binary, Block, Buffer, Compare, Execution, Expr, ExprKind, For, Function, Lanes, Loop,
    MathCall, Place, Printer, Program, Scalar, Stmt, StmtKind, Subscript, Type, VarId, Variable,
    Variables,
    interpret::{Interpreter, Problem, Value},
};

const QUAD: Type = Type { scalar: Scalar::I32, lanes: 4 };

/// The argument: the address of three `I32`s, which are 10, 20 and 30.
const ARRAY: VarId = VarId::from_raw_unchecked(0);
const COUNTER: VarId = VarId::from_raw_unchecked(1);
const VECTOR: VarId = VarId::from_raw_unchecked(2);
const BUFFER: VarId = VarId::from_raw_unchecked(3);

fn variables() -> Variables {
    let types = [Scalar::Pointer.into(), Scalar::I64.into(), QUAD, Scalar::Pointer.into()];
    ["a", "i", "v", "b"]
        .into_iter()
        .zip(types)
        .map(|(name, ty)| Variable::register(name, ty))
        .collect()
}

/// Runs `body`, and then evaluates `result`.
fn run(mut body: Block, result: Expr) -> Result<Value, Problem> {
    let ty = result.ty;
    body.push(StmtKind::Return(Some(result)).into());
    let (name, span) = ("test".into(), Default::default());
    let function = Function {
        name,
        parameters: vec![ARRAY],
        result: Some(ty),
        variables: variables(),
        body,
        span,
    };
    let mut program = Program::default();
    let function = program.functions.push(function);
    let mut interpreter = Interpreter::new(&program);
    interpreter.steps_left = 1000;
    let array = interpreter.memory.allocate(12);
    for k in 0..3 {
        interpreter.memory.store(array + 4 * k, Scalar::I32, Value::Int((10 * k + 10).into()))?;
    }
    let result = interpreter.call(function, &[Value::Int(array.into())]);
    result.map(Option::unwrap).map_err(|fault| fault.problem)
}

fn evaluate(expr: Expr) -> Result<Value, Problem> {
    run(Vec::new(), expr)
}

fn int(value: i128, ty: Scalar) -> Expr {
    Expr::new(ExprKind::Int(value), ty)
}

fn real(value: f64, ty: Scalar) -> Expr {
    Expr::new(ExprKind::Float(value.to_bits()), ty)
}

fn element(base: VarId, index: Expr) -> Expr {
    let subscripts = vec![Subscript { index, stride: Expr::int(4) }];
    let address = Address { base: Expr::var(base, Scalar::Pointer), subscripts, offset: 0 };
    Expr::new(ExprKind::Address(address.into()), Scalar::Pointer)
}

fn at(index: i64) -> Expr {
    element(ARRAY, Expr::int(index))
}

fn store(address: Expr, value: Expr) -> Stmt {
    StmtKind::Assign(Place::Memory(address), value).into()
}

fn lanes(first: i64, end: i64) -> Lanes {
    Lanes { first: Expr::int(first), end: Expr::int(end) }
}

fn splat(value: i128) -> Expr {
    Expr::new(ExprKind::Splat(int(value, Scalar::I32).into()), QUAD)
}

fn extract(vector: Expr, lane: u32) -> Expr {
    Expr::new(ExprKind::Extract(vector.into(), lane), Scalar::I32)
}

#[test]
fn integer_arithmetic_is_that_of_c() {
    use {Binary::*, Scalar::*};
    let table = [
        (-7, Div, 2, I32, Ok(-3)),
        (-7, Rem, 2, I32, Ok(-1)),
        (-7, FloorDiv, 2, I64, Ok(-4)),
        (-7, Shr, 1, I32, Ok(-4)),
        (0, Sub, 1, U32, Ok(u32::MAX.into())),
        (u64::MAX.into(), Mul, u64::MAX.into(), U64, Ok(1)),
        (i32::MAX.into(), Add, 1, I32, Err(Problem::Overflow)),
        (i32::MIN.into(), Rem, -1, I32, Err(Problem::Overflow)),
        (1, Shl, 32, U32, Err(Problem::Overflow)),
        (1, Div, 0, U8, Err(Problem::DivisionByZero)),
    ];
    for (a, op, b, ty, expected) in table {
        assert_eq!(
            evaluate(int(a, ty).binary(op, int(b, ty))),
            expected.map(Value::Int),
            "{a} {op} {b}"
        );
    }
    assert_eq!(evaluate(int(200, I32).cast(I8)), Ok(Value::Int(-56)));
    assert_eq!(evaluate(int(1, I32).binary(Add, int(1, I64))), Err(Problem::IllTyped));
}

#[test]
fn floating_point_rounds_to_its_type() {
    let sum = |ty| evaluate(real(16_777_216.0, ty).binary(Binary::Add, real(1.0, ty)));
    assert_eq!(sum(Scalar::F32), Ok(Value::Float(16_777_216.0)));
    assert_eq!(sum(Scalar::F64), Ok(Value::Float(16_777_217.0)));
    let nan = real(f64::NAN, Scalar::F64);
    assert_eq!(evaluate(nan.clone().compare(Compare::Ge, nan.clone())), Ok(Value::Int(0)));
    assert_eq!(evaluate(nan.clone().compare(Compare::Ne, nan)), Ok(Value::Int(1)));
    assert_eq!(evaluate(real(-2.9, Scalar::F64).cast(Scalar::I8)), Ok(Value::Int(-2)));
    assert_eq!(evaluate(real(256.0, Scalar::F64).cast(Scalar::U8)), Err(Problem::Overflow));
    let call = MathCall { name: "sqrtf".into(), arguments: vec![real(2.0, Scalar::F32)] };
    let root = Expr::new(ExprKind::Math(call.into()), Scalar::F32);
    assert_eq!(evaluate(root), Ok(Value::Float(std::f32::consts::SQRT_2.into())));
}

#[test]
fn memory_is_bytes_with_bounds() {
    assert_eq!(evaluate(at(0).load(Scalar::I64)), Ok(Value::Int(20 << 32 | 10)));
    let patch = vec![store(at(1), int(255, Scalar::U8))];
    assert_eq!(run(patch, at(1).load(Scalar::I32)), Ok(Value::Int(255)));
    for stray in [at(-1).load(Scalar::I32), at(2).load(Scalar::I64)] {
        assert!(matches!(evaluate(stray), Err(Problem::OutOfBounds(_))));
    }
    let guarded = Expr::truth(false).select(at(3).load(Scalar::I32), int(7, Scalar::I32));
    assert_eq!(evaluate(guarded), Ok(Value::Int(7)));
    assert_eq!(evaluate(Expr::var(COUNTER, Scalar::I64)), Err(Problem::Unset));
}

#[test]
fn only_active_lanes_touch_memory() {
    assert!(matches!(evaluate(extract(at(0).load(QUAD), 0)), Err(Problem::OutOfBounds(_))));
    let some = Expr::new(ExprKind::LoadLanes(at(0).into(), lanes(-5, 3).into()), QUAD);
    assert_eq!(evaluate(extract(some.clone(), 3)), Ok(Value::Int(0)));
    let reversed = ExprKind::Shuffle(some.into(), splat(9).into(), vec![4, 2, 1, 0]);
    let write =
        vec![StmtKind::Assign(Place::Lanes(at(0), lanes(1, 3)), Expr::new(reversed, QUAD)).into()];
    let results = [0, 1, 2].map(|k| run(write.clone(), at(k).load(Scalar::I32)));
    assert_eq!(results, [10, 30, 20].map(|value| Ok(Value::Int(value))));
}

#[test]
fn spare_lanes_fault_only_when_they_are_used() {
    let wrapped = splat(i32::MAX.into()).binary(Binary::Add, splat(1));
    assert_eq!(evaluate(extract(wrapped, 0)), Ok(Value::Int(i32::MIN.into())));
    let unset = Expr::var(VECTOR, QUAD).binary(Binary::Mul, splat(2));
    let avoided = splat(1).compare(Compare::Lt, splat(0)).select(unset.clone(), splat(5));
    assert_eq!(evaluate(extract(avoided, 2)), Ok(Value::Int(5)));
    assert_eq!(evaluate(extract(unset.clone(), 2)), Err(Problem::Unset));
    let divide =
        |divisor| run(vec![Stmt::set(VECTOR, splat(1).binary(Binary::Div, divisor))], Expr::int(0));
    assert_eq!(divide(unset), Err(Problem::Unset));
    assert_eq!(divide(splat(0)), Err(Problem::DivisionByZero));
}

#[test]
fn scratch_buffers_start_unset_and_may_be_denied() {
    let scratch = |bytes, body| {
        vec![
            StmtKind::Scratch(vec![Buffer { pointer: BUFFER, bytes: Expr::int(bytes) }], body)
                .into(),
        ]
    };
    let cell = element(BUFFER, Expr::int(1));
    let (fill, copy) =
        (store(cell.clone(), int(5, Scalar::I32)), store(at(0), cell.load(Scalar::I32)));
    let first = at(0).load(Scalar::I32);
    assert_eq!(run(scratch(8, vec![fill.clone(), copy.clone()]), first.clone()), Ok(Value::Int(5)));
    assert_eq!(run(scratch(8, vec![copy.clone()]), first.clone()), Err(Problem::Unset));
    assert_eq!(run(scratch(1 << 50, vec![fill, copy]), first), Ok(Value::Int(10)));
}

/// `for i in 1..=2 { a[i] = a[i - 1] }`
fn smear(execution: Execution) -> Block {
    let i = Expr::var(COUNTER, Scalar::I64);
    let previous = element(ARRAY, i.clone().binary(Binary::Sub, Expr::int(1))).load(Scalar::I32);
    let (first, last, body) =
        (Expr::int(1), Expr::int(2), vec![store(element(ARRAY, i), previous)]);
    vec![StmtKind::For(For { counter: COUNTER, first, last, step: 1, execution, body }).into()]
}

#[test]
fn a_parallel_loop_that_carries_a_dependence_is_a_race() {
    let parallel = Execution::Parallel { worthwhile: Expr::truth(true), uneven: false };
    assert_eq!(run(smear(Execution::Sequential), at(2).load(Scalar::I32)), Ok(Value::Int(10)));
    assert!(matches!(run(smear(parallel), at(2).load(Scalar::I32)), Err(Problem::Race(_))));
}

#[test]
fn an_endless_loop_runs_out_of_steps() {
    let endless = Loop {
        head: vec![],
        condition: Expr::truth(true),
        body: vec![],
        latch: vec![],
        origin: motzkin_ir::LoopOrigin::Source,
    };
    assert_eq!(run(vec![StmtKind::Loop(endless).into()], Expr::int(0)), Err(Problem::TooManySteps));
}

#[test]
fn a_loop_prints_with_its_strides() {
    let text = Printer(&variables()).block(&smear(Execution::Independent), 0).to_string();
    assert_eq!(text, "independent for i in 1..=2 step 1 {\n  *a[i:4] = *a[i - 1:4]\n}\n");
}
