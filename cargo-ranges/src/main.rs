//! `cargo ranges`, which profiles a project with no edit.
//!
//! This program has two parts. [`drive`] is the command: it builds the [`runtime`], writes a [`plan`], and
//! runs Cargo. Cargo then runs this program again for each crate, as rustc's wrapper. That is
//! [`wrap`], which compiles a copy of the crate that [`mark`] has put the attributes in.

#![deny(unsafe_code)]

mod child;
mod drive;
mod files;
mod mark;
mod plan;
mod runtime;
mod wrap;

use std::env;
use std::process::ExitCode;

// The variables are for the user's program. This runs before range-trace would record this one.
ctor::declarative::ctor! {
    #[ctor(unsafe, priority = early)]
    fn before_range_trace() {
        range_trace::command::ignore_environment();
    }
}

fn main() -> ExitCode {
    let mut arguments = Vec::from_iter(env::args_os().skip(1));
    let is_from_cargo = arguments.first().is_some_and(|first| first == "ranges");
    let result = match env::var_os(plan::VARIABLE) {
        Some(plan) if !is_from_cargo && !arguments.is_empty() => wrap::run(&plan, arguments),
        _ => drive::run(arguments.split_off(usize::from(is_from_cargo))),
    };
    result.unwrap_or_else(|error| {
        eprintln!("cargo-ranges: {error:#}");
        ExitCode::from(2)
    })
}
