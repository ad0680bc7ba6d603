//! Detects that the HSA runtime has started, which is when version 1 of `rocprof` attaches.
//!
//! No range may begin before then, because the profiler would get the range's pop without its push.

use core::ffi::c_int;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;
use range_sys::library::Library;

const SUCCESS: c_int = 0;
const SYSTEM_INFO_VERSION_MAJOR: c_int = 0;

pub struct Hsa {
    system_get_info: unsafe extern "C" fn(c_int, &mut u16) -> c_int,
    init: unsafe extern "C" fn() -> c_int,
    shut_down: unsafe extern "C" fn() -> c_int,
    has_started: AtomicBool,
}

impl Hsa {
    /// Looks up the runtime's functions. Loading the runtime's library doesn't start the runtime.
    pub fn find() -> Option<Self> {
        // SAFETY: the library is AMD's, and the fields have the types declared in `hsa.h`.
        unsafe {
            let library = Library::open(c"libhsa-runtime64.so.1").unwrap_or(Library::LOADED);
            Some(Self {
                system_get_info: library.function(c"hsa_system_get_info")?,
                init: library.function(c"hsa_init")?,
                shut_down: library.function(c"hsa_shut_down")?,
                has_started: AtomicBool::new(false),
            })
        }
    }

    pub fn has_started(&self) -> bool {
        if !self.has_started.load(Relaxed) && self.query_started() {
            self.has_started.store(true, Relaxed);
        }
        self.has_started.load(Relaxed)
    }

    /// Asks the runtime whether it has finished starting.
    ///
    /// `hsa_system_get_info` succeeds as soon as any thread has begun to start the runtime, which
    /// is before the profiler is loaded. So this also calls `hsa_init`, which waits until that
    /// thread is done and then only increments a reference count.
    fn query_started(&self) -> bool {
        // SAFETY: the major version is a `u16`, and `shut_down` releases only the reference that
        // `init` took.
        unsafe {
            (self.system_get_info)(SYSTEM_INFO_VERSION_MAJOR, &mut 0) == SUCCESS
                && (self.init)() == SUCCESS
                && (self.shut_down)() == SUCCESS
        }
    }
}
