//! Calls: of intrinsics, of the maths library, and of functions that can be inlined.

use motzkin_ir::{Binary, Compare, Expr, ExprKind, FunctionId, MathCall, Scalar, StmtKind};

use super::{
    control::Piece,
    function::Lifter,
    term::{Sign, Term},
};
use crate::text::{Call, InstructionId, LocalId, Range, Role};

/// The library's functions of real numbers alone, by the number of their arguments.
const MATH: [&str; 3] = [
    "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor log \
     log10 log1p log2 logb nearbyint rint round sin sinh sqrt tan tanh tgamma trunc",
    "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder",
    "fma",
];

/// Outside loops, a `memset` or `memcpy` of fewer bytes than this is no loop worth a model.
const MIN_FILLED: u64 = 256;

/// The number of arguments of a library function for `double`.
fn arity(name: &[u8]) -> Option<usize> {
    MATH.iter().position(|names| names.split(' ').any(|it| it.as_bytes() == name)).map(|it| it + 1)
}

pub(super) fn is_math(name: &[u8]) -> bool {
    arity(name).or_else(|| arity(name.strip_suffix(b"f")?)).is_some()
}

impl Lifter<'_> {
    pub(super) fn call(
        &mut self,
        id: InstructionId,
        call: &Call,
        out: &mut Vec<Piece>,
    ) -> Option<()> {
        let (text, module, instruction) =
            (self.decoder.text, self.decoder.module, &self.body.instructions[id]);
        let (global, result) = (&module.globals[call.callee], instruction.result);
        let before = Range { end: instruction.opcode.start, ..instruction.text };
        if before.of(text).trim_ascii_end().ends_with(b"musttail") {
            return None;
        } else if let Some((function, types)) = self.context.callees.get(&call.callee) {
            return self.inlined(*function, types, call, result, out);
        }
        let name = str::from_utf8(&global.name.of(text)[1..]).ok()?;
        if let Some(intrinsic) = name.strip_prefix("llvm.") {
            // The types that it is for follow its name.
            let is_type = |part: &str| {
                part.len() > 1
                    && part.starts_with(['i', 'f', 'p'])
                    && part[1..].parse::<u32>().is_ok()
            };
            let parts: Vec<&str> = intrinsic.split('.').take_while(|part| !is_type(part)).collect();
            return self.intrinsic(&parts, call, result, out);
        }
        let is_library = matches!(global.role, Role::Declaration)
            && self.has_builtins
            && !self.reads_errno
            && is_math(name.as_bytes())
            && !module.has_any(text, instruction.text, &[b"nobuiltin", b"strictfp"]);
        let stem = if call.result? == Scalar::F32 { name.strip_suffix('f')? } else { name };
        is_library.then(|| self.math(stem, call, result, out))?
    }

    fn inlined(
        &mut self,
        function: FunctionId,
        types: &[Scalar],
        call: &Call,
        result: Option<LocalId>,
        out: &mut Vec<Piece>,
    ) -> Option<()> {
        let is_match = types
            .iter()
            .map(|ty| Sign::Unsigned.of(*ty))
            .eq(call.arguments.iter().map(|it| it.0.ty));
        if !is_match
            || (result.is_some()
                && (call.result.is_none() || call.result != self.decoder.result(call.callee)))
        {
            return None;
        }
        let terms: Vec<Term> = call.arguments.iter().map(|it| self.value(it.0)).collect();
        let arguments =
            terms.into_iter().zip(types).map(|(term, ty)| self.express(term, *ty)).collect();
        let result = result.zip(call.result).map(|(local, ty)| {
            let (var, term) = self.register_for(local, ty, true);
            self.values[local] = Some(term);
            var
        });
        out.push(Piece::Barrier(self.stmt(StmtKind::Call { result, function, arguments })));
        Some(())
    }

    fn math(
        &mut self,
        stem: &str,
        call: &Call,
        result: Option<LocalId>,
        out: &mut Vec<Piece>,
    ) -> Option<()> {
        let ty = call.result.filter(|ty| ty.is_float())?;
        let arguments =
            self.arguments(call, ty).filter(|it| arity(stem.as_bytes()) == Some(it.len()))?;
        let arguments = arguments.into_iter().map(|it| self.plain(it)).collect();
        let name = format!("{stem}{}", if ty == Scalar::F32 { "f" } else { "" });
        self.note_manner(&call.flags, false);
        self.hold(
            result?,
            Expr::new(ExprKind::Math(Box::new(MathCall { name, arguments })), ty),
            out,
        );
        Some(())
    }

    /// The arguments, if all have the given type.
    fn arguments(&mut self, call: &Call, ty: Scalar) -> Option<Vec<Term>> {
        call.arguments.iter().map(|it| (it.0.ty == ty).then(|| self.value(it.0))).collect()
    }

    fn intrinsic(
        &mut self,
        name: &[&str],
        call: &Call,
        result: Option<LocalId>,
        out: &mut Vec<Piece>,
    ) -> Option<()> {
        let first = call.arguments.first()?.0;
        let sign = if name.first()?.starts_with('s') || name[0] == "fptosi" {
            Sign::Signed
        } else {
            Sign::Unsigned
        };
        match (name, &call.arguments[..]) {
            (["memset" | "memcpy"], &[target, source, (length, _), (is_volatile, _)]) => {
                let [bytes, is_volatile] = [length, is_volatile].map(|it| self.value(it));
                let is_small = self.loops.is_empty()
                    && self.terms.as_constant(bytes).is_some_and(|it| it < MIN_FILLED);
                let from = if name[0] == "memset" { Scalar::U8 } else { Scalar::Pointer };
                let is_usual =
                    first.ty == Scalar::Pointer && source.0.ty == from && length.ty.is_integer();
                (is_usual && !is_small && self.terms.as_constant(is_volatile) == Some(0))
                    .then(|| self.fill(target, source, length, out))?
            }
            (["fmuladd"], _) if first.ty.is_float() => {
                let [a, b, c] = <[Term; 3]>::try_from(self.arguments(call, first.ty)?)
                    .ok()?
                    .map(|it| self.plain(it));
                self.note_manner(&call.flags, true);
                self.hold(
                    result?,
                    c.binary(Binary::Add, Expr { span: self.span, ..a.binary(Binary::Mul, b) }),
                    out,
                );
                Some(())
            }
            (["fptosi" | "fptoui", "sat"], [_]) if first.ty.is_float() => {
                let (value, ty) = (self.value(first), call.result.filter(|ty| ty.is_integer())?);
                self.hold(result?, saturated(self.plain(value), sign.of(ty))?.cast(ty), out);
                Some(())
            }
            (["minnum"], _) => self.math("fmin", call, result, out),
            (["maxnum"], _) => self.math("fmax", call, result, out),
            ([stem], _) if first.ty.is_float() => self.math(stem, call, result, out),
            ([operation, "with", "overflow"], _) if first.ty.is_integer() => {
                let [a, b] = self.arguments(call, first.ty)?.try_into().ok()?;
                let pair = self.checked(operation.get(1..)?, sign, a, b)?;
                self.pairs.insert(result?, pair);
                Some(())
            }
            _ => {
                let a = self.value(first);
                let b = call.arguments.get(1).map(|it| self.value(it.0))?;
                let term = self.integer_intrinsic(name, sign, a, b)?;
                self.define(result?, term, out);
                Some(())
            }
        }
    }

    fn integer_intrinsic(&mut self, name: &[&str], sign: Sign, a: Term, b: Term) -> Option<Term> {
        let (ty, terms) = (self.terms[a].ty, &mut self.terms);
        Some(match name {
            ["expect"] => a,
            _ if !ty.is_integer() => return None,
            ["abs"] => {
                let negated = terms.sum(ty, &[(a, u64::MAX)], 0);
                terms.apply(Binary::Max, Sign::Signed, a, negated)
            }
            _ if terms[b].ty != ty => return None,
            ["smin" | "umin"] => terms.apply(Binary::Min, sign, a, b),
            ["smax" | "umax"] => terms.apply(Binary::Max, sign, a, b),
            ["usub", "sat"] => {
                let greater = terms.apply(Binary::Max, sign, a, b);
                terms.advance(greater, b, u64::MAX)
            }
            ["uadd", "sat"] => {
                let room = terms.sum(ty, &[(b, u64::MAX)], u64::MAX);
                let fitting = terms.apply(Binary::Min, sign, a, room);
                terms.advance(fitting, b, 1)
            }
            _ => return None,
        })
    }

    /// The wrapped result of an operation, and whether it differs from the exact one.
    fn checked(&mut self, operation: &str, sign: Sign, a: Term, b: Term) -> Option<[Term; 2]> {
        let op = [("add", Binary::Add), ("sub", Binary::Sub), ("mul", Binary::Mul)]
            .iter()
            .find(|it| it.0 == operation)?
            .1;
        let terms = &mut self.terms;
        let wrapped = terms.apply(op, sign, a, b);
        let overflows = match (op, sign) {
            (Binary::Add, Sign::Unsigned) => terms.less(sign, wrapped, a),
            (Binary::Sub, Sign::Unsigned) => terms.less(sign, a, b),
            _ if terms[a].ty == Scalar::U64 => terms.overflows(op, sign, a, b),
            _ => {
                let [a, b, wide] = [a, b, wrapped].map(|it| terms.convert(sign, it, Scalar::U64));
                let exact = terms.apply(op, sign, a, b);
                let fits = terms.equal(exact, wide);
                terms.not(fits)
            }
        };
        Some([wrapped, overflows])
    }
}

/// The integer of type `ty` that is nearest to `value` rounded toward zero; zero for a NaN.
fn saturated(value: Expr, ty: Scalar) -> Option<Expr> {
    let (low, high) = ty.range()?;
    let number = |it: i128| Expr::new(ExprKind::Int(it), ty);
    // Both bounds are zero or powers of two, so they are exact.
    let compare = |op, bound: i128| {
        value.clone().compare(op, Expr::new(ExprKind::Float((bound as f64).to_bits()), value.ty))
    };
    let below =
        if low == 0 { number(0) } else { compare(Compare::Le, low).select(number(low), number(0)) };
    let within = compare(Compare::Gt, low).select(value.clone().cast(ty), below);
    Some(compare(Compare::Ge, high + 1).select(number(high), within))
}
