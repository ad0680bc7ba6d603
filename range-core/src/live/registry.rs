//! The process's settings, and the one lock, which guards them and the gates.
//!
//! Code under the lock calls no backend, option or allocator, because any of those may wait for a
//! thread that is waiting for the lock.

use super::binding;
use super::gate::Gates;
use super::route::{Route, UNRESOLVED};
use super::slot::{self, Slot};
use super::thread_names;
use crate::backend_trait::Backend;
use crate::duration;
use crate::errno::ErrnoGuard;
use crate::filter;
use crate::support::atomic_ref::AtomicRef;
use crate::support::heap::HeapStr;
use crate::support::os;
use crate::support::reentrancy::ReentrancyGuard;
use core::cell::Cell;
use core::fmt;
use core::mem::ManuallyDrop;
use core::sync::atomic::{AtomicBool, Ordering};
use core::time::Duration;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub struct Registry {
    pub filter: Option<HeapStr>,
    /// `NVTX_RANGE_FILTER`, while it is in force and this is the process that read it.
    pub filter_to_check: Option<&'static str>,
    pub throttle: Throttle,
    /// The hook of `set_sync`.
    pub sync: Option<Arc<dyn Fn() + Send + Sync>>,
    pub gates: Gates<Route>,
}

/// The throttle's setting.
#[derive(Clone, Copy)]
pub struct Throttle {
    /// A site whose calls average less is muted. Zero is off.
    pub least: Duration,
    /// Counts the times that it was set, from 1. A site stays muted only for one of them.
    pub round: usize,
}

static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    filter: None,
    filter_to_check: None,
    throttle: Throttle { least: Duration::ZERO, round: 1 },
    sync: None,
    gates: Gates::new(&UNRESOLVED),
});

// These are written under the lock, and read without it.
static HAS_READ_ENVIRONMENT: AtomicBool = AtomicBool::new(false);
static IS_ENABLED: AtomicBool = AtomicBool::new(false);

std::thread_local! {
    /// Whether this thread has the lock, or is waiting for it.
    static IS_LOCKING: Cell<bool> = const { Cell::new(false) };
    /// The lock, held across `fork` so that the child doesn't inherit it from a thread it lacks.
    static FORKING: Cell<Option<ManuallyDrop<Locked>>> = const { Cell::new(None) };
}

/// The lock. The guards outlast it: a signal handler that runs marked code must not wait for it.
struct Locked {
    registry: MutexGuard<'static, Registry>,
    _guards: (Locking, ReentrancyGuard, ErrnoGuard),
}

struct Locking;

impl Drop for Locking {
    fn drop(&mut self) {
        IS_LOCKING.set(false);
    }
}

fn lock() -> Locked {
    let _guards = (Locking, ReentrancyGuard::enter(), ErrnoGuard::new());
    IS_LOCKING.set(true);
    Locked { registry: REGISTRY.lock().unwrap_or_else(PoisonError::into_inner), _guards }
}

/// Runs `work` under the lock.
pub fn with<R>(work: impl FnOnce(&mut Registry) -> R) -> R {
    start();
    work(&mut lock().registry)
}

#[inline]
fn start() {
    if !HAS_READ_ENVIRONMENT.load(Ordering::Acquire) {
        read_environment();
    }
}

#[cold]
fn read_environment() {
    let _guards = (ReentrancyGuard::enter(), ErrnoGuard::new());
    // This comes before the lock is first taken. Racing threads each register, which is harmless.
    os::at_fork(before_fork, in_parent, in_child);
    let is_enabled = os::variable(c"NVTX_DISABLE").is_none();
    let text = os::variable(c"NVTX_RANGE_FILTER");
    let checked = text.as_deref().map_or(Ok(()), filter::check);
    let text = text.as_deref().filter(|_| checked.is_ok());
    let mut filter = text.map(HeapStr::new);
    static KEPT: AtomicRef<HeapStr> = AtomicRef::empty();
    let filter_to_check = text.map(|text| &**KEPT.get_or_insert_with(|| HeapStr::new(text)));
    let least = os::variable(c"NVTX_RANGE_THROTTLE")
        .map_or(Ok(Duration::ZERO), |text| duration::parse(&text));

    let mut locked = lock();
    if HAS_READ_ENVIRONMENT.load(Ordering::Relaxed) {
        return;
    }
    locked.registry.filter = filter.take();
    locked.registry.filter_to_check = filter_to_check;
    locked.registry.throttle.least = least.as_ref().copied().unwrap_or_default();
    IS_ENABLED.store(is_enabled, Ordering::Relaxed);
    HAS_READ_ENVIRONMENT.store(true, Ordering::Release);
    drop(locked);

    if let Err(error) = checked {
        os::warn(format_args!("ignoring NVTX_RANGE_FILTER: {error}"));
    }
    if let Err(error) = least {
        os::warn(format_args!("ignoring NVTX_RANGE_THROTTLE: {error}"));
    }
}

#[inline]
pub fn is_enabled() -> bool {
    start();
    IS_ENABLED.load(Ordering::Relaxed)
}

pub fn set_enabled(enabled: bool) {
    with(|registry| {
        if IS_ENABLED.swap(enabled, Ordering::Relaxed) != enabled {
            registry.gates.reset();
        }
    });
}

pub fn set_filter(filter: &str) {
    let _guards = (ReentrancyGuard::enter(), ErrnoGuard::new());
    let new = HeapStr::new(filter);
    let _old = with(|registry| {
        registry.gates.reset();
        registry.filter_to_check = None;
        registry.filter.replace(new)
    });
}

/// Sends ranges to `backend` until the handle is dropped.
///
/// Any number of backends can be installed. One that is installed twice gets each range once, and
/// stays until both handles have gone. The engine keeps a little memory for each site that a
/// backend has seen, so install the same one again sooner than make a new one each time.
pub fn install<B: Backend>(backend: &'static B) -> Installed {
    let _guards = (ReentrancyGuard::enter(), ErrnoGuard::new());
    let slot = Slot::of(backend);
    if with(|registry| slot.add_install().then(|| registry.gates.reset())).is_some() {
        thread_names::replay(backend);
    }
    Installed(slot)
}

/// Keeps a backend installed, until it is dropped.
#[must_use = "the backend is uninstalled when this is dropped"]
pub struct Installed(&'static Slot);

impl core::panic::UnwindSafe for Installed {}
impl core::panic::RefUnwindSafe for Installed {}

impl Drop for Installed {
    fn drop(&mut self) {
        with(|registry| self.0.remove_install().then(|| registry.gates.reset()));
    }
}

impl fmt::Debug for Installed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Installed").finish_non_exhaustive()
    }
}

extern "C" fn before_fork() {
    // The handlers may be registered twice, and a signal handler may fork under the lock.
    if !IS_LOCKING.get() {
        FORKING.set(Some(ManuallyDrop::new(lock())));
    }
}

extern "C" fn in_parent() {
    // `errno` may now say why `fork` failed.
    let _errno = ErrnoGuard::new();
    drop(FORKING.take().map(ManuallyDrop::into_inner));
}

/// A tool's handles from the parent mean nothing here, so every backend learns of its sites anew.
extern "C" fn in_child() {
    let Some(mut locked) = FORKING.take().map(ManuallyDrop::into_inner) else { return };
    locked.registry.gates.reset();
    locked.registry.filter_to_check = None;
    drop(locked);
    let _guards = (ReentrancyGuard::enter(), ErrnoGuard::new());
    binding::forked();
    thread_names::forked();
    slot::all().for_each(|slot| slot.backend.forked());
}
