//! Exact dataflow, dependences and legality of schedules.
#![no_std]
