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
    options = "options.md",
    values = "values.md",
    policies = "policies.md",
    futures = "async.md",
    other_macros = "other-macros.md",
    nsight = "nsight.md",
    libraries = "libraries.md",
    recording = "recording.md",
    testing = "testing.md",
    spans = "tracing.md",
    backends = "backends.md",
    metrics = "ids-and-metrics.md",
    migrating = "migrating.md",
    core_readme = "../range-core/README.md",
    trace_readme = "../range-trace/README.md",
    tracing_readme = "../tracing-ranges/README.md",
}
