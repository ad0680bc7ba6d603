//! Tests that build a program with chosen features, and watch it from outside.
//!
//! Those that need more than Rust are ignored, with the reason. `scripts/test` runs them.

mod catalog;
mod controls;
mod cost;
mod diagnostics;
mod elision;
mod floods;
mod imports;
mod inlining;
#[path = "../../profiler/formats/src/message.rs"]
#[expect(unused_imports)]
mod message;
mod profiler;
mod roctx;
mod shapes;
mod support;
mod syntax;

#[path = "."]
mod nvtx_sys {
    const FEATURE: &str = "nvtx";
    mod attached;
}

#[path = "."]
#[expect(clippy::duplicate_mod)]
mod nvtx_dlopen {
    const FEATURE: &str = "nvtx-dlopen";
    mod attached;
}
