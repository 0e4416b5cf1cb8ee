//! Pure values as terms over registers.
//!
//! Invariants: equal terms have one number; a sum is flat, with its parts in order; a pointer is a
//! base plus a sum of bytes. All arithmetic wraps round, whatever the instruction promised, so a
//! term has a value wherever its registers have one, unless it divides.

use hashbrown::HashMap;
use index_vec::{IndexVec, define_index_type};
use motzkin_ir::{Binary, Expr, ExprKind, Scalar, VarId};

use crate::flow::Position;

define_index_type! {
    /// A term of one function.
    pub(super) struct Term = u32;
}

/// How an operation reads the bits of its operands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Sign {
    Signed,
    Unsigned,
}

/// What a register may hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    /// Something loaded, or computed from that.
    Data,
    /// A counter, a size or the base of an array. What is computed from these is written out at
    /// each use, where the model can see it.
    Index,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Node {
    /// An integer's bits, or those of an `f64`.
    Constant(u64),
    Register(VarId),
    /// Parts with their factors, and a constant.
    Sum(Vec<(Term, u64)>, u64),
    /// A pointer that is no `Offset`, and a number of bytes.
    Offset(Term, Term),
    Apply(Binary, Sign, Term, Term),
    /// To another integer type or a pointer.
    Convert(Sign, Term),
    Less(Sign, Term, Term),
    Equal(Term, Term),
    /// Whether the exact result of an operation on 64 bits does not fit them.
    Overflows(Binary, Sign, Term, Term),
    Not(Term),
    Choice(Term, Term, Term),
}

pub(super) struct Entry {
    pub node: Node,
    /// An integer's type is the unsigned one of its size.
    pub ty: Scalar,
    /// The nodes in its tree.
    pub size: u32,
    /// Where the last of its registers is defined.
    pub birth: Position,
    /// Where the last of those that hold [data](Content::Data) is.
    pub data_birth: Position,
    /// Whether it has a division, and so may have no value.
    pub divides: bool,
}

#[derive(Default)]
pub(super) struct Terms {
    entries: IndexVec<Term, Entry>,
    numbers: HashMap<(Node, Scalar), Term>,
}

impl std::ops::Index<Term> for Terms {
    type Output = Entry;

    fn index(&self, term: Term) -> &Entry {
        &self.entries[term]
    }
}

impl Sign {
    /// The integer type of this sign with the size of `ty`; any other type itself.
    pub fn of(self, ty: Scalar) -> Scalar {
        let types = match self {
            _ if !ty.is_integer() => return ty,
            Self::Signed => [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64],
            Self::Unsigned => [Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64],
        };
        types[ty.bytes().ilog2() as usize]
    }

    /// The number that some bits of a type stand for.
    pub fn value(self, bits: u64, ty: Scalar) -> i128 {
        self.of(ty).wrap(bits.into())
    }
}

impl Node {
    pub fn operands(&self) -> Vec<Term> {
        match *self {
            Self::Constant(_) | Self::Register(_) => Vec::new(),
            Self::Sum(ref parts, _) => parts.iter().map(|part| part.0).collect(),
            Self::Convert(_, a) | Self::Not(a) => vec![a],
            Self::Offset(a, b)
            | Self::Apply(_, _, a, b)
            | Self::Less(_, a, b)
            | Self::Equal(a, b)
            | Self::Overflows(_, _, a, b) => vec![a, b],
            Self::Choice(a, b, c) => vec![a, b, c],
        }
    }
}

impl Terms {
    pub fn register(&mut self, var: VarId, ty: Scalar, birth: Position, content: Content) -> Term {
        let (node, ty) = (Node::Register(var), Sign::Unsigned.of(ty));
        let data_birth = if content == Content::Data { birth } else { 0 };
        self.entries.push(Entry { node, ty, size: 1, birth, data_birth, divides: false })
    }

    pub fn constant(&mut self, bits: u64, ty: Scalar) -> Term {
        let bits = match ty {
            Scalar::Bool => bits & 1,
            _ if ty.is_float() => bits,
            _ => ty.wrap(bits.into()) as u64,
        };
        self.intern(Node::Constant(bits), ty)
    }

    pub fn truth(&mut self, value: bool) -> Term {
        self.constant(value.into(), Scalar::Bool)
    }

    pub fn as_constant(&self, term: Term) -> Option<u64> {
        if let Node::Constant(bits) = self[term].node { Some(bits) } else { None }
    }

    pub fn as_register(&self, term: Term) -> Option<VarId> {
        if let Node::Register(var) = self[term].node { Some(var) } else { None }
    }

    /// An integer as parts with their factors, and a constant.
    pub fn parts(&self, term: Term) -> (Vec<(Term, u64)>, u64) {
        match &self[term].node {
            Node::Constant(bits) => (Vec::new(), *bits),
            Node::Sum(parts, constant) => (parts.clone(), *constant),
            _ => (vec![(term, 1)], 0),
        }
    }

    /// `Σ factor · term + constant`.
    pub fn sum(&mut self, ty: Scalar, terms: &[(Term, u64)], mut constant: u64) -> Term {
        let mut parts: Vec<(Term, u64)> = Vec::new();
        for &(term, factor) in terms {
            let (more, own) = self.parts(term);
            constant = constant.wrapping_add(own.wrapping_mul(factor));
            for (part, own) in more {
                match parts.binary_search_by_key(&part, |known| known.0) {
                    Ok(at) => parts[at].1 = parts[at].1.wrapping_add(own.wrapping_mul(factor)),
                    Err(at) => parts.insert(at, (part, own.wrapping_mul(factor))),
                }
            }
        }
        let wrap = |bits: u64| ty.wrap(bits.into()) as u64;
        parts.iter_mut().for_each(|part| part.1 = wrap(part.1));
        parts.retain(|part| part.1 != 0);
        match (&parts[..], wrap(constant)) {
            ([], constant) => self.constant(constant, ty),
            (&[(only, 1)], 0) => only,
            (_, constant) => self.intern(Node::Sum(parts, constant), ty),
        }
    }

    /// A pointer as a base and a number of bytes.
    pub fn base_and_offset(&mut self, pointer: Term) -> (Term, Term) {
        match self[pointer].node {
            Node::Offset(base, bytes) => (base, bytes),
            _ => (pointer, self.constant(0, Scalar::U64)),
        }
    }

    /// An integer or pointer plus `factor · step`.
    pub fn advance(&mut self, term: Term, step: Term, factor: u64) -> Term {
        if self[term].ty != Scalar::Pointer {
            return self.sum(self[term].ty, &[(term, 1), (step, factor)], 0);
        }
        let (base, bytes) = self.base_and_offset(term);
        let bytes = self.sum(Scalar::U64, &[(bytes, 1), (step, factor)], 0);
        if self.as_constant(bytes) == Some(0) {
            base
        } else {
            self.intern(Node::Offset(base, bytes), Scalar::Pointer)
        }
    }

    /// `a − b`, of integers, or of pointers with one base.
    pub fn difference(&mut self, a: Term, b: Term) -> Option<Term> {
        if self[a].ty == Scalar::Pointer {
            let ((base, a), (other, b)) = (self.base_and_offset(a), self.base_and_offset(b));
            return (base == other).then(|| self.advance(a, b, u64::MAX));
        }
        self[a].ty.is_integer().then(|| self.advance(a, b, u64::MAX))
    }

    /// An operation on two integers or, if it is one on bits, on truth values.
    pub fn apply(&mut self, op: Binary, sign: Sign, a: Term, b: Term) -> Term {
        let (ty, constants) = (self[a].ty, (self.as_constant(a), self.as_constant(b)));
        match (op, constants) {
            (Binary::BitAnd, _) if ty == Scalar::Bool => self.and(a, b),
            (Binary::BitOr, _) if ty == Scalar::Bool => self.or(a, b),
            (_, _) if ty == Scalar::Bool => {
                let opposite = self.not(a);
                self.choice(b, opposite, a)
            }
            (Binary::Add, _) => self.advance(a, b, 1),
            (Binary::Sub, _) => self.advance(a, b, u64::MAX),
            (Binary::Mul, (_, Some(factor))) => self.sum(ty, &[(a, factor)], 0),
            (Binary::Mul, (Some(factor), _)) => self.sum(ty, &[(b, factor)], 0),
            (Binary::Mul, _) => {
                self.intern(Node::Apply(op, Sign::Unsigned, a.min(b), a.max(b)), ty)
            }
            (Binary::Shl, (_, Some(count @ 0..64))) => self.sum(ty, &[(a, 1 << count)], 0),
            (_, (None, Some(constant))) if let Some(term) = self.idiom(op, sign, a, constant) => {
                term
            }
            (_, (Some(x), Some(y))) => {
                let [x, y] =
                    [x, y].map(|it| Expr::new(ExprKind::Int(sign.value(it, ty)), sign.of(ty)));
                match x.binary(op, y).fold() {
                    Some(value) => self.constant(value as u64, ty),
                    None => self.intern(Node::Apply(op, sign, a, b), ty),
                }
            }
            _ => self.intern(Node::Apply(op, sign, a, b), ty),
        }
    }

    pub fn convert(&mut self, sign: Sign, a: Term, to: Scalar) -> Term {
        let from = self[a].ty;
        let sign =
            if from.bytes() < to.bytes() || from == Scalar::Bool { sign } else { Sign::Unsigned };
        match self[a].node {
            _ if from == to => a,
            _ if from == Scalar::Bool => {
                let one = self.constant(if sign == Sign::Signed { u64::MAX } else { 1 }, to);
                let zero = self.constant(0, to);
                self.choice(a, one, zero)
            }
            Node::Constant(bits) => self.constant(sign.value(bits, from) as u64, to),
            Node::Convert(_, inner) if self[inner].ty == to && to.bytes() < from.bytes() => inner,
            // A constant that is right only in the low bits goes back to being small.
            Node::Sum(ref parts, constant) if to.bytes() < from.bytes() => {
                let mut parts = parts.clone();
                parts.iter_mut().for_each(|part| part.0 = self.convert(sign, part.0, to));
                self.sum(to, &parts, constant)
            }
            Node::Offset(base, bytes) if to == Scalar::U64 => {
                let base = self.convert(sign, base, to);
                self.advance(base, bytes, 1)
            }
            _ => self
                .in_each_arm(a, |terms, arm| terms.convert(sign, arm, to))
                .unwrap_or_else(|| self.intern(Node::Convert(sign, a), to)),
        }
    }

    pub fn less(&mut self, sign: Sign, a: Term, b: Term) -> Term {
        let ty = self[a].ty;
        let simpler = match (self.as_constant(a), self.as_constant(b)) {
            _ if a == b => Some(self.truth(false)),
            (Some(x), Some(y)) => Some(self.truth(sign.value(x, ty) < sign.value(y, ty))),
            (Some(_), None) => self.in_each_arm(b, |terms, arm| terms.less(sign, a, arm)),
            (None, Some(_)) => self.in_each_arm(a, |terms, arm| terms.less(sign, arm, b)),
            (None, None) => None,
        };
        simpler.unwrap_or_else(|| self.intern(Node::Less(sign, a, b), Scalar::Bool))
    }

    pub fn equal(&mut self, a: Term, b: Term) -> Term {
        if self[a].ty == Scalar::Bool {
            let differ = self.apply(Binary::BitXor, Sign::Unsigned, a, b);
            return self.not(differ);
        }
        if let Some(distance) = self.difference(a, b).and_then(|it| self.as_constant(it)) {
            return self.truth(distance == 0);
        }
        // A constant stands on the right.
        let mut pair = [a, b];
        pair.sort_by_key(|it| (self.as_constant(*it).is_some(), *it));
        let [a, b] = pair;
        self.as_constant(b)
            .and_then(|_| self.in_each_arm(a, |terms, arm| terms.equal(arm, b)))
            .unwrap_or_else(|| self.intern(Node::Equal(a, b), Scalar::Bool))
    }

    pub fn overflows(&mut self, op: Binary, sign: Sign, a: Term, b: Term) -> Term {
        self.intern(Node::Overflows(op, sign, a, b), Scalar::Bool)
    }

    pub fn not(&mut self, a: Term) -> Term {
        match self[a].node {
            Node::Constant(bits) => self.truth(bits == 0),
            Node::Not(opposite) => opposite,
            _ => self.intern(Node::Not(a), Scalar::Bool),
        }
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        let no = self.truth(false);
        self.choice(a, b, no)
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        let yes = self.truth(true);
        self.choice(a, yes, b)
    }

    pub fn choice(&mut self, condition: Term, a: Term, b: Term) -> Term {
        let ty = self[a].ty;
        match (&self[condition].node, self.as_constant(a), self.as_constant(b)) {
            (Node::Constant(0), ..) => b,
            (Node::Constant(_), ..) => a,
            _ if a == b => a,
            (&Node::Not(opposite), ..) => self.choice(opposite, b, a),
            (_, Some(1), Some(0)) if ty == Scalar::Bool => condition,
            (_, Some(0), Some(1)) if ty == Scalar::Bool => self.not(condition),
            _ => {
                if ty == Scalar::Pointer
                    && let ((base, x), (other, y)) =
                        (self.base_and_offset(a), self.base_and_offset(b))
                    && base == other
                {
                    let bytes = self.choice(condition, x, y);
                    return self.advance(base, bytes, 1);
                }
                self.intern(Node::Choice(condition, a, b), ty)
            }
        }
    }

    /// The term with the same operation on other operands.
    pub fn rebuild(&mut self, term: Term, operands: &[Term]) -> Term {
        let ty = self[term].ty;
        match (self[term].node.clone(), operands) {
            (node, _) if node.operands() == operands => term,
            (Node::Sum(parts, constant), _) => {
                let parts: Vec<_> =
                    operands.iter().zip(parts).map(|(new, old)| (*new, old.1)).collect();
                self.sum(ty, &parts, constant)
            }
            (Node::Offset(..), &[base, bytes]) => self.advance(base, bytes, 1),
            (Node::Apply(op, sign, ..), &[a, b]) => self.apply(op, sign, a, b),
            (Node::Convert(sign, _), &[a]) => self.convert(sign, a, ty),
            (Node::Less(sign, ..), &[a, b]) => self.less(sign, a, b),
            (Node::Equal(..), &[a, b]) => self.equal(a, b),
            (Node::Overflows(op, sign, ..), &[a, b]) => self.overflows(op, sign, a, b),
            (Node::Not(_), &[a]) => self.not(a),
            (Node::Choice(..), &[condition, a, b]) => self.choice(condition, a, b),
            _ => unreachable!("each node has its number of operands"),
        }
    }

    /// The term with the second of each pair in place of the first, all at once.
    pub fn substitute(&mut self, term: Term, pairs: &[(Term, Term)]) -> Term {
        if let Some(pair) = pairs.iter().find(|pair| pair.0 == term) {
            return pair.1;
        }
        let operands = self[term].node.operands();
        let operands: Vec<_> = operands.into_iter().map(|it| self.substitute(it, pairs)).collect();
        self.rebuild(term, &operands)
    }

    /// The registers in a term that are defined at `since` or later, each once.
    pub fn registers_since(&self, term: Term, since: Position) -> Vec<Term> {
        let (mut pending, mut found) = (vec![term], Vec::new());
        while let Some(term) = pending.pop() {
            if self[term].birth >= since && !found.contains(&term) {
                found.extend(self.as_register(term).map(|_| term));
                pending.extend(self[term].node.operands());
            }
        }
        found
    }

    /// An operation moved into the arms of a choice, if one of them is a constant.
    fn in_each_arm(
        &mut self,
        term: Term,
        operation: impl Fn(&mut Self, Term) -> Term,
    ) -> Option<Term> {
        let Node::Choice(condition, a, b) = self[term].node else { return None };
        self.as_constant(a).or(self.as_constant(b))?;
        let (a, b) = (operation(self, a), operation(self, b));
        Some(self.choice(condition, a, b))
    }

    fn intern(&mut self, node: Node, ty: Scalar) -> Term {
        let entries = &mut self.entries;
        *self.numbers.entry((node, ty)).or_insert_with_key(|(node, _)| {
            let divides = matches!(node, Node::Apply(Binary::Div | Binary::Rem, ..));
            let mut entry =
                Entry { node: node.clone(), ty, size: 1, birth: 0, data_birth: 0, divides };
            for operand in node.operands().into_iter().map(|operand| &entries[operand]) {
                entry.size = entry.size.saturating_add(operand.size);
                entry.birth = entry.birth.max(operand.birth);
                entry.data_birth = entry.data_birth.max(operand.data_birth);
                entry.divides |= operand.divides;
            }
            entries.push(entry)
        })
    }
}
