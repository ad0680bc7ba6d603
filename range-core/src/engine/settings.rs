//! The process's settings, and the *settings lock*, which protects them and all writes to the
//! gates.
//!
//! Code that holds the lock must not call a backend, a lazy option or the global allocator. Any of
//! those may wait for a thread that is itself waiting for the lock, which would deadlock.

use super::gate::Gates;
use super::route::{Route, UNRESOLVED};
use crate::environment::Environment;
use core::cell::Cell;
use core::mem::ManuallyDrop;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicUsize};
use core::time::Duration;
use range_sys::atomic_ref::AtomicRef;
use range_sys::guard::{self, ErrnoGuard, ReentrancyGuard};
use range_sys::heap::{Box, System, Vec};
use range_sys::once::Once;
use range_sys::os;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub struct Settings {
    pub filter: Option<Box<str>>,
    /// Whether the filter came from `NVTX_RANGE_FILTER`, and so is checked for unmatched entries at
    /// exit. It is `false` in a forked child, so that only the parent warns.
    pub is_filter_from_environment: bool,
    /// The throttle mutes a site whose calls take less than this on average. Zero turns it off.
    pub throttle: Duration,
    /// The hook of `set_sync`.
    pub sync: Option<Arc<dyn Fn() + Send + Sync>>,
    /// The id and name of each living thread that `name_thread` has named.
    pub thread_names: Vec<(u64, Box<str>)>,
    pub gates: Gates<Route>,
}

static SETTINGS: Mutex<Settings> = Mutex::new(Settings {
    filter: None,
    is_filter_from_environment: false,
    throttle: Duration::ZERO,
    sync: None,
    thread_names: Vec::new_in(System),
    gates: Gates::new(&UNRESOLVED),
});

/// The on/off switch for all ranges. It is written under the lock, and read without the lock.
static IS_ENABLED: AtomicBool = AtomicBool::new(false);

pub static IS_THROTTLE_SET: AtomicBool = AtomicBool::new(false);

/// How many forks lie between the first process and this one.
pub static FORK_COUNT: AtomicUsize = AtomicUsize::new(0);

std::thread_local! {
    /// Whether this thread has the lock, or is waiting for it.
    static IS_LOCKING: Cell<bool> = const { Cell::new(false) };
    /// The lock, and the id that the forking thread has in the parent. The forking thread holds the
    /// lock across `fork`, so that the child doesn't inherit it locked by a thread that the child
    /// lacks.
    static FORKING: Cell<Option<(ManuallyDrop<Locked>, u64)>> = const { Cell::new(None) };
}

/// The held lock. `_guards` is dropped after the lock is released, so that marked code in a signal
/// handler on this thread is refused instead of deadlocking on the lock.
struct Locked {
    settings: MutexGuard<'static, Settings>,
    _guards: (Locking, (ErrnoGuard, ReentrancyGuard)),
}

/// Clears [`IS_LOCKING`] when it is dropped.
struct Locking;

impl Drop for Locking {
    fn drop(&mut self) {
        IS_LOCKING.set(false);
    }
}

#[inline(never)]
fn lock() -> Locked {
    let _guards = (Locking, guard::both());
    IS_LOCKING.set(true);
    Locked { settings: SETTINGS.lock().unwrap_or_else(PoisonError::into_inner), _guards }
}

/// Runs `work` under the lock.
pub fn with<R>(work: impl FnOnce(&mut Settings) -> R) -> R {
    ensure_initialized();
    let mut locked = lock();
    let before = locked.settings.gates.version();
    let result = work(&mut locked.settings);
    let watcher = WATCHER.get().filter(|_| locked.settings.gates.version() != before);
    drop(locked);
    watcher.inspect(|watcher| watcher());
    result
}

static WATCHER: AtomicRef<fn()> = AtomicRef::empty();

/// Sets a callback that runs whenever the backends that a site's ranges go to may have changed. That
/// is after a change of the switch, the filter, the throttle or the installed backends, and in the
/// child of a `fork`. It replaces any earlier callback.
///
/// Use it to forget an answer of [`Site::is_idle`](crate::backend::Site::is_idle). It may run
/// wherever a range does, so it must not allocate or take a lock.
///
/// ```
/// use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
///
/// static HAS_CHANGED: AtomicBool = AtomicBool::new(false);
/// range_core::backend::watch_settings(&((|| HAS_CHANGED.store(true, Relaxed)) as fn()));
/// range_core::set_enabled(false);
/// assert!(HAS_CHANGED.load(Relaxed));
/// ```
pub fn watch_settings(watcher: &'static fn()) {
    WATCHER.set(Some(watcher));
}

/// Runs `change` under the lock, and makes every site resolve its route again.
pub fn change<R>(change: impl FnOnce(&mut Settings) -> R) -> R {
    with(|settings| {
        settings.gates.reset();
        change(settings)
    })
}

static INITIALIZED: Once<bool> = Once::new();

#[inline]
fn ensure_initialized() {
    if INITIALIZED.get().is_none() {
        read_environment();
    }
}

#[cold]
fn read_environment() {
    let _guards = guard::both();
    INITIALIZED.get_or_init(|| {
        os::at_fork(before_fork, in_parent, in_child);
        let Environment { is_disabled, filter, throttle } = Environment::read();
        let settings = &mut lock().settings;
        settings.is_filter_from_environment = filter.is_some();
        settings.filter = filter;
        settings.throttle = throttle.unwrap_or_default();
        IS_THROTTLE_SET.store(throttle.is_some(), Relaxed);
        IS_ENABLED.store(!is_disabled, Relaxed);
        true
    });
}

#[inline]
pub fn is_enabled() -> bool {
    ensure_initialized();
    IS_ENABLED.load(Relaxed)
}

/// Switches all ranges on or off. Returns `true` if the switch has changed.
pub fn set_enabled(enabled: bool) -> bool {
    with(|settings| {
        let is_change = IS_ENABLED.swap(enabled, Relaxed) != enabled;
        if is_change {
            settings.gates.reset();
        }
        is_change
    })
}

pub fn set_filter(filter: &str) {
    change(|settings| {
        settings.is_filter_from_environment = false;
        settings.filter = Some(filter.into());
    });
}

extern "C" fn before_fork() {
    // A signal handler may fork while its thread holds the lock, and must not lock it again.
    if !IS_LOCKING.get() {
        FORKING.set(Some((ManuallyDrop::new(lock()), os::thread_id())));
    }
}

extern "C" fn in_parent() {
    // If `fork` has failed, `errno` holds the reason, and unlocking must not overwrite it.
    let _errno = ErrnoGuard::save();
    if let Some((locked, _)) = FORKING.take() {
        drop(ManuallyDrop::into_inner(locked));
    }
}

/// Runs in the child of a `fork`. The handles that tools gave to the parent are not valid in the
/// child, so every site is registered again.
extern "C" fn in_child() {
    FORK_COUNT.fetch_add(1, Relaxed);
    Route::retire_all();
    WATCHER.get().inspect(|watcher| watcher());
    let Some((locked, id_in_parent)) = FORKING.take() else { return };
    let settings = &mut ManuallyDrop::into_inner(locked).settings;
    settings.gates.reset();
    settings.is_filter_from_environment = false;
    // Only this thread lives on, and it has a new id.
    settings.thread_names.retain(|named| named.0 == id_in_parent);
    settings.thread_names.iter_mut().for_each(|named| named.0 = os::thread_id());
}
