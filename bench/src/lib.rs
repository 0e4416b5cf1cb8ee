//! Runs the benchmark cases through the public API.
#![no_std]
