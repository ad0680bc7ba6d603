//! Makes `exit` and `fork` wait for an attach. To attach is to load CUPTI and subscribe to it,
//! which takes a tenth of a second.
//!
//! CUPTI registers exit handlers during the attach, and crashes if another thread runs those
//! handlers before the attach is done. A child that is forked during the attach inherits CUPTI's
//! locks while they are held.

use range_sys::once::Once;
use range_sys::os;
use range_sys::os::thread_id;
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

/// Whether CUPTI has been loaded, by this process or by a process that it was forked from.
pub static HAS_CUPTI: AtomicBool = AtomicBool::new(false);
/// Whether this process was forked after CUPTI had been loaded.
pub static IS_FORKED: AtomicBool = AtomicBool::new(false);

static DOES_EXIT_WAIT: AtomicBool = AtomicBool::new(false);
/// Set once a thread has begun to exit. No attach begins after that.
static IS_EXITING: AtomicBool = AtomicBool::new(false);

/// A thread holds this lock for the whole of an attach.
static ATTACHING: ReentrantLock = ReentrantLock(AtomicU64::new(0));
/// A thread holds this lock while it goes through the dynamic linker's list of loaded libraries.
pub static LISTING_LIBRARIES: ReentrantLock = ReentrantLock(AtomicU64::new(0));

/// How long a thread waits for a [`ReentrantLock`] before it goes on without the lock. The wait
/// needs a limit, because the attach may itself be waiting for a lock that the exiting or forking
/// thread holds.
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);

/// A lock that stores the id of the thread that holds it, or zero. That thread may take the lock
/// again, which happens when CUPTI itself forks during an attach.
pub struct ReentrantLock(AtomicU64);

/// Releases a [`ReentrantLock`] when it is dropped. The guard holds `None`, and releases nothing,
/// if its thread had the lock already or timed out.
pub struct LockGuard(Option<&'static ReentrantLock>);

impl ReentrantLock {
    pub fn lock(&'static self) -> LockGuard {
        static HANDLES_FORKS: Once<bool> = Once::new();
        HANDLES_FORKS.get_or_init(|| {
            os::at_fork(before_fork, in_parent, in_child);
            true
        });
        self.wait_and_take()
    }

    fn wait_and_take(&'static self) -> LockGuard {
        let this_thread = thread_id();
        if self.0.load(Relaxed) == this_thread {
            return LockGuard(None);
        }
        os::wait_until(LOCK_TIMEOUT, || {
            self.0.compare_exchange(0, this_thread, Acquire, Relaxed).is_ok()
        });
        LockGuard((self.0.load(Relaxed) == this_thread).then_some(self))
    }
}

impl Drop for LockGuard {
    fn drop(&mut self) {
        self.0.inspect(|lock| lock.0.store(0, Release));
    }
}

thread_local! {
    /// The guards of both locks, which the forking thread holds from before the `fork` until after
    /// it.
    static FORK_GUARDS: Cell<Option<ManuallyDrop<[LockGuard; 2]>>> = const { Cell::new(None) };
}

extern "C" fn before_fork() {
    let held = FORK_GUARDS.take().map(ManuallyDrop::into_inner);
    let held =
        held.unwrap_or_else(|| [&ATTACHING, &LISTING_LIBRARIES].map(ReentrantLock::wait_and_take));
    FORK_GUARDS.set(Some(ManuallyDrop::new(held)));
}

extern "C" fn in_parent() {
    drop(FORK_GUARDS.take().map(ManuallyDrop::into_inner));
}

extern "C" fn in_child() {
    FORK_GUARDS.take();
    [&ATTACHING, &LISTING_LIBRARIES].iter().for_each(|lock| lock.0.store(0, Relaxed));
    IS_FORKED.store(HAS_CUPTI.load(Relaxed), Relaxed);
}

/// Begins an attach: `exit` and `fork` wait until the result is dropped. Returns `None` if the
/// process is exiting already.
pub fn begin() -> Option<LockGuard> {
    let held = ATTACHING.lock();
    (!IS_EXITING.load(Relaxed)).then_some(held)
}

/// Runs `attach`, and makes an `exit` on any other thread wait until the attach is done.
///
/// Exit handlers run in the reverse order of their registration. So a background thread registers
/// this crate's waiting handler again and again, to keep it ahead of the handlers that CUPTI adds
/// meanwhile. That matters when a thread other than the main one exits, and CUPTI is not this
/// crate's patched copy, which registers no exit handlers.
///
/// Don't call this from a library's constructor, where a new thread can't start.
///
/// ```
/// assert_eq!(range_backend_cupti::with_exit_held_back(|| 7), 7);
/// ```
pub fn with_exit_held_back<R>(attach: impl FnOnce() -> R) -> R {
    // Each channel signals by the drop of its sender, which also happens if `attach` panics.
    let (ready, is_ready) = mpsc::channel::<()>();
    let (done, is_done) = mpsc::channel::<()>();
    let keep_registering = move || {
        os::at_exit(wait_at_exit);
        drop(ready);
        while is_done.recv_timeout(Duration::from_micros(1)) == Err(RecvTimeoutError::Timeout) {
            os::at_exit(wait_at_exit);
        }
    };
    thread::scope(|scope| {
        let _done = done;
        _ = thread::Builder::new().spawn_scoped(scope, keep_registering);
        _ = is_ready.recv();
        attach()
    })
}

extern "C" fn wait_at_exit() {
    let _held = ATTACHING.wait_and_take();
    IS_EXITING.store(true, Relaxed);
}

/// Makes an exit from the main thread wait, before any exit handler runs, for an attach that is in
/// progress on another thread.
///
/// Call this on the main thread. In a shared library it does nothing, because its thread-local
/// destructor would keep the library from being unloaded.
///
/// ```
/// range_backend_cupti::make_exit_wait_for_attach();
/// ```
pub fn make_exit_wait_for_attach() {
    /// Waits in its destructor. The C library runs the destructors of the exiting thread's
    /// thread-locals before any exit handler.
    struct Waiter;

    impl Drop for Waiter {
        fn drop(&mut self) {
            wait_at_exit();
        }
    }

    thread_local!(static WAITER: Waiter = const { Waiter });
    if is_in_executable() {
        WAITER.with(|_| DOES_EXIT_WAIT.store(true, Relaxed));
    }
}

/// Whether [`make_exit_wait_for_attach`] has taken effect, so that an attach may begin at any moment.
///
/// ```
/// assert!(!range_backend_cupti::does_exit_wait_for_attach());
/// ```
#[must_use]
pub fn does_exit_wait_for_attach() -> bool {
    DOES_EXIT_WAIT.load(Relaxed)
}

#[cfg(target_os = "linux")]
fn is_in_executable() -> bool {
    // SAFETY: all zeros is a valid `Dl_info`, and `dladdr` takes any address.
    unsafe {
        let base_of = |address| {
            let mut found: libc::Dl_info = std::mem::zeroed();
            libc::dladdr(address, &mut found);
            found.dli_fbase
        };
        let program_headers = libc::getauxval(libc::AT_PHDR) as *const libc::c_void;
        base_of(program_headers) == base_of((&raw const IS_EXITING).cast())
    }
}

#[cfg(not(target_os = "linux"))]
fn is_in_executable() -> bool {
    false
}

#[test]
fn a_panic_in_the_attach_reaches_the_caller() {
    assert!(std::panic::catch_unwind(|| with_exit_held_back(|| panic!("no CUPTI"))).is_err());
}
