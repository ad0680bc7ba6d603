//! Tells when the HSA runtime has started, which is when the first `rocprof` attaches.
//!
//! That profiler would get the pop of a range that began earlier, and not its push.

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
    /// Loading the runtime's library doesn't start it.
    pub fn find() -> Option<Self> {
        // SAFETY: it is AMD's library, and the types of the fields are those in `hsa.h`.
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
        if !self.has_started.load(Relaxed) && self.ask() {
            self.has_started.store(true, Relaxed);
        }
        self.has_started.load(Relaxed)
    }

    /// The runtime answers questions as soon as any thread has begun to start it, before it loads
    /// the profiler. A second `hsa_init` waits until that thread is done, and only counts a reference.
    fn ask(&self) -> bool {
        // SAFETY: that attribute is a `u16`, and `shut_down` gives back only the reference from `init`.
        unsafe {
            (self.system_get_info)(SYSTEM_INFO_VERSION_MAJOR, &mut 0) == SUCCESS
                && (self.init)() == SUCCESS
                && (self.shut_down)() == SUCCESS
        }
    }
}
