//! The process's settings: the switch, the filter, and who listens.

use super::backend::{self, SLOTS};
use super::gate::{Gate, Gates};
use super::{Busy, nvtx, os};
use crate::filter;
use core::cell::Cell;
use core::ffi::CStr;
use core::mem::ManuallyDrop;
use core::sync::atomic::{AtomicBool, AtomicU8, Ordering};
use std::borrow::Cow;
use std::string::String;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Where a profiler announces itself to NVTX.
const TOOL_VARIABLE: &CStr = match usize::BITS {
    32 => c"NVTX_INJECTION32_PATH",
    _ => c"NVTX_INJECTION64_PATH",
};

struct Settings {
    enabled: bool,
    filter: Cow<'static, str>,
    /// For each backend, how many callers asked it to listen.
    listening: [usize; SLOTS],
}

impl Settings {
    fn listeners(&self) -> u8 {
        let slots = (0..SLOTS).filter(|&slot| self.enabled && self.listening[slot] > 0);
        slots.map(|slot| 1 << slot).sum()
    }

    fn listeners_in(&self, module: &str) -> u8 {
        match self.listeners() {
            listeners if listeners != 0 && filter::admits(&self.filter, module) => listeners,
            _ => 0,
        }
    }
}

struct Board {
    settings: Settings,
    gates: Gates,
}

static BOARD: Mutex<Board> = Mutex::new(Board {
    settings: Settings { enabled: true, filter: Cow::Borrowed(""), listening: [0; SLOTS] },
    gates: Gates { head: None },
});

// Copies that are read without the lock.
static STARTED: AtomicBool = AtomicBool::new(false);
static ENABLED: AtomicBool = AtomicBool::new(false);
static LISTENERS: AtomicU8 = AtomicU8::new(0);

impl Board {
    fn publish(&mut self) {
        ENABLED.store(self.settings.enabled, Ordering::Relaxed);
        LISTENERS.store(self.settings.listeners(), Ordering::Relaxed);
        self.gates.refresh(|module| self.settings.listeners_in(module));
    }
}

fn lock() -> MutexGuard<'static, Board> {
    BOARD.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Reads the environment, the first time that anything needs the board.
#[inline]
fn start() {
    if !STARTED.load(Ordering::Acquire) {
        read_environment();
    }
}

#[cold]
fn read_environment() {
    let _busy = Busy::force();
    // This comes before the lock is first taken. Racing threads each register, which is harmless.
    os::at_fork(before_fork, after_fork, in_child);
    let disabled = os::variable(c"NVTX_DISABLE").is_some();
    let has_tool = os::variable(TOOL_VARIABLE).is_some();
    let filter = os::variable(c"NVTX_RANGE_FILTER").unwrap_or("");
    let checked = filter::check(filter);

    let mut board = lock();
    if STARTED.load(Ordering::Relaxed) {
        return;
    }
    board.settings.enabled = !disabled;
    board.settings.filter = Cow::Borrowed(if checked.is_ok() { filter } else { "" });
    board.settings.listening[0] = usize::from(has_tool && nvtx::BACKEND.is_some());
    board.publish();
    STARTED.store(true, Ordering::Release);
    // Whoever holds stderr may be waiting for the board.
    drop(board);

    if let Err(error) = checked {
        os::warn(format_args!("ignoring NVTX_RANGE_FILTER: {error}"));
    }
    if has_tool && nvtx::BACKEND.is_none() {
        os::warn(format_args!(
            "a profiler is attached, but it will see no ranges: build with range-core's `nvtx` feature"
        ));
    }
}

fn with_board<R>(work: impl FnOnce(&mut Board) -> R) -> R {
    start();
    let _busy = Busy::force();
    work(&mut lock())
}

/// Runs `work` under the one lock, which no `fork` interrupts.
///
/// `work` must not allocate or free: a marked allocator may wait for this lock inside its own.
pub fn exclusive<R>(work: impl FnOnce() -> R) -> R {
    with_board(|_| work())
}

fn change<R>(change: impl FnOnce(&mut Settings) -> R) -> R {
    with_board(|board| {
        let result = change(&mut board.settings);
        board.publish();
        result
    })
}

/// The listeners of a site that is running for the first time.
#[cold]
pub fn admit(gate: &'static Gate) -> u8 {
    with_board(|Board { settings, gates }| gates.admit(gate, |at| settings.listeners_in(at)))
}

pub fn count_listener(slot: usize, by: isize) {
    change(|settings| settings.listening[slot] = settings.listening[slot].wrapping_add_signed(by));
}

pub fn attach_nvtx() {
    change(|settings| settings.listening[0] = usize::from(nvtx::BACKEND.is_some()));
}

pub fn set_enabled(enabled: bool) {
    change(|settings| settings.enabled = enabled);
}

pub fn set_filter(filter: &str) {
    let new = Cow::Owned(String::from(filter));
    drop(change(|settings| core::mem::replace(&mut settings.filter, new)));
}

#[inline]
pub fn is_enabled() -> bool {
    start();
    ENABLED.load(Ordering::Relaxed)
}

#[inline]
pub fn is_listening() -> bool {
    Busy::enter().is_some_and(|_busy| {
        start();
        backend::wanting(LISTENERS.load(Ordering::Relaxed)) != 0
    })
}

type Held = (MutexGuard<'static, Board>, Busy);

std::thread_local! {
    /// The lock, held across `fork` so that the child doesn't inherit it from a thread it lacks.
    static FORKING: Cell<Option<ManuallyDrop<Held>>> = const { Cell::new(None) };
}

extern "C" fn before_fork() {
    // A busy thread may have the lock already: a tool can fork while it starts.
    if let Some(busy) = Busy::enter() {
        FORKING.set(Some(ManuallyDrop::new((lock(), busy))));
    }
}

extern "C" fn after_fork() {
    drop(FORKING.take().map(ManuallyDrop::into_inner));
}

extern "C" fn in_child() {
    after_fork();
    backend::each(backend::ANY, |_, backend| backend.forked());
}
