//! Loops that scan a schedule tree.
#![no_std]
