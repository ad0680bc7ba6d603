//! The guards that keep the engine and its backends from disturbing marked code.

use core::marker::PhantomData;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicU32, compiler_fence};

std::thread_local! {
    /// How many `ReentrancyGuard`s live here. It has no destructor, so it is there for as long as the thread runs.
    static GUARDS: AtomicU32 = const { AtomicU32::new(0) };
}

#[inline(always)]
fn guards() -> u32 {
    GUARDS.with(|guards| guards.load(Relaxed))
}

/// A signal handler reads the count, so the compiler must not move guarded work across a change of it.
#[inline(always)]
fn add_guards(count: u32) {
    compiler_fence(SeqCst);
    GUARDS.with(|own| own.store(guards().wrapping_add(count), Relaxed));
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
        if is_guarded() {
            return None;
        }
        GUARDS.with(|guards| guards.store(1, Relaxed));
        compiler_fence(SeqCst);
        Some(Self(PhantomData))
    }
}

impl Drop for ReentrancyGuard {
    #[inline]
    fn drop(&mut self) {
        add_guards(1_u32.wrapping_neg());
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
