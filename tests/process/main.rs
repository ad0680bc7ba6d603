//! Tests that build a program with chosen features, and watch it from outside.
//!
//! Those that need more than Rust are ignored, with the reason. `scripts/test` runs them.

mod catalog;
mod controls;
mod cost;
mod diagnostics;
mod elision;
mod nsys;
mod nvtx;
mod recording;
mod shapes;
mod support;
