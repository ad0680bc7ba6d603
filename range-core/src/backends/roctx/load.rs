//! Finds the ROCTx library, once.

use super::api::Api;
use super::backend::Roctx;
use crate::backends::library::{self, Library};
use crate::backends::variables::{Rocprof, announced_rocprof};
use crate::support::once::Once;
use crate::support::os;
use core::ffi::CStr;

/// A machine that has only the run-time package lacks the names with no version.
const LIBRARIES: [(Rocprof, &CStr); 4] = [
    (Rocprof::Sdk, c"librocprofiler-sdk-roctx.so"),
    (Rocprof::Sdk, c"librocprofiler-sdk-roctx.so.1"),
    (Rocprof::Legacy, c"libroctx64.so"),
    (Rocprof::Legacy, c"libroctx64.so.4"),
];

/// Gives the backend, or warns that there is no library.
pub fn load() -> Option<&'static Roctx> {
    static ROCTX: Once<Option<Roctx>> = Once::new();
    let warn = |reason: &&str| os::warn(format_args!("ROCTx will see no ranges: {reason}"));
    ROCTX.get_or_init(|| find().map(Roctx).inspect_err(warn).ok()).as_ref()
}

fn find() -> Result<Api, &'static str> {
    if library::is_linked_statically() {
        return Err("this program is linked statically; build it without `+crt-static`");
    }
    // A profiler hears nothing from the other one's library.
    let profiler = announced_rocprof();
    let paths =
        LIBRARIES.iter().filter(|(own, _)| profiler.is_none_or(|announced| announced == *own));
    let opened = paths.filter_map(|(_, path)| Library::open(path).ok());
    let api = [Library::LOADED].into_iter().chain(opened).find_map(|library| Api::of(library).ok());
    api.ok_or(match profiler {
        Some(Rocprof::Legacy) => {
            "libroctx64.so doesn't load; add ROCm's lib folder to LD_LIBRARY_PATH"
        }
        _ => "librocprofiler-sdk-roctx.so doesn't load; add ROCm's lib folder to LD_LIBRARY_PATH",
    })
}
