//! The loop program that every language is read into and written from.
#![no_std]
