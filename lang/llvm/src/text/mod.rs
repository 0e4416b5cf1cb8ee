//! The text of a module.
//!
//! One pass splits all of it into entities, blocks and instructions, and resolves local names. Only
//! the instructions of functions that matter are then decoded, from their text.

mod body;
mod cursor;
mod decode;
mod layout;
mod lexer;
mod metadata;
mod module;
mod reader;

pub(crate) use self::{
    body::{BlockId, Body, Class, Definition, Instruction, InstructionId, LocalId, Mention},
    decode::{Call, Decoder, Operand, Operation, Typed},
    lexer::{Kind, Lexer, Range},
    metadata::{Attachments, Item, Metadata, NodeNumber},
    module::{GlobalId, Module, Role},
};
