//! The affine scheduler, and loop and data transformations.
#![no_std]

extern crate alloc;

pub mod scheduler;
