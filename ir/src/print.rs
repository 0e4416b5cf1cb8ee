//! The loop program as text for people, in a notation close to C's.

use core::fmt::{self, Display, Formatter};

use crate::{
    Binary, Compare, Execution, Expr, ExprKind, Lanes, Place, Scalar, Stmt, StmtKind, Type, Unary,
    VarId, Variables,
};

/// Prints expressions and statements over a table of variables.
#[derive(Clone, Copy, Debug)]
pub struct Printer<'a>(pub &'a Variables);

impl Printer<'_> {
    /// An expression. `p[i:8]` is the address `p + 8·i`, and `*` loads.
    pub fn expr(self, expr: &Expr) -> impl Display {
        fmt::from_fn(move |f| self.write_expr(expr, f))
    }

    /// Statements, one to a line, each after at least `indent` spaces.
    pub fn block(self, block: &[Stmt], indent: usize) -> impl Display {
        fmt::from_fn(move |f| block.iter().try_for_each(|stmt| self.write_stmt(stmt, indent, f)))
    }

    fn name(self, var: VarId) -> impl Display {
        fmt::from_fn(move |f| f.write_str(&self.0[var].name))
    }

    /// An expression, in parentheses unless it binds tightly.
    fn operand(self, expr: &Expr) -> impl Display {
        fmt::from_fn(move |f| match &expr.kind {
            ExprKind::Binary(op, ..) if op.is_infix() => write!(f, "({})", self.expr(expr)),
            ExprKind::Compare(..) | ExprKind::Select(..) => write!(f, "({})", self.expr(expr)),
            _ => self.write_expr(expr, f),
        })
    }

    fn list<'e>(self, exprs: impl IntoIterator<Item = &'e Expr> + Clone) -> impl Display {
        fmt::from_fn(move |f| {
            exprs.clone().into_iter().enumerate().try_for_each(|(position, expr)| {
                write!(f, "{}{}", if position == 0 { "" } else { ", " }, self.expr(expr))
            })
        })
    }

    fn lanes<'e>(self, address: &'e Expr, lanes: &'e Lanes) -> impl Display {
        let all = [address, &lanes.first, &lanes.end];
        fmt::from_fn(move |f| write!(f, "lanes({})", self.list(all)))
    }

    fn write_expr(self, expr: &Expr, f: &mut Formatter) -> fmt::Result {
        let operand = |expr| self.operand(expr);
        let call = |f: &mut Formatter, name: &dyn Display| {
            write!(f, "{name}({})", self.list(expr.operands()))
        };
        match &expr.kind {
            ExprKind::Int(value) if expr.ty.scalar == Scalar::Bool => (*value != 0).fmt(f),
            ExprKind::Int(value) => value.fmt(f),
            ExprKind::Float(bits) => write!(f, "{:?}", f64::from_bits(*bits)),
            ExprKind::Var(var) => self.name(*var).fmt(f),
            ExprKind::Address(address) => {
                match address.base.kind {
                    ExprKind::Load(_) => write!(f, "({})", self.expr(&address.base))?,
                    _ => operand(&address.base).fmt(f)?,
                }
                for subscript in &address.subscripts {
                    write!(f, "[{}:{}]", self.expr(&subscript.index), operand(&subscript.stride))?;
                }
                if address.offset == 0 { Ok(()) } else { write!(f, ".{}", address.offset) }
            }
            ExprKind::Load(address) => write!(f, "*{}", operand(address)),
            ExprKind::LoadLanes(address, lanes) => self.lanes(address, lanes).fmt(f),
            ExprKind::Unary(Unary::Neg, a) => write!(f, "-{}", operand(a)),
            ExprKind::Unary(Unary::Not, a) => write!(f, "!{}", operand(a)),
            ExprKind::Binary(op, a, b) if op.is_infix() => {
                write!(f, "{} {op} {}", operand(a), operand(b))
            }
            ExprKind::Binary(op, ..) => call(f, op),
            ExprKind::Compare(op, a, b) => write!(f, "{} {op} {}", operand(a), operand(b)),
            ExprKind::Overflows(op, a, b) => {
                write!(f, "overflows({} {op} {})", operand(a), operand(b))
            }
            ExprKind::Select(a, b, c) if **c == Expr::truth(false) => {
                write!(f, "{} && {}", operand(a), operand(b))
            }
            ExprKind::Select(a, b, c) if **b == Expr::truth(true) => {
                write!(f, "{} || {}", operand(a), operand(c))
            }
            ExprKind::Select(a, b, c) => {
                write!(f, "{} ? {} : {}", operand(a), operand(b), operand(c))
            }
            ExprKind::Cast(_) | ExprKind::Splat(_) | ExprKind::Gather(_) => call(f, &expr.ty),
            ExprKind::Math(math) => call(f, &math.name),
            ExprKind::Extract(vector, lane) => write!(f, "lane({}, {lane})", self.expr(vector)),
            ExprKind::Shuffle(.., picks) => call(f, &format_args!("shuffle{picks:?}")),
        }
    }

    fn write_stmt(self, stmt: &Stmt, indent: usize, f: &mut Formatter) -> fmt::Result {
        let braces = |block| {
            fmt::from_fn(move |f| {
                write!(f, "{{\n{}{:indent$}}}", self.block(block, indent + 2), "")
            })
        };
        if let StmtKind::Fragment(fragment) = &stmt.kind {
            return self.block(&fragment.body, indent).fmt(f);
        }
        write!(f, "{:indent$}", "")?;
        if let Some(var) = stmt.target() {
            write!(f, "{} = ", self.name(var))?;
        }
        match &stmt.kind {
            StmtKind::Declare(var) => write!(f, "{} {}", self.0[*var].ty, self.name(*var))?,
            StmtKind::Assign(place, value) => {
                match place {
                    Place::Var(_) => {}
                    Place::Memory(address) => write!(f, "*{} = ", self.operand(address))?,
                    Place::Masked(address, mask) => {
                        write!(f, "*{} where {} = ", self.operand(address), self.operand(mask))?
                    }
                    Place::Lanes(address, lanes) => write!(f, "{} = ", self.lanes(address, lanes))?,
                }
                self.write_expr(value, f)?;
            }
            StmtKind::If(condition, then, otherwise) => {
                write!(f, "if {} {}", self.expr(condition), braces(then))?;
                if !otherwise.is_empty() {
                    write!(f, " else {}", braces(otherwise))?;
                }
            }
            StmtKind::Loop(source) => {
                if !source.head.is_empty() {
                    write!(f, "head {} ", braces(&source.head))?;
                }
                write!(f, "while {} {}", self.expr(&source.condition), braces(&source.body))?;
                if !source.latch.is_empty() {
                    write!(f, " latch {}", braces(&source.latch))?;
                }
            }
            StmtKind::For(counted) => {
                match &counted.execution {
                    Execution::Sequential => {}
                    Execution::Independent => f.write_str("independent ")?,
                    Execution::Parallel { worthwhile, .. } => {
                        write!(f, "parallel({}) ", self.expr(worthwhile))?;
                    }
                }
                let (first, last) = (self.operand(&counted.first), self.operand(&counted.last));
                write!(f, "for {} in {first}..={last}", self.name(counted.counter))?;
                write!(f, " step {} {}", counted.step, braces(&counted.body))?;
            }
            StmtKind::Break => f.write_str("break")?,
            StmtKind::Continue => f.write_str("continue")?,
            StmtKind::Return(None) => f.write_str("return")?,
            StmtKind::Return(Some(value)) => write!(f, "return {}", self.expr(value))?,
            StmtKind::Call { function, arguments, .. } => {
                write!(f, "function{}({})", function.index(), self.list(arguments))?;
            }
            StmtKind::Opaque(opaque) => {
                write!(f, "<{}>", opaque.what)?;
                opaque.blocks.iter().try_for_each(|block| write!(f, " {}", braces(block)))?;
            }
            StmtKind::Scratch(buffers, body) => {
                f.write_str("scratch ")?;
                for buffer in buffers {
                    write!(f, "{}({}) ", self.name(buffer.pointer), self.expr(&buffer.bytes))?;
                }
                braces(body).fmt(f)?;
            }
            StmtKind::Expect(condition) => write!(f, "expect {}", self.expr(condition))?,
            StmtKind::Prefetch(address) => write!(f, "prefetch {}", self.expr(address))?,
            StmtKind::CountThreads(_) => f.write_str("count_threads()")?,
            StmtKind::ThreadNumber(_) => f.write_str("thread_number()")?,
            StmtKind::Fragment(_) => {}
        }
        writeln!(f)
    }
}

impl Binary {
    fn is_infix(self) -> bool {
        !matches!(self, Self::FloorDiv | Self::Min | Self::Max)
    }
}

impl Display for Binary {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Add => "+",
            Self::Sub => "-",
            Self::Mul => "*",
            Self::Div => "/",
            Self::Rem => "%",
            Self::FloorDiv => "floor_div",
            Self::BitAnd => "&",
            Self::BitOr => "|",
            Self::BitXor => "^",
            Self::Shl => "<<",
            Self::Shr => ">>",
            Self::Min => "min",
            Self::Max => "max",
        })
    }
}

impl Display for Compare {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Eq => "==",
            Self::Ne => "!=",
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Gt => ">",
            Self::Ge => ">=",
        })
    }
}

impl Display for Scalar {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let bits = 8 * self.bytes();
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Pointer => f.write_str("pointer"),
            _ if self.is_float() => write!(f, "f{bits}"),
            _ if self.is_signed() => write!(f, "i{bits}"),
            _ => write!(f, "u{bits}"),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.scalar.fmt(f)?;
        if self.is_vector() { write!(f, "x{}", self.lanes) } else { Ok(()) }
    }
}
