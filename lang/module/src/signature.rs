//! How an exported function is called.

use alloc::{string::String, vec::Vec};

use motzkin_ir::{FunctionId, Program, Scalar, Span};

use crate::pointees::Pointees;

/// The interface of an exported function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// The function.
    pub function: FunctionId,
    /// Its name in the source.
    pub name: String,
    /// The source's parameters, and then the globals in the order of their declarations.
    pub parameters: Vec<Parameter>,
    /// The type of the returned value.
    pub result: Option<Scalar>,
}

/// One parameter of an exported function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// Its name, which need not be unique.
    pub name: String,
    /// Its type.
    pub ty: Scalar,
    /// For a pointer: the type of all accesses through it, if there are some and they agree.
    pub element: Option<Scalar>,
    /// For a pointer: whether the function may store through it, or keep it.
    pub is_written: bool,
    /// What it stands for in the source.
    pub origin: Origin,
}

/// What a parameter stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The source's parameter at this position.
    Argument(usize),
    /// A member of a structure that holds pointers, and whose members the source only reads.
    /// Each member that is read is a parameter, in their order, in place of the structure's address.
    Member {
        /// The position of the source's parameter.
        argument: usize,
        /// In bytes.
        offset: i64,
        /// The first place that reads it.
        span: Span,
    },
    /// The address of a global or static variable. The caller owns it, and gives it its first value.
    Global {
        /// Its size, if that is known.
        bytes: Option<u64>,
    },
}

impl Signature {
    pub(crate) fn of<'a>(
        program: &Program,
        id: FunctionId,
        origins: impl Iterator<Item = &'a Origin>,
        pointees: &Pointees,
    ) -> Self {
        let function = &program.functions[id];
        let parameters = function.parameters.iter().zip(origins).map(|(&var, &origin)| {
            let variable = &function.variables[var];
            let pointee = pointees.get(&(id, var)).cloned().unwrap_or_default();
            Parameter {
                name: variable.name.clone(),
                ty: variable.ty.scalar,
                element: pointee.types.first().copied().filter(|_| pointee.types.len() == 1),
                is_written: pointee.is_written,
                origin,
            }
        });
        Self {
            function: id,
            name: function.name.clone(),
            parameters: parameters.collect(),
            result: function.result.map(|ty| ty.scalar),
        }
    }
}
