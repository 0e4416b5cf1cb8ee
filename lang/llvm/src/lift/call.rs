//! Calls: of intrinsics, of the maths library, and of functions that can be inlined.

use motzkin_ir::{Binary, Compare, Expr, ExprKind, FunctionId, MathCall, Scalar, StmtKind};

use super::{
    bulk::Transfer,
    control::Piece,
    lifter::Lifter,
    term::{Content, Sign, Term},
};
use crate::text::{Call, InstructionId, LocalId, Operation, Range, Role, Typed};

/// The library's functions of real numbers alone, by the number of their arguments.
const MATH: [&str; 3] = [
    "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor log \
     log10 log1p log2 logb nearbyint rint round sin sinh sqrt tan tanh tgamma trunc",
    "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder",
    "fma",
];

/// Those that take or return an integer.
const MIXED: [&str; 7] = ["ilogb", "ldexp", "llrint", "llround", "lrint", "lround", "scalbn"];

/// How the names of the intrinsics begin that may be left out.
const HINTS: [&str; 5] =
    ["lifetime.", "assume", "experimental.noalias.scope.decl", "prefetch", "donothing"];

/// Outside loops, a `memset` or the like of fewer bytes than this is no loop worth a model.
const MIN_FILLED: u64 = 256;

/// The number of arguments of a library function for `double`.
fn arity(name: &[u8]) -> Option<usize> {
    MATH.iter().position(|names| names.split(' ').any(|it| it.as_bytes() == name)).map(|it| it + 1)
}

pub(super) fn is_math(name: &[u8]) -> bool {
    let is_known =
        |name: &[u8]| arity(name).is_some() || MIXED.iter().any(|it| it.as_bytes() == name);
    is_known(name) || name.strip_suffix(b"f").is_some_and(is_known)
}

impl Lifter<'_> {
    /// Whether an instruction does nothing that the loop program must show but, at most, mark the
    /// life of an object.
    pub(super) fn is_mere_hint(&mut self, id: InstructionId, out: &mut Vec<Piece>) -> bool {
        let (instruction, text) = (&self.body.instructions[id], self.decoder.text);
        let Some(name) = instruction.void_intrinsic(text) else { return false };
        if let Some(mark) = instruction.life_mark(text) {
            self.mark_life(id, mark.starts_with(b"start"), out);
        } else if name == b"assume"
            && let Some(Operation::Call(call)) = &self.operations[id]
            && let [(condition @ Typed { ty: Scalar::Bool, .. }, _)] = call.arguments[..]
        {
            let condition = self.value(condition);
            self.learn(condition);
        }
        HINTS.iter().any(|hint| name.starts_with(hint.as_bytes()))
    }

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
        let is_library = matches!(global.role, Role::Declaration)
            && self.has_builtins
            && !self.reads_errno
            && is_math(name.as_bytes())
            && !module.has_any(text, instruction.text, &[b"nobuiltin", b"strictfp"]);
        let known = if let Some(intrinsic) = name.strip_prefix("llvm.") {
            // The types that it is for follow its name.
            let is_type = |part: &str| {
                part.strip_prefix(['i', 'f', 'p']).is_some_and(|bits| bits.parse::<u32>().is_ok())
            };
            let parts: Vec<&str> = intrinsic.split('.').take_while(|part| !is_type(part)).collect();
            self.intrinsic(&parts, call, result, out)
        } else {
            let stem =
                if call.result? == Scalar::F32 { name.strip_suffix('f') } else { Some(name) };
            stem.filter(|_| is_library).and_then(|stem| self.math(stem, call, result, out))
        };
        known.or_else(|| {
            let result = result.filter(|_| is_library || self.context.is_pure(call.callee))?;
            self.foreign(call, result, out)
        })
    }

    /// A call of a pure function that the loop program does not know.
    fn foreign(&mut self, call: &Call, result: LocalId, out: &mut Vec<Piece>) -> Option<()> {
        // One with no arguments or an address for a result may tell which thread runs it.
        let ty = call.result.filter(|ty| *ty != Scalar::Pointer && !call.arguments.is_empty())?;
        let name = self.decoder.module.globals[call.callee].name.shown(self.decoder.text);
        self.pure_call(name, ty, call, result, out);
        Some(())
    }

    fn pure_call(
        &mut self,
        name: String,
        ty: Scalar,
        call: &Call,
        result: LocalId,
        out: &mut Vec<Piece>,
    ) {
        let arguments = self.arguments(call).into_iter().map(|it| self.plain(it)).collect();
        let value = Expr::new(ExprKind::Math(Box::new(MathCall { name, arguments })), ty);
        self.note_manner(&call.flags, false);
        self.hold(result, value, out);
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
        let has_result = call.result.is_some() && call.result == self.decoder.result(call.callee);
        if !is_match || (result.is_some() && !has_result) {
            return None;
        }
        let terms = self.arguments(call);
        let arguments =
            terms.into_iter().zip(types).map(|(term, ty)| self.express(term, *ty)).collect();
        let result = result.zip(call.result).map(|(local, ty)| {
            let (var, term) = self.register_for(local, ty, Content::Data);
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
        if !takes_only(call, ty) || arity(stem.as_bytes()) != Some(call.arguments.len()) {
            return None;
        }
        let name = format!("{stem}{}", if ty == Scalar::F32 { "f" } else { "" });
        self.pure_call(name, ty, call, result?, out);
        Some(())
    }

    fn arguments(&mut self, call: &Call) -> Vec<Term> {
        call.arguments.iter().map(|it| self.value(it.0)).collect()
    }

    /// `memset`, `memcpy` or `memmove`.
    fn bulk(&mut self, name: &str, call: &Call, out: &mut Vec<Piece>) -> Option<()> {
        let [target, source, (length, _), (is_volatile, _)] = call.arguments[..] else {
            return None;
        };
        let [bytes, is_volatile] = [length, is_volatile].map(|it| self.value(it));
        let is_small = self.loops.is_empty()
            && self.terms.as_constant(bytes).is_some_and(|it| it < MIN_FILLED);
        let from = if name == "memset" { Scalar::U8 } else { Scalar::Pointer };
        let is_usual =
            target.0.ty == Scalar::Pointer && source.0.ty == from && length.ty.is_integer();
        let transfer = Transfer { target, source, bytes, may_overlap: name == "memmove" };
        (is_usual && !is_small && self.terms.as_constant(is_volatile) == Some(0))
            .then(|| self.transfer(transfer, out))
    }

    /// The intrinsic whose name has these parts.
    fn intrinsic(
        &mut self,
        name: &[&str],
        call: &Call,
        result: Option<LocalId>,
        out: &mut Vec<Piece>,
    ) -> Option<()> {
        let first = call.arguments.first()?.0;
        let is_signed = name.first()?.starts_with('s') || name[0] == "fptosi";
        let sign = if is_signed { Sign::Signed } else { Sign::Unsigned };
        match (name, &call.arguments[..]) {
            ([name @ ("memset" | "memcpy" | "memmove")], _) => self.bulk(name, call, out),
            (["fmuladd"], _) if first.ty.is_float() && takes_only(call, first.ty) => {
                let terms: [Term; 3] = self.arguments(call).try_into().ok()?;
                let [a, b, c] = terms.map(|it| self.plain(it));
                let product = Expr { span: self.span, ..a.binary(Binary::Mul, b) };
                self.note_manner(&call.flags, true);
                self.hold(result?, c.binary(Binary::Add, product), out);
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
            ([operation, "with", "overflow"], _)
                if first.ty.is_integer() && takes_only(call, first.ty) =>
            {
                let [a, b] = self.arguments(call).try_into().ok()?;
                let pair = self.terms.checked(operation.get(1..)?, sign, a, b)?;
                self.pairs.insert(result?, pair);
                Some(())
            }
            _ => {
                let terms = self.arguments(call);
                let term = self.terms.intrinsic(name, sign, &terms)?;
                self.define(result?, term, out);
                Some(())
            }
        }
    }
}

fn takes_only(call: &Call, ty: Scalar) -> bool {
    call.arguments.iter().all(|it| it.0.ty == ty)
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
