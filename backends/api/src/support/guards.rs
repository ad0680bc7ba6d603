//! The guards that keep the engine and its backends from disturbing marked code.

use super::thread_state::THREAD;
use core::marker::PhantomData;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicU64, compiler_fence};

#[inline(always)]
fn guards() -> u32 {
    THREAD.with(|thread| thread.guards.load(Relaxed))
}

/// A signal handler reads the count, so the compiler must not move guarded work across a change of it.
#[inline(always)]
fn add_guards(count: u32) {
    compiler_fence(SeqCst);
    THREAD.with(|thread| thread.guards.store(guards().wrapping_add(count), Relaxed));
    compiler_fence(SeqCst);
}

#[inline(always)]
pub fn is_guarded() -> bool {
    guards() != 0
}

/// While one lives, marked code on this thread opens no range and evaluates no option.
///
/// ```
/// # use range_backend::ReentrancyGuard;
/// let _guard = ReentrancyGuard::enter();
/// assert!(ReentrancyGuard::try_enter().is_none());
/// ```
#[derive(Debug)]
pub struct ReentrancyGuard(PhantomData<*const ()>);

impl ReentrancyGuard {
    /// Guards this thread, whether or not it is guarded already.
    #[inline]
    #[must_use]
    pub fn enter() -> Self {
        add_guards(1);
        Self(PhantomData)
    }

    /// Guards this thread. Returns `None` if it is guarded already.
    #[inline]
    #[must_use]
    pub fn try_enter() -> Option<Self> {
        if is_guarded() { None } else { Some(Self::enter()) }
    }
}

impl Drop for ReentrancyGuard {
    #[inline]
    fn drop(&mut self) {
        add_guards(1_u32.wrapping_neg());
    }
}

const SEALED: u32 = 1 << 24;

/// How many ranges were refused under a [`Seal`].
pub static REFUSED: AtomicU64 = AtomicU64::new(0);

/// A `ReentrancyGuard` around code that calls nothing marked. A range that it refuses comes from a
/// signal handler, and is one that the user wanted.
pub struct Seal(PhantomData<*const ()>);

impl Seal {
    #[inline]
    #[must_use]
    pub fn enter() -> Self {
        add_guards(SEALED);
        Self(PhantomData)
    }

    /// Counts a range as [`REFUSED`] if this thread is sealed, and says whether it is.
    #[inline]
    pub fn refuses() -> bool {
        let is_sealed = guards() >= SEALED;
        if is_sealed {
            REFUSED.fetch_add(1, Relaxed);
        }
        is_sealed
    }
}

impl Drop for Seal {
    #[inline]
    fn drop(&mut self) {
        add_guards(SEALED.wrapping_neg());
    }
}

/// Puts this thread's `errno` back when it is dropped.
///
/// A marked wrapper of a C function closes its range between the failed call and its caller's look
/// at the error. Any lock, allocation or system call of ours could overwrite it there.
pub struct ErrnoGuard(#[cfg(any(unix, windows))] errno::Errno);

impl ErrnoGuard {
    #[inline]
    #[must_use]
    pub fn save() -> Self {
        Self(
            #[cfg(any(unix, windows))]
            errno::errno(),
        )
    }
}

impl Drop for ErrnoGuard {
    #[inline]
    fn drop(&mut self) {
        #[cfg(any(unix, windows))]
        errno::set_errno(self.0);
    }
}
