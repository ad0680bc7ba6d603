//! Keeps `exit` and `fork` away from an attach, which takes a tenth of a second.
//!
//! CUPTI registers exit handlers while it loads and subscribes, and crashes if another thread runs those
//! before it is done. A child that is forked meanwhile inherits its locks.

use range_sys::once::Once;
use range_sys::os;
use range_sys::os::thread_id;
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

/// Whether this process or one that it was forked from has loaded CUPTI, and whether it was the latter.
pub static HAS_CUPTI: AtomicBool = AtomicBool::new(false);
pub static IS_FORKED: AtomicBool = AtomicBool::new(false);

static DOES_EXIT_WAIT: AtomicBool = AtomicBool::new(false);
static IS_EXITING: AtomicBool = AtomicBool::new(false);

/// A thread holds the first lock for the whole of an attach, and the second while it lists the libraries.
static ATTACHING: Lock = Lock(AtomicU64::new(0));
pub static LOOKING: Lock = Lock(AtomicU64::new(0));

/// How long `exit` and `fork` wait. The attach may itself be waiting for a lock that their thread has.
const PATIENCE: Duration = Duration::from_secs(10);

/// It has the id of the thread that holds it. That thread may take it again, as when CUPTI itself forks.
pub struct Lock(AtomicU64);

/// It has no lock to release if its thread had that already, or gave up waiting.
pub struct Held(Option<&'static Lock>);

impl Lock {
    pub fn lock(&'static self) -> Held {
        static HANDLES_FORKS: Once<bool> = Once::new();
        HANDLES_FORKS.get_or_init(|| {
            os::at_fork(before_fork, in_parent, in_child);
            true
        });
        self.wait_and_take()
    }

    fn wait_and_take(&'static self) -> Held {
        let own = thread_id();
        if self.0.load(Relaxed) == own {
            return Held(None);
        }
        os::wait_until(PATIENCE, || self.0.compare_exchange(0, own, Acquire, Relaxed).is_ok());
        Held((self.0.load(Relaxed) == own).then_some(self))
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.0.inspect(|lock| lock.0.store(0, Release));
    }
}

thread_local! {
    static FORKING: Cell<Option<ManuallyDrop<[Held; 2]>>> = const { Cell::new(None) };
}

extern "C" fn before_fork() {
    let held = FORKING.take().map(ManuallyDrop::into_inner);
    let held = held.unwrap_or_else(|| [&ATTACHING, &LOOKING].map(Lock::wait_and_take));
    FORKING.set(Some(ManuallyDrop::new(held)));
}

extern "C" fn in_parent() {
    drop(FORKING.take().map(ManuallyDrop::into_inner));
}

extern "C" fn in_child() {
    FORKING.take();
    [&ATTACHING, &LOOKING].iter().for_each(|lock| lock.0.store(0, Relaxed));
    IS_FORKED.store(HAS_CUPTI.load(Relaxed), Relaxed);
}

/// Holds `exit` and `fork` back until the result is dropped. Gives `None` if the process is exiting already.
pub fn begin() -> Option<Held> {
    let held = ATTACHING.lock();
    (!IS_EXITING.load(Relaxed)).then_some(held)
}

/// Runs `attach`, while another thread registers our exit handler again and again.
///
/// The latest handler runs first, so this keeps ours ahead of those that CUPTI adds meanwhile. It is for an
/// exit from a thread other than the main one, with a CUPTI that is not our copy. Don't call it from a library's constructor, where no thread starts.
///
/// ```
/// assert_eq!(range_backend_cupti::with_exit_held_back(|| 7), 7);
/// ```
pub fn with_exit_held_back<R>(attach: impl FnOnce() -> R) -> R {
    let is_done = AtomicBool::new(false);
    let (ready, is_ready) = mpsc::channel::<()>();
    let renew = || {
        os::at_exit(wait_at_exit);
        drop(ready);
        while !is_done.load(Relaxed) {
            os::at_exit(wait_at_exit);
            thread::sleep(Duration::from_micros(1));
        }
    };
    thread::scope(|scope| {
        _ = thread::Builder::new().spawn_scoped(scope, renew);
        _ = is_ready.recv();
        let attached = attach();
        is_done.store(true, Relaxed);
        attached
    })
}

extern "C" fn wait_at_exit() {
    let _held = ATTACHING.wait_and_take();
    IS_EXITING.store(true, Relaxed);
}

/// Makes an exit from the main thread wait for an attach on another, before any exit handler runs.
///
/// Call it on the main thread. It does nothing in a shared library, which it would keep from being unloaded.
///
/// ```
/// range_backend_cupti::make_exit_wait_for_attach();
/// ```
pub fn make_exit_wait_for_attach() {
    /// The C library runs the destructors of the exiting thread's thread-locals first.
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
