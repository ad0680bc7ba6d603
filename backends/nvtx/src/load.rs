//! Loads and initialises the NVTX tool, at most once in a process.

use crate::backend::Nvtx;
#[cfg(not(feature = "sys"))]
use crate::dlopen::initialize;
use crate::extensions::Extensions;
use crate::handles::Handles;
#[cfg(feature = "sys")]
use crate::sys::initialize;
use crate::tool::Tool;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;
use range_sys::atomic_ref::AtomicRef;
use range_sys::library::{self, Library, LoadError};
use range_sys::profilers::NVTX_TOOL;
use range_sys::{arena, os};

static HAS_BEGUN_LOADING: AtomicBool = AtomicBool::new(false);

/// The result of the only attempt to load a tool. It is empty until that attempt has finished.
static LOAD_RESULT: AtomicRef<Option<Nvtx>> = AtomicRef::empty();

/// The backend, if [`load`] has found a tool.
#[must_use]
pub fn loaded() -> Option<&'static Nvtx> {
    LOAD_RESULT.get()?.as_ref()
}

/// Tries to load a tool on the first call, and returns the backend if there is a tool.
///
/// If the environment names a tool that can't be used, this prints a warning on stderr.
#[must_use]
pub fn load() -> Option<&'static Nvtx> {
    let path = os::variable(NVTX_TOOL);
    // Only nvtx-sys can find a tool that is linked in.
    if path.is_none() && !cfg!(feature = "sys") {
        return None;
    }
    if !HAS_BEGUN_LOADING.swap(true, Relaxed) {
        let started = start(path.is_some());
        if let (Err(reason), Some(path)) = (&started, path) {
            os::warn(format_args!("the profiler at {path} will see no ranges: {reason}"));
        }
        LOAD_RESULT.get_or_insert_with(|| started.ok());
    } else if LOAD_RESULT.get().is_none() {
        os::warn(format_args!(
            "the profiler is slow to start, and misses the ranges of other threads until it has"
        ));
    }
    loaded()
}

fn start(is_announced: bool) -> Result<Nvtx, LoadError> {
    if is_announced && library::is_linked_statically() {
        return Err("this program is linked statically; build it without `+crt-static`".into());
    }
    // SAFETY: whoever set the variable is responsible for the library being sound.
    let library = is_announced.then(|| unsafe { Library::open_variable(NVTX_TOOL) }).transpose()?;
    let tool = Tool::new(initialize(library)?);
    if !tool.is_present() {
        return Err("it is no NVTX tool".into());
    }
    Ok(Nvtx::new(arena::leak(Handles::new(tool, Extensions::load(library)))))
}
