//! Exact integer sets, maps and quasi-affine functions.
#![no_std]
