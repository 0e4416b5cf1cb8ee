//! isl's notation, in and out.
//!
//! Reading a disjunct normalises its constraints and substitutes equalities, and solves nothing
//! unless a quantifier is negated. What is printed reads back as the same value, here and in isl.

mod arithmetic;
mod formula;
mod keywords;
mod lexer;
mod logic;
mod parser;
mod printer;
mod rational;
mod reading;
mod tuples;
mod tuples_of_functions;
mod writing;
