//! Vector expressions, in GNU C's vector extensions.
//!
//! A vector of truth values is a mask: signed lanes that are 0 or -1. Its lanes have whatever
//! width its user needs, and are converted only where the comparison that made it had another.

use motzkin_ir::{Binary, Compare, Expr, ExprKind, Lanes, Scalar, Type, Unary};

use super::{
    code::Code,
    expression::operator,
    intrinsics::{mask_type, unsigned, x86_extreme},
    printer::Printer,
};

impl Printer<'_> {
    #[inline(never)]
    pub fn vector(&mut self, expr: &Expr) -> Code {
        let ty = expr.ty;
        if ty.scalar == Scalar::Bool {
            return self.mask(expr, self.natural_bytes(expr));
        }
        match &expr.kind {
            ExprKind::Int(_) | ExprKind::Float(_) => {
                let value = self.bare(&Expr::new(expr.kind.clone(), ty.scalar));
                Code::call(&self.prelude.splat(ty), [value])
            }
            &ExprKind::Var(id) => self.variable(id),
            ExprKind::Load(address) => self.memory(address, ty),
            ExprKind::Unary(Unary::Not, a) => self.vector(a).prefixed("~"),
            ExprKind::Unary(Unary::Neg, a) => {
                let negated = self.wrapping(a).prefixed("-");
                self.reinterpret(negated, Type { scalar: unsigned(ty.scalar), ..ty }, ty)
            }
            ExprKind::Binary(op, a, b) => self.lanewise(*op, a, b),
            ExprKind::Select(condition, a, b) if !condition.ty.is_vector() => {
                self.choice(condition, a, b)
            }
            ExprKind::Select(condition, a, b)
                if x86_extreme(ty).is_some()
                    && let Some(op) = extreme_chosen(condition, a, b) =>
            {
                self.lanewise(op, a, b)
            }
            ExprKind::Cast(a) => self.vector_cast(a, ty),
            ExprKind::Gather(lanes) => {
                let lanes = Code::list(lanes.iter().map(|lane| self.bare(lane)));
                Code::atom(format!("(({}){{{lanes}}})", self.prelude.value_type(ty)))
            }
            ExprKind::Shuffle(a, b, positions) => {
                shuffle(self.vector(a), self.vector(b), positions)
            }
            _ => self.vector_call(expr),
        }
    }

    #[inline(never)]
    fn vector_call(&mut self, expr: &Expr) -> Code {
        let ty = expr.ty;
        let (name, arguments) = match &expr.kind {
            ExprKind::Splat(a) => (self.prelude.splat(ty), vec![self.bare(a)]),
            ExprKind::LoadLanes(address, lanes) => {
                (self.prelude.load_lanes(ty), self.lanes_at(address, lanes, ty).into())
            }
            ExprKind::Select(condition, a, b) => {
                let mask = self.mask(condition, ty.scalar.bytes());
                let (select, arguments) =
                    (self.prelude.select(ty), vec![mask, self.vector(a), self.vector(b)]);
                let has_load = [a, b].iter().any(|it| matches!(it.kind, ExprKind::Load(_)));
                if has_load
                    && ty.scalar.bytes() >= 4
                    && matches!(ty.scalar.bytes() * ty.lanes, 16 | 32)
                {
                    (self.prelude.blended(ty), vec![Code::call(&select, arguments)])
                } else {
                    (select, arguments)
                }
            }
            ExprKind::Math(call) => {
                let types: Vec<_> = call.arguments.iter().map(|argument| argument.ty).collect();
                let arguments = call.arguments.iter().map(|argument| self.expr(argument)).collect();
                (self.prelude.math(&call.name, ty, &types), arguments)
            }
            _ => {
                self.flag("a vector of pointers or of overflow tests");
                Default::default()
            }
        };
        Code::call(&name, arguments)
    }

    /// The first arguments of a masked load or store.
    pub fn lanes_at(&mut self, address: &Expr, lanes: &Lanes, ty: Type) -> [Code; 3] {
        let element = self.prelude.memory_type(ty.scalar.into());
        [
            self.pointer(address, &element, ty.scalar.bytes()),
            self.bare(&lanes.first),
            self.bare(&lanes.end),
        ]
    }

    fn reinterpret(&mut self, code: Code, from: Type, to: Type) -> Code {
        if from == to { code } else { code.cast(&self.prelude.value_type(to)) }
    }

    /// A vector with unsigned lanes in place of signed ones, whose spare lanes may then overflow.
    fn wrapping(&mut self, expr: &Expr) -> Code {
        let ty = Type { scalar: unsigned(expr.ty.scalar), ..expr.ty };
        match &expr.kind {
            ExprKind::Binary(op, a, b) if may_overflow(*op) => self.wrapping_binary(*op, a, b),
            _ => {
                let code = self.vector(expr);
                self.reinterpret(code, expr.ty, ty)
            }
        }
    }

    fn wrapping_binary(&mut self, op: Binary, a: &Expr, b: &Expr) -> Code {
        let ty = Type { scalar: unsigned(a.ty.scalar), ..a.ty };
        let right = if op == Binary::Shl { self.vector_cast(b, ty) } else { self.wrapping(b) };
        self.wrapping(a).infix(operator(op).expect("C has those that overflow"), right)
    }

    #[inline(never)]
    fn lanewise(&mut self, op: Binary, a: &Expr, b: &Expr) -> Code {
        let ty = a.ty;
        let wrapping = Type { scalar: unsigned(ty.scalar), ..ty };
        let is_constant = matches!(&b.kind, ExprKind::Splat(it) if it.as_int().is_some());
        let name = match op {
            _ if may_overflow(op) => {
                let code = self.wrapping_binary(op, a, b);
                return self.reinterpret(code, wrapping, ty);
            }
            Binary::Min | Binary::Max => self.prelude.extreme(op, ty),
            Binary::FloorDiv => {
                self.prelude.divide("floor_div", ty, "$a / $b + (__typeof__($a))($a % $b < 0)")
            }
            Binary::Div if ty.scalar.is_integer() && !is_constant => {
                self.prelude.divide("div", ty, "$a / $b")
            }
            Binary::Rem if !is_constant => self.prelude.divide("rem", ty, "$a % $b"),
            _ => {
                return self
                    .vector(a)
                    .infix(operator(op).expect("C has the others"), self.vector_cast(b, ty));
            }
        };
        Code::call(&name, [self.vector(a), self.vector(b)])
    }

    /// `operand` converted to `to`. A scalar, such as a shift's count, goes to every lane.
    #[inline(never)]
    fn vector_cast(&mut self, operand: &Expr, to: Type) -> Code {
        match &operand.kind {
            _ if !operand.ty.is_vector() => {
                let value = self.bare(&operand.clone().cast(to.scalar));
                Code::call(&self.prelude.splat(to), [value])
            }
            ExprKind::Splat(value) => self.vector_cast(value, to),
            _ if operand.ty.scalar == Scalar::Bool => {
                let ones = self.mask(operand, to.scalar.bytes()).prefixed("-");
                self.convert(ones, mask_type(to.scalar.bytes(), to.lanes), to)
            }
            _ => {
                let code = self.vector(operand);
                self.convert(code, operand.ty, to)
            }
        }
    }

    /// Converts by steps for which the compilers have vector instructions.
    fn convert(&mut self, code: Code, from: Type, to: Type) -> Code {
        let (from_bytes, to_bytes) = (from.scalar.bytes(), to.scalar.bytes());
        let are_integers = from.scalar.is_integer() && to.scalar.is_integer();
        let step = match (from_bytes, to_bytes) {
            _ if from == to || (are_integers && from_bytes == to_bytes) => {
                return self.reinterpret(code, from, to);
            }
            _ if are_integers && from_bytes > 2 * to_bytes => mask_type(from_bytes / 2, to.lanes),
            (..4, _) | (_, ..4) if !are_integers => mask_type(4, to.lanes),
            _ if from_bytes < to_bytes && (to.scalar.is_float() || are_integers) => {
                return Code::call(&self.prelude.widen(from, to), [code]);
            }
            _ => {
                return Code::call(
                    "__builtin_convertvector",
                    [code, Code::atom(self.prelude.value_type(to))],
                );
            }
        };
        let code = self.convert(code, from, step);
        self.convert(code, step, to)
    }

    /// The width of lane in which a mask is first computed.
    pub fn natural_bytes(&self, mask: &Expr) -> u32 {
        match &mask.kind {
            ExprKind::Var(id) => self.mask_bytes.get(id).copied().unwrap_or(4),
            ExprKind::Compare(_, a, _) | ExprKind::Cast(a) if a.ty.scalar != Scalar::Bool => {
                a.ty.scalar.bytes()
            }
            ExprKind::Load(_) | ExprKind::LoadLanes(..) => 1,
            _ => {
                let operand = mask.operands().into_iter().find(|operand| operand.ty == mask.ty);
                operand.map_or(4, |operand| self.natural_bytes(operand))
            }
        }
    }

    /// A vector of truth values, as a mask with lanes of `bytes` bytes.
    #[inline(never)]
    pub fn mask(&mut self, expr: &Expr, bytes: u32) -> Code {
        let ty = mask_type(bytes, expr.ty.lanes);
        let is_nonzero = |value: Expr| {
            let zero = Expr::new(ExprKind::Int(0), value.ty);
            value.compare(Compare::Ne, zero)
        };
        let as_bytes = Type { scalar: Scalar::U8, ..expr.ty };
        match &expr.kind {
            ExprKind::Var(id) => {
                self.convert(self.variable(*id), mask_type(self.natural_bytes(expr), ty.lanes), ty)
            }
            ExprKind::Compare(op, a, b) if a.ty.scalar == Scalar::Bool => {
                let [a, b] = [a, b].map(|operand| Expr::clone(operand).cast(ty.scalar));
                self.mask(&a.compare(*op, b), bytes)
            }
            ExprKind::Compare(op, a, b) => {
                let natural = mask_type(a.ty.scalar.bytes(), ty.lanes);
                let code = self.vector(a).infix(&op.to_string(), self.vector(b));
                let code = code.cast(&self.prelude.value_type(natural));
                self.convert(code, natural, ty)
            }
            ExprKind::Cast(a) => self.mask(&is_nonzero(Expr::clone(a)), bytes),
            ExprKind::Load(_) | ExprKind::LoadLanes(..) => {
                self.mask(&is_nonzero(Expr::new(expr.kind.clone(), as_bytes)), bytes)
            }
            ExprKind::Unary(_, a) => self.mask(a, bytes).prefixed("~"),
            ExprKind::Binary(op, a, b) => {
                let operator = match op {
                    Binary::BitAnd | Binary::Min | Binary::Mul => "&",
                    Binary::BitOr | Binary::Max | Binary::Add => "|",
                    _ => "^",
                };
                self.mask(a, bytes).infix(operator, self.mask(b, bytes))
            }
            ExprKind::Select(condition, a, b) if !condition.ty.is_vector() => {
                self.expr(condition).choose(self.mask(a, bytes), self.mask(b, bytes))
            }
            ExprKind::Select(condition, a, b) => {
                let arguments = [condition, a, b].map(|operand| self.mask(operand, bytes));
                Code::call(&self.prelude.select(ty), arguments)
            }
            ExprKind::Shuffle(a, b, positions) => {
                shuffle(self.mask(a, bytes), self.mask(b, bytes), positions)
            }
            // Constants, splats and gathers of 0 and 1.
            _ => self.vector(&Expr::new(expr.kind.clone(), ty)).prefixed("-"),
        }
    }
}

fn may_overflow(op: Binary) -> bool {
    matches!(op, Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl)
}

fn shuffle(a: Code, b: Code, positions: &[u32]) -> Code {
    let positions = positions.iter().map(|position| Code::atom(position.to_string()));
    Code::call("__builtin_shufflevector", [a, b].into_iter().chain(positions))
}

/// `Min` or `Max`, if that is what `condition ? a : b` is for integers.
fn extreme_chosen(condition: &Expr, a: &Expr, b: &Expr) -> Option<Binary> {
    let ExprKind::Compare(op, x, y) = &condition.kind else { return None };
    let op = match (&**x, &**y) {
        compared if compared == (a, b) => *op,
        compared if compared == (b, a) => op.mirrored(),
        _ => return None,
    };
    match op {
        Compare::Lt | Compare::Le => Some(Binary::Min),
        Compare::Gt | Compare::Ge => Some(Binary::Max),
        Compare::Eq | Compare::Ne => None,
    }
}
