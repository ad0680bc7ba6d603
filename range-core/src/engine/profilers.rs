//! Installs a backend for each profiler that has *announced* itself by setting an environment
//! variable. The controls that depend on those backends are here too.

use super::backends::{any_installed, for_each_installed};
use super::settings;
use core::fmt::Display;
use core::time::Duration;
use range_sys::guard::{self, ErrnoGuard, ReentrancyGuard};
use range_sys::once::Once;
use range_sys::os;
use range_sys::profilers::{self, NVTX_TOOL, Rocprof};
use range_sys::text::Text;

/// How long other threads wait for a profiler's library to load, before they go on without it.
const LOADING_TIMEOUT: Duration = Duration::from_secs(5);

/// Installs the backends of the announced profilers. Only the first call does anything. The caller
/// must hold a `ReentrancyGuard`.
#[inline]
pub fn install_announced() {
    static IS_DONE: Once<bool> = Once::new();
    if IS_DONE.get().is_none() {
        IS_DONE.get_or_race(LOADING_TIMEOUT, load_announced);
    }
}

#[cold]
fn load_announced() -> bool {
    if os::variable(NVTX_TOOL).is_some() {
        #[cfg(feature = "nvtx-dlopen")]
        install_nvtx();
        #[cfg(not(feature = "nvtx-dlopen"))]
        os::warn(format_args!(
            "a profiler is attached, but it will see no ranges: \
             build with range-core's `nvtx-dlopen` or `nvtx` feature"
        ));
    }
    if Rocprof::announced().is_some() {
        #[cfg(feature = "roctx")]
        install_roctx();
        #[cfg(not(feature = "roctx"))]
        os::warn(format_args!(
            "rocprof is attached, but it will see no ranges: build with range-core's `roctx` feature"
        ));
    }
    true
}

/// Installs the NVTX backends for the rest of the process's life, if an NVTX tool is present.
#[cfg(feature = "nvtx-dlopen")]
pub fn install_nvtx() {
    use super::backends::install;
    let install_all = |nvtx: &'static range_backend_nvtx::Nvtx| {
        (install(&nvtx.push_pop), install(&nvtx.start_end), install(nvtx))
    };
    core::mem::forget(range_backend_nvtx::load().map(install_all));
}

#[cfg(feature = "roctx")]
pub fn install_roctx() {
    core::mem::forget(range_backend_roctx::load().map(super::backends::install));
}

/// Loads the announced profilers, and then runs `work` with a re-entrancy guard held and `errno`
/// saved.
///
/// Returns `None` if the thread already holds a re-entrancy guard. A tool that is still loading may
/// call back into this function, and must not wait for its own loading to finish.
#[inline]
pub fn with_profilers<R>(work: impl FnOnce() -> R) -> Option<R> {
    let _guards = (ReentrancyGuard::try_enter()?, ErrnoGuard::save());
    install_announced();
    Some(work())
}

pub fn set_enabled(enabled: bool) {
    if settings::set_enabled(enabled) {
        let _guards = guard::both();
        for_each_installed(|entry| entry.backend.switched(settings::is_enabled()));
    }
}

/// Whether a backend is installed, or a profiler has announced itself. Unlike `is_listening`, it loads no tool.
///
/// ```
/// assert!(!range_core::backend::may_listen());
/// ```
#[must_use]
pub fn may_listen() -> bool {
    any_installed(|_| true) || profilers::is_any_announced()
}

pub fn is_listening() -> bool {
    settings::is_enabled()
        && with_profilers(|| any_installed(|entry| entry.backend.is_listening())) == Some(true)
}

/// Names this thread in the backends. This happens even while ranges are switched off, because the
/// thread may have ranges after they are switched on again.
pub fn name_thread(name: &dyn Display) {
    if settings::is_enabled() {
        with_profilers(|| ());
    }
    let _guards = guard::both();
    let mut text = Text::new();
    let part = text.push(format_args!("{name}"));
    let thread_id = os::thread_id();
    // If the thread's `NameCleanup` has already been dropped, nothing would remove a stored name.
    if NAME_CLEANUP.try_with(|_| ()).is_ok() {
        store_thread_name(thread_id, Some(text.get(part)));
    }
    for_each_installed(|entry| entry.backend.name_thread(thread_id, text.get(part)));
}

/// Stores a thread's name for backends that are installed later. `None` removes the name.
fn store_thread_name(thread_id: u64, name: Option<&str>) {
    settings::with(|settings| {
        settings.thread_names.retain(|named| named.0 != thread_id);
        settings.thread_names.extend(name.map(|name| (thread_id, name.into())));
    });
}

/// Removes this thread's stored name when the thread ends.
struct NameCleanup;

std::thread_local!(static NAME_CLEANUP: NameCleanup = const { NameCleanup });

impl Drop for NameCleanup {
    fn drop(&mut self) {
        store_thread_name(os::thread_id(), None);
    }
}
