"""C and LLVM IR."""

from collections.abc import Callable

SIGNATURE = "(int n, int m, double a[restrict][m], double b[restrict][m], double c[restrict][m])"
NESTS = [
    "for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) a[i][j] += K * b[i][j];",
    (
        "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) for (int k = 0; k < m; k++)"
        " c[i][j] += K * a[i][k] * b[k][j];"
    ),
    "for (int i = 1; i < n; i++) for (int j = 1; j < m; j++) a[i][j] = K * (a[i - 1][j] + a[i][j - 1]);",
    "for (int i = 0; i < n; i++) { double s = K; for (int j = 0; j < m; j++) s += a[i][j]; b[0][i] = s; }",
]


def function(body: str, name: str = "f") -> str:
    return f"void {name}{SIGNATURE} {{\n{body}\n}}\n"


def nest(k: int) -> str:
    return NESTS[k % len(NESTS)].replace("K", str(k + 2))


def many_functions(count: int) -> str:
    """100 lines for each nest."""
    lines = "".join(f"  x = x * 3 + {k};\n" for k in range(94))
    plain = "unsigned g{}(unsigned x) {{\n{}  return x;\n}}\n"
    return "".join(plain.format(k, lines) + function(nest(k), f"f{k}") for k in range(count))


def long_body(count: int, statement: Callable[[int], str]) -> str:
    body = "\n".join(statement(k) for k in range(count))
    return function(f"for (int j = 1; j < m - 300; j++) for (int i = 1; i < n; i++) {{\n{body}\n}}")


def tangled(k: int) -> str:
    return f"{'abc'[k % 3]}[i][j + {k % 5}] += {'abc'[(k + 1) % 3]}[i - {k % 2}][j + {k % 7}];"


def chained(k: int) -> str:
    last = f" a[i][j] = t{k};" if k % 20 == 19 else ""
    return f"double t{k} = {f't{k - 1}' if k else '1'} * b[i][j + {k % 3}] + {k};{last}"


def deep(depth: int) -> str:
    loops = "".join(f"for (int i{k} = 0; i{k} < n; i{k}++)\n" for k in range(depth))
    return function(f"{loops}a[i{depth - 1}][i0] += b[i0][i{depth // 2}];")


def guarded(count: int) -> str:
    test = " && ".join(f"(i + {k} * j) % {k + 2} != 1" for k in range(count))
    return long_body(1, lambda _: f"if ({test}) a[i][j] += a[i - 1][j + 1];")


def skewed(count: int) -> str:
    """Dependences that need integer programming, between all pairs of statements."""

    def element(k: int) -> str:
        return f"a[{k % 7 + 2} * i + {k % 5 + 3} * j + {k % 11} * l][{k % 3 + 5} * j + {k % 13} * l + i]"

    body = "".join(f"{element(k)} += {element(3 * k + 1)};" for k in range(count))
    return long_body(1, lambda _: f"for (int l = i / 3; l < j; l++) {{ {body} }}")


def hard_within_hard(depth: int) -> str:
    """Each loop fails to be modelled, and so its inner loops are tried."""
    test = " && ".join(f"(i + {k} * j) % {k + 2} != 1" for k in range(14))
    loops = "".join(f"for (int i{k} = 0; i{k} < n; i{k}++)\n" for k in range(depth))
    inner = "for (int j = 1; j < m; j++) for (int i = 1; i < n; i++)"
    return function(f"{loops}{inner} if ({test}) a[i][j] += a[i - 1][j + 1];")


def doubling_macros(count: int) -> str:
    macros = "".join(f"#define M{k + 1} M{k} M{k}\n" for k in range(count))
    return "#define M0 n++;\n" + macros + function(f"M{count}")


def doubling_calls(count: int) -> str:
    link = "static double g{}(double x) {{ return g{}(x) + g{}(x + 1); }}\n"
    chain = "".join(link.format(k + 1, k, k) for k in range(count))
    first = "static double g0(double x) { return x * x; }\n"
    return first + chain + long_body(1, lambda _: f"a[i][j] = g{count}(b[i][j]);")


def many_nests(count: int) -> str:
    return "".join(function(nest(k), f"f{k}") for k in range(count))


def nests_in_a_function(count: int) -> str:
    """The counters belong to the function, and a call keeps the nests apart."""
    nests = (nest(k).replace("int ", "") + " pause();" for k in range(count))
    return "void pause(void);\n" + function("int i, j, k;\n" + "\n".join(nests))


def steered_nests(count: int) -> str:
    return "".join(function(f"#pragma motzkin off\n{nest(k)}", f"f{k}") for k in range(count))


def one_line(count: int) -> str:
    return many_nests(count).replace("\n", " ")


def refused_nests(count: int) -> str:
    loop = "for (int i = 0; i < n; i++) report(a[i][0]);"
    return "void report(double);\n" + "".join(function(loop, f"f{k}") for k in range(count))


def macro_nests(count: int) -> str:
    """Each nest has a macro, a type and a global array of its own."""
    unit = (
        "#ifndef N@\n#define N@ 512\n#endif\ntypedef double real@;\nreal@ g@[N@][N@];\n"
        "void f@(void) { for (int j = 0; j < N@; j++) for (int i = 0; i < N@; i++) g@[i][j] *= 2; }\n"
    )
    return "".join(unit.replace("@", str(k)) for k in range(count))


def table(count: int) -> str:
    return (
        "const int table[] = {" + "".join(f"{k},\n" for k in range(count)) + "};\n" + many_nests(1)
    )


def llvm_nests(count: int) -> str:
    """Each function scales a matrix by columns."""
    unit = """define void @f#(i64 %n, ptr %a) {
entry:
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %column, label %done
column:
  %j = phi i64 [ 0, %entry ], [ %j1, %next ]
  br label %row
row:
  %i = phi i64 [ 0, %column ], [ %i1, %row ]
  %start = mul nsw i64 %i, %n
  %at = add nsw i64 %start, %j
  %p = getelementptr inbounds double, ptr %a, i64 %at
  %old = load double, ptr %p, align 8
  %new = fmul double %old, 2.0
  store double %new, ptr %p, align 8
  %i1 = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %i1, %n
  br i1 %more, label %row, label %next
next:
  %j1 = add nuw nsw i64 %j, 1
  %again = icmp slt i64 %j1, %n
  br i1 %again, label %column, label %done
done:
  ret void
}
"""
    target = 'target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"\ntarget triple = "x86_64-unknown-linux-gnu"\n'
    return target + "".join(unit.replace("#", str(k)) for k in range(count))


CONTRIVED: dict[str, Callable[[], str]] = {
    "100-functions": lambda: many_functions(100),
    "1000-functions": lambda: many_functions(1000),
    "200-nests-in-a-function": lambda: function("\n".join(map(nest, range(200)))),
    "200-rows": lambda: long_body(200, lambda k: f"a[200 * i + {k}][j] = b[i][j + {k}] * {k};"),
    "200-scalars": lambda: long_body(200, chained),
    "200-tangled": lambda: long_body(200, tangled),
    "5000-statements": lambda: long_body(5000, tangled),
    "8-deep": lambda: deep(8),
    "60-deep": lambda: deep(60),
    "5000-deep": lambda: deep(5000),
    "long-sum": lambda: long_body(1, lambda _: "a[i][j] = " + " + ".join(["b[i][j]"] * 380) + ";"),
    "long-chain": lambda: long_body(
        1, lambda _: "double s = 0;" + "s = s * 3 + b[i][j];" * 200 + "a[i][j] = s;"
    ),
    "else-ifs": lambda: long_body(
        120, lambda k: f"{'else' * (k > 0)} if (i == {k}) a[i][j] = {k};"
    ),
    "12-moduli": lambda: guarded(12),
    "6-moduli": lambda: guarded(6),
    "4-skewed": lambda: skewed(4),
    "40-skewed": lambda: skewed(40),
    "hard-within-hard": lambda: hard_within_hard(12),
    "doubling-macros": lambda: doubling_macros(40),
    "doubling-calls": lambda: doubling_calls(40),
    "dense-tokens": lambda: function("a[n][m]++;" * 115_000),
    "dense-loops": lambda: function("for(;;);" * 170_000),
    "too-many-tokens": lambda: function("n++;" * 1_000_000),
}
