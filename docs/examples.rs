//! Runs the examples in the README and the manual as doctests.
#![cfg(all(doctest, feature = "trace"))]

macro_rules! pages {
    ($($name:ident = $path:literal,)*) => {$(
        #[doc = include_str!($path)]
        mod $name {}
    )*};
}

pages! {
    readme = "../README.md",
    library = "library.md",
    gpu = "gpu.md",
    inside = "inside.md",
    server = "server.md",
    core = "range-core.md",
    trace = "range-trace.md",
    spans = "tracing-ranges.md",
    core_readme = "../range-core/README.md",
    trace_readme = "../range-trace/README.md",
    tracing_readme = "../tracing-ranges/README.md",
}
