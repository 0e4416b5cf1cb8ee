//! Arithmetic, comparisons and conversions.

use motzkin_ir::{Binary, Compare, Expr, ExprKind, Scalar, Stmt, Unary};

use super::{
    Manner,
    control::Piece,
    lifter::{Lifter, hint, opaque},
    term::{Sign, Term},
};
use crate::text::{Class, InstructionId, LocalId, Operation, Typed};

impl Lifter<'_> {
    /// Any instruction but a phi or a branch.
    pub(super) fn instruction(&mut self, id: InstructionId, out: &mut Vec<Piece>) {
        let (operations, result) = (self.operations, self.body.instructions[id].result);
        let is_understood = match (&operations[id], result) {
            _ if self.is_mere_hint(id, out) => Some(()),
            (Some(Operation::Plain { name, flags, operands, to }), Some(result)) => {
                self.plain_operation(result, name, flags, operands, *to, out)
            }
            (Some(Operation::Extract(pair, field)), Some(result)) => {
                let term = self.pairs.get(pair).and_then(|pair| pair.get(*field)).copied();
                term.map(|term| self.define(result, term, out))
            }
            (Some(Operation::Pair(pair)), Some(result)) => {
                self.pairs.get(pair).copied().map(|pair| _ = self.pairs.insert(result, pair))
            }
            (Some(Operation::Call(call)), _) => self.call(id, call, out),
            (Some(operation), _) => self.access(id, operation, out),
            (None, _) => None,
        };
        if is_understood.is_none() {
            out.push(Piece::Plain(self.not_understood(id)));
        }
    }

    pub(super) fn not_understood(&self, id: InstructionId) -> Stmt {
        let (text, instruction) = (self.decoder.text, &self.body.instructions[id]);
        let opcode = instruction.opcode.shown(text);
        let after = &text[instruction.opcode.end as usize..instruction.text.end as usize];
        let what = match instruction.class {
            Class::Call | Class::Invoke if instruction.callee.of(text).is_empty() => {
                "an indirect call or assembly code".into()
            }
            Class::Call | Class::Invoke => {
                format!("a call to `{}`", hint(&instruction.callee.shown(text)))
            }
            Class::Stop => "the end of the program".into(),
            _ if after.trim_ascii_start().starts_with(b"volatile") => "a volatile access".into(),
            _ if after.trim_ascii_start().starts_with(b"atomic")
                || matches!(&*opcode, "atomicrmw" | "cmpxchg" | "fence") =>
            {
                "an atomic operation".into()
            }
            _ if opcode == "switch" => "a large `switch`".into(),
            _ if memchr::memmem::find(after, b" <").is_some() && !after.contains(&b'{') => {
                "an operation on vectors".into()
            }
            _ => format!("an unusual `{opcode}`"),
        };
        opaque(what, instruction.text.span())
    }

    /// Notes the fast-math flags of the present instruction.
    pub(super) fn note_manner(&mut self, flags: &[&str], is_fused: bool) {
        if is_fused || !flags.is_empty() {
            let flags = flags.iter().map(|flag| format!(" {flag}")).collect();
            self.lifted.manners.insert(self.span.start, Manner { flags, is_fused });
        }
    }

    fn plain_operation(
        &mut self,
        result: LocalId,
        name: &str,
        flags: &[&str],
        operands: &[Typed],
        to: Scalar,
        out: &mut Vec<Piece>,
    ) -> Option<()> {
        let terms: Vec<Term> = operands.iter().map(|it| self.raw(*it)).collect();
        let from = operands[0].ty;
        let term = match (name, &terms[..]) {
            ("freeze", &[a]) => a,
            ("select", &[condition, a, b])
                if from == Scalar::Bool && operands[1].ty == operands[2].ty =>
            {
                if !self.is_data(condition)
                    && let Some(product) = self.terms.by_parity(condition, a, b)
                {
                    product
                } else {
                    self.terms.choice(condition, a, b)
                }
            }
            _ if from.is_float() || to.is_float() => {
                let terms: Vec<Term> = terms.into_iter().map(|it| self.simplify(it)).collect();
                let value = self.floating(name, flags, &terms, to)?;
                self.hold(result, value, out);
                return Some(());
            }
            ("icmp", &[a, b]) => self.comparison(flags.last()?, a, b)?,
            (_, [_]) => self.conversion(name, flags, operands[0], to)?,
            ("and", &[a, b]) if from == Scalar::Bool => self.terms.and(a, b),
            ("or", &[a, b]) if from == Scalar::Bool => self.terms.or(a, b),
            ("xor", &[a, b]) if from == Scalar::Bool => {
                self.terms.apply(Binary::BitXor, Sign::Unsigned, a, b)
            }
            (_, &[a, b]) if from.is_integer() => {
                let (op, sign) = integer_operator(name, flags)?;
                if let Some(value) = self.as_in_c(op, flags, [a, b]) {
                    self.hold(result, value, out);
                } else {
                    let term = self.terms.apply(op, sign, a, b);
                    self.define(result, term, out);
                    self.note_promises(result, op, flags, [operands[0], operands[1]]);
                }
                return Some(());
            }
            _ => return None,
        };
        self.define(result, term, out);
        Some(())
    }

    fn comparison(&mut self, predicate: &str, a: Term, b: Term) -> Option<Term> {
        let ty = self.terms[a].ty;
        let sign = if predicate.starts_with('s') { Sign::Signed } else { Sign::Unsigned };
        let (strict, is_negated) = match (predicate, predicate.get(1..)?) {
            ("eq" | "ne", _) if ty == Scalar::Pointer && self.terms.as_constant(b) == Some(0) => {
                (self.is_null(a), predicate == "ne")
            }
            ("eq" | "ne", _) => (self.terms.equal(a, b), predicate == "ne"),
            _ if ty == Scalar::Bool || (ty == Scalar::Pointer && sign == Sign::Signed) => {
                return None;
            }
            (_, order @ ("lt" | "ge")) => (self.terms.less(sign, a, b), order == "ge"),
            (_, order @ ("gt" | "le")) => (self.terms.less(sign, b, a), order == "le"),
            _ => return None,
        };
        Some(if is_negated { self.terms.not(strict) } else { strict })
    }

    fn conversion(
        &mut self,
        name: &str,
        flags: &[&str],
        operand: Typed,
        to: Scalar,
    ) -> Option<Term> {
        let (a, from) = (self.raw(operand), operand.ty);
        Some(match name {
            "trunc" if to == Scalar::Bool && from.is_integer() => {
                let [zero, one] = [0, 1].map(|bits| self.terms.constant(bits, from));
                let is_bit = flags.contains(&"nuw");
                let bit = if is_bit {
                    a
                } else {
                    self.terms.apply(Binary::BitAnd, Sign::Unsigned, a, one)
                };
                let is_clear = self.terms.equal(bit, zero);
                self.terms.not(is_clear)
            }
            _ if to == Scalar::Bool || (from == Scalar::Bool && to == Scalar::Pointer) => {
                return None;
            }
            "sext" | "zext" => {
                // Of two readings, the one that a parameter of this size has needs no assumption.
                let is_signed = name == "sext" || (flags.contains(&"nneg") && from.bytes() == 4);
                let sign = if is_signed { Sign::Signed } else { Sign::Unsigned };
                if to == Scalar::U64 {
                    self.extended(operand, sign)
                } else {
                    self.terms.convert(sign, a, to)
                }
            }
            "trunc" | "ptrtoint" | "ptrtoaddr" | "inttoptr" | "bitcast" => {
                self.terms.convert(Sign::Unsigned, a, to)
            }
            _ => return None,
        })
    }

    fn floating(
        &mut self,
        name: &str,
        flags: &[&str],
        operands: &[Term],
        to: Scalar,
    ) -> Option<Expr> {
        let values: Vec<Expr> = operands.iter().map(|it| self.plain(*it)).collect();
        let is_float = values[0].ty.scalar.is_float();
        if matches!(name, "fadd" | "fsub" | "fmul" | "fdiv") {
            self.note_manner(flags, false);
        }
        Some(match (name, &values[..]) {
            ("fadd", [a, b]) => a.clone().binary(Binary::Add, b.clone()),
            ("fsub", [a, b]) => a.clone().binary(Binary::Sub, b.clone()),
            ("fmul", [a, b]) => a.clone().binary(Binary::Mul, b.clone()),
            ("fdiv", [a, b]) => a.clone().binary(Binary::Div, b.clone()),
            ("fneg", [a]) if is_float => {
                Expr::new(ExprKind::Unary(Unary::Neg, a.clone().into()), to)
            }
            ("fcmp", [a, b]) => float_comparison(flags.last()?, a, b)?,
            (_, [a])
                if to == Scalar::Pointer
                    || to == Scalar::Bool
                    || a.ty.scalar == Scalar::Pointer =>
            {
                return None;
            }
            ("fpext" | "fptrunc" | "fptoui" | "uitofp", [a]) => a.clone().cast(to),
            ("fptosi", [a]) => a.clone().cast(Sign::Signed.of(to)).cast(to),
            ("sitofp", [a]) if a.ty.scalar.is_integer() => {
                self.express(operands[0], Sign::Signed.of(a.ty.scalar)).cast(to)
            }
            _ => return None,
        })
    }
}

fn integer_operator(name: &str, flags: &[&str]) -> Option<(Binary, Sign)> {
    let op = match name {
        "add" => Binary::Add,
        "or" if flags.contains(&"disjoint") => Binary::Add,
        "sub" => Binary::Sub,
        "mul" => Binary::Mul,
        "udiv" | "sdiv" => Binary::Div,
        "urem" | "srem" => Binary::Rem,
        "and" => Binary::BitAnd,
        "or" => Binary::BitOr,
        "xor" => Binary::BitXor,
        "shl" => Binary::Shl,
        "lshr" | "ashr" => Binary::Shr,
        _ => return None,
    };
    Some((op, if matches!(name, "sdiv" | "srem" | "ashr") { Sign::Signed } else { Sign::Unsigned }))
}

/// A predicate that begins with `u` also holds if an operand is a NaN, and one with `o` does not.
fn float_comparison(predicate: &str, a: &Expr, b: &Expr) -> Option<Expr> {
    let compare = |op| a.clone().compare(op, b.clone());
    let is_number = |it: &Expr| it.clone().compare(Compare::Eq, it.clone());
    let opposite = |ordered| float_comparison(ordered, a, b).map(Expr::negated);
    Some(match predicate {
        "oeq" => compare(Compare::Eq),
        "olt" => compare(Compare::Lt),
        "ole" => compare(Compare::Le),
        "ogt" => compare(Compare::Gt),
        "oge" => compare(Compare::Ge),
        "une" => compare(Compare::Ne),
        "one" => compare(Compare::Lt).or(compare(Compare::Gt)),
        "ord" => is_number(a).binary(Binary::BitAnd, is_number(b)),
        "ueq" => opposite("one")?,
        "ult" => opposite("oge")?,
        "ule" => opposite("ogt")?,
        "ugt" => opposite("ole")?,
        "uge" => opposite("olt")?,
        "uno" => opposite("ord")?,
        _ => return None,
    })
}
