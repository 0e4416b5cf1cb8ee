//! The C for what only generated code has: counted loops, buffers, threads and vectors.

use expect_test::{expect, expect_file};
use motzkin_c::{Options, Reason, Unit, print_expr, read};
use motzkin_ir::{
    Address, Binary, Block, Buffer, Compare, Execution, Expr, ExprKind, For, FunctionId, Lanes,
    MathCall, Place, Replacement, Scalar, Stmt, StmtKind, Subscript, Type, Variable, Variables,
};

fn unit(source: &str) -> Unit {
    read("f.c".as_ref(), source.as_bytes(), &Options::self_contained()).unwrap()
}

/// A replacement for the first statement of the last function.
fn replacement(unit: &Unit, body: impl FnOnce(&mut Variables) -> Block) -> Replacement {
    let function = unit.program().functions.last_idx();
    let original = &unit.program().functions[function];
    let StmtKind::Fragment(first) = &original.body[0].kind else { panic!("not a fragment") };
    let mut variables = original.variables.clone();
    let mut body = body(&mut variables);
    let done = variables.push(Variable::register("done", Scalar::Bool));
    body.push(Stmt::set(done, Expr::truth(true)));
    Replacement {
        function,
        fragments: first.id..=first.id,
        inlined: Vec::new(),
        variables,
        done,
        vector_bytes: 0,
        body,
    }
}

fn fresh(variables: &mut Variables, name: &str, ty: impl Into<Type>) -> Expr {
    let id = variables.push(Variable::register(name, ty));
    Expr::var(id, variables[id].ty)
}

fn element(base: &Expr, index: &Expr, bytes: i64) -> Expr {
    let subscripts = vec![Subscript { index: index.clone(), stride: Expr::int(bytes) }];
    let address = Address { base: base.clone(), subscripts, offset: 0 };
    Expr::new(ExprKind::Address(Box::new(address)), Scalar::Pointer)
}

#[test]
fn generated_loops_match_their_snapshot() {
    let unit =
        unit("void f(long n, float *a, unsigned char *b) {\n  while (n--) a[n] = b[n];\n}\n");
    let replacement = replacement(&unit, |variables| {
        let [n, a, b] = [0usize, 1, 2].map(|id| Expr::var(id.into(), variables[id].ty));
        let (i, packed) =
            (fresh(variables, "i", Scalar::I64), fresh(variables, "packed", Scalar::Pointer));
        let count = |last: Expr, step, execution, place, value| {
            let body = vec![StmtKind::Assign(place, value).into()];
            let counter = i.as_var().unwrap();
            StmtKind::For(For { counter, first: Expr::int(0), last, step, execution, body }).into()
        };
        let last = n.clone().binary(Binary::Add, Expr::int(-1));
        let copy = element(&b, &i, 1).load(Scalar::U8);
        let pack = count(
            last.clone(),
            1,
            Execution::Independent,
            Place::Memory(element(&packed, &i, 1)),
            copy,
        );

        let lanes = Lanes { first: Expr::int(0), end: n.clone().binary(Binary::Sub, i.clone()) };
        let load = ExprKind::LoadLanes(Box::new(element(&packed, &i, 1)), Box::new(lanes.clone()));
        let values = Expr::new(load, Type { scalar: Scalar::U8, lanes: 4 }).cast(Scalar::F32);
        let (ty, zero) = (values.ty, Expr::new(ExprKind::Float((-0.0f64).to_bits()), Scalar::F32));
        let zeros = Expr::new(ExprKind::Splat(Box::new(zero)), ty);
        let root = MathCall { name: "sqrtf".to_owned(), arguments: vec![values.clone()] };
        let value = values
            .compare(Compare::Gt, zeros.clone())
            .select(Expr::new(ExprKind::Math(Box::new(root)), ty), zeros);
        let worthwhile = n.clone().compare(Compare::Gt, Expr::int(1000));
        let execution = Execution::Parallel { worthwhile, uneven: false };
        let convert = count(last, 4, execution, Place::Lanes(element(&a, &i, 4), lanes), value);
        let buffer = Buffer { pointer: packed.as_var().unwrap(), bytes: n };
        vec![StmtKind::Scratch(vec![buffer], vec![pack, convert]).into()]
    });
    let output = unit.write(&[unit.render(&replacement).unwrap()]);
    expect_file!["cases/generated.out"].assert_eq(&String::from_utf8(output).unwrap());
}

#[test]
fn scalars_keep_their_type_and_their_order_of_operations() {
    let variables = &mut Variables::new();
    let (x, h) = (fresh(variables, "x", Scalar::F32), fresh(variables, "h", Scalar::U16));
    let (p, i) = (fresh(variables, "p", Scalar::Pointer), fresh(variables, "i", Scalar::I64));
    let tenth = Expr::new(ExprKind::Float(f64::from(0.1f32).to_bits()), Scalar::F32);
    let exprs = [
        x.clone().binary(Binary::Add, x.binary(Binary::Add, tenth)),
        h.clone().binary(Binary::Mul, h),
        Expr::int(1).binary(Binary::Shl, i.clone()).binary(Binary::BitOr, Expr::int(i64::MIN)),
        Expr::int(1 << 30).binary(Binary::Mul, Expr::int(4)),
        element(&p, &i, 12).load(Scalar::F64),
        element(&p, &i, 8).cast(Scalar::U64),
    ];
    let text: String = exprs.iter().map(|expr| print_expr(expr, variables) + "\n").collect();
    expect![[r#"
        x + (x + 0.1f)
        (unsigned short)((unsigned)h * h)
        (1L << i) | (-9223372036854775807L - 1)
        1073741824L * 4
        *(double *)((char *)p + i * 12)
        (unsigned long)p + (unsigned long)i * 8
    "#]]
    .assert_eq(&text);
}

#[test]
fn a_called_function_is_guarded_or_refused() {
    let outcome = |callee: &str| {
        let unit = unit(&format!("{callee}\nvoid f(int n) {{ while (n) n = g(n); }}"));
        let replacement =
            Replacement { inlined: vec![FunctionId::new(0)], ..replacement(&unit, |_| Vec::new()) };
        let splice = unit.render(&replacement).map_err(|refusal| refusal.reason)?;
        Ok(String::from_utf8(unit.write(&[splice])).unwrap())
    };
    let plain = "#define STEP 2\nint g(int x) { return x - STEP; }\n";
    assert!(outcome(plain).unwrap().contains(r#"strcmp(MZ_expansion(STEP), "2")"#));
    let chosen = format!("#if A > 1\n#elif !defined B\n{plain}#endif");
    assert!(outcome(&chosen).unwrap().contains("&& !(A > 1) && (!defined B) &&"));

    let is_unguardable = |source: &str| matches!(outcome(source), Err(Reason::Unguardable(_)));
    assert!(is_unguardable(&format!("{plain}#ifdef LATER\n#undef STEP\n#endif")));
    assert!(is_unguardable(&format!("#ifndef B\n{plain}#endif\n#define B")));
    let split = "int g(int x) {\n#ifdef B\nx--;\n#endif\nreturn x; }";
    assert!(outcome(split).unwrap().contains("!defined(B)"));
    let redefining = "int g(int x) {\n#undef B\nreturn x; }";
    assert_eq!(outcome(redefining), Err(Reason::Obstacle("a preprocessor directive")));
    let shadowed = "enum { n = 1 }; int g(int x) { return x - n; }";
    assert_eq!(outcome(shadowed), Err(Reason::NotVisible("n".to_owned())));
    assert_eq!(outcome(&format!("{plain}#define long int")), Err(Reason::Macro("long".to_owned())));
}
