//! Schedule trees, and polyhedral models of loop nests.
#![no_std]
