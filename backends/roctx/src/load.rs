//! Finds the ROCTx library, once.

use crate::backend::Roctx;
use crate::hsa::Hsa;
use crate::library::RoctxLibrary;
use core::ffi::CStr;
use range_sys::library::{self, Library};
use range_sys::once::{Once, TOOL_TIMEOUT};
use range_sys::os;
use range_sys::profilers::Rocprof;

// Versioned names are listed too, because a machine that has only the run-time package lacks the
// unversioned name.
const SDK: &[&CStr] = &[
    c"librocprofiler-sdk-roctx.so",
    c"librocprofiler-sdk-roctx.so.1",
    c"librocprofiler-sdk-roctx.so.0",
];
const LEGACY: &[&CStr] = &[c"libroctx64.so", c"libroctx64.so.4", c"libroctx64.so.0"];

/// Loads a ROCTx library on the first call, and returns the backend. If no library can be loaded,
/// this prints a warning on stderr and returns `None`.
///
/// ```
/// if range_backend_roctx::load().is_none() {
///     println!("ROCm is not installed");
/// }
/// ```
#[must_use]
pub fn load() -> Option<&'static Roctx> {
    static ROCTX: Once<Option<Roctx>> = Once::new();
    ROCTX.get_or_race(TOOL_TIMEOUT, find).as_ref()
}

fn find() -> Option<Roctx> {
    if library::is_linked_statically() {
        warn(format_args!("this program is linked statically; build it without `+crt-static`"));
        return None;
    }
    let profiler = Rocprof::announced();
    // Each profiler receives ranges only from the library of its own generation.
    let names: &[_] = match profiler {
        Some(Rocprof::V1 | Rocprof::V2) => &[LEGACY],
        Some(Rocprof::V3 | Rocprof::V3KernelRename) => &[SDK],
        Some(Rocprof::Systems) | None => &[SDK, LEGACY],
    };
    // SAFETY: these are the names of AMD's libraries.
    let opened =
        names.iter().copied().flatten().filter_map(|name| unsafe { Library::open(name) }.ok());
    let Some(library) = [Library::LOADED].into_iter().chain(opened).find_map(RoctxLibrary::new)
    else {
        let name = names[0][0].to_str().unwrap_or_default();
        warn(format_args!("{name} doesn't load; add ROCm's lib folder to LD_LIBRARY_PATH"));
        return None;
    };
    Some(Roctx {
        library,
        awaited_runtime: (profiler == Some(Rocprof::V1)).then(Hsa::find).flatten(),
        sends_marks: profiler != Some(Rocprof::V3KernelRename),
    })
}

fn warn(reason: core::fmt::Arguments<'_>) {
    os::warn(format_args!("ROCTx will see no ranges: {reason}"));
}
