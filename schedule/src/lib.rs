//! The affine scheduler, and loop and data transformations.
#![no_std]
