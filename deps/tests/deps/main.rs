//! The analyses, held against running the instances one by one.

mod checker;
mod dataflow;
mod dependences;
mod model;
mod orders;
mod programs;
mod reductions;
mod run;
