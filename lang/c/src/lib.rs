//! Reads C into the loop program and splices new loops back in.
#![no_std]
