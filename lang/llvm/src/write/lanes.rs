//! Loads and stores, of scalars and of some or all lanes, and vectors built from lanes.

use motzkin_ir::{Binary, Expr, Lanes, Scalar, Type};

use super::{
    Refusal,
    emitter::Emitter,
    value::{Value, sequence, stored, suffix, type_name},
};

impl Emitter<'_> {
    /// Loads a value, or some of its lanes; the others are zero.
    pub(super) fn load(&mut self, address: &Expr, ty: Type, lanes: Option<&Lanes>) -> Value {
        let (address, own) = (self.expr(address), stored(ty));
        let instruction = if let Some(lanes) = lanes {
            let rest = vec![self.lane_mask(lanes, ty), Value::blank("zeroinitializer", own)];
            self.masked("load", &type_name(own), own, [vec![address], rest])
        } else {
            let (align, metadata) = (self.alignment(ty.scalar), self.access_metadata(&address));
            format!("load {}, {address}, align {align}{metadata}", type_name(own))
        };
        let value = self.emit(own, instruction);
        self.convert(value, ty)
    }

    /// Stores a value, or those of its lanes for which a mask holds.
    pub(super) fn store(&mut self, address: &Value, value: Value, mask: Option<Value>) {
        let ty = stored(value.ty);
        let value = self.convert(value, ty);
        let instruction = match mask {
            Some(mask) if ty.is_vector() => {
                self.masked("store", "void", ty, [vec![value, address.clone()], vec![mask]])
            }
            Some(_) => return self.refusal = Some(Refusal::Inexpressible("a masked scalar")),
            None => format!(
                "store {value}, {address}, align {}{}",
                self.alignment(ty.scalar),
                self.access_metadata(address)
            ),
        };
        self.line(instruction);
    }

    /// Which lanes of a vector of type `ty` are active.
    pub(super) fn lane_mask(&mut self, Lanes { first, end }: &Lanes, ty: Type) -> Value {
        if !ty.is_vector() {
            self.refusal = Some(Refusal::Inexpressible("a masked scalar"));
        }
        // Numbers as wide as the elements give a mask that needs no conversion.
        let number = match ty.scalar.bytes() {
            1 if ty.lanes < 128 => Scalar::I8,
            1 | 2 => Scalar::I16,
            4 => Scalar::I32,
            _ => Scalar::I64,
        };
        let (numbers, mask) = (sequence(0..ty.lanes, number), Type { scalar: Scalar::Bool, ..ty });
        let mut test = |bound: &Expr, predicate: &str| {
            let clamped = bound
                .clone()
                .folded(Binary::Max, Expr::int(0))
                .folded(Binary::Min, Expr::int(ty.lanes.into()));
            let bound = self.expr(&clamped.cast(number));
            let bound = self.splat(bound, ty.lanes);
            self.emit(mask, format_args!("icmp {predicate} {numbers}, {}", bound.name))
        };
        let (from_first, before_end) = (test(first, "sge"), test(end, "slt"));
        self.emit(mask, format_args!("and {from_first}, {}", before_end.name))
    }

    /// A masked access. Its alignment stands after the address, the last of the first `arguments`,
    /// unless the module declares the form that LLVM 22 has brought. That version reads both.
    fn masked(
        &mut self,
        access: &str,
        result: &str,
        ty: Type,
        [mut arguments, rest]: [Vec<Value>; 2],
    ) -> String {
        let name = format!("llvm.masked.{access}.{}.p0", suffix(ty));
        let metadata = self.access_metadata(&arguments[arguments.len() - 1]);
        let (module, text) = (&self.unit.module, &self.unit.text);
        let declared = module.find(name.as_bytes()).map(|id| module.globals[id].text.shown(text));
        if declared.is_none_or(|it| it.contains(", i32")) {
            arguments.push(Value::new(self.alignment(ty.scalar), Scalar::I32));
        }
        format!("call {}{metadata}", self.call(result, &name, &[arguments, rest].concat()))
    }

    pub(super) fn splat(&mut self, lane: Value, lanes: u32) -> Value {
        let ty = Type { lanes, ..lane.ty };
        let blank = Value::blank("poison", ty);
        let first = self.emit(ty, format_args!("insertelement {blank}, {lane}, i64 0"));
        self.emit(
            ty,
            format_args!("shufflevector {first}, {blank}, <{lanes} x i32> zeroinitializer"),
        )
    }

    pub(super) fn gather(&mut self, lanes: Vec<Value>, ty: Type) -> Value {
        let insert = |vector, (position, lane)| {
            self.emit(ty, format_args!("insertelement {vector}, {lane}, i64 {position}"))
        };
        lanes.into_iter().enumerate().fold(Value::blank("poison", ty), insert)
    }

    /// A lane of a vector; a scalar is its own.
    pub(super) fn extract(&mut self, vector: &Value, lane: u32) -> Value {
        if !vector.ty.is_vector() {
            return vector.clone();
        }
        self.emit(vector.ty.scalar, format_args!("extractelement {vector}, i64 {lane}"))
    }
}
