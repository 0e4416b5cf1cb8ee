//! Generated code is run, and compared with instances that are enumerated and ordered in plain
//! `i64` arithmetic, which shares nothing with the engine.

mod expressions;
mod formula;
mod machine;
mod options;
mod random_maps;
mod random_trees;
mod snapshots;
