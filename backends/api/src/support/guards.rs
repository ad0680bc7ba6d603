//! The two guards that keep the engine and its backends from disturbing marked code.

use core::cell::Cell;
use core::marker::PhantomData;

std::thread_local! {
    /// How many `ReentrancyGuard`s live on this thread. It has no destructor, so it is there for as
    /// long as the thread runs.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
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
        DEPTH.with(|depth| depth.set(depth.get().wrapping_add(1)));
        Self(PhantomData)
    }

    /// Guards this thread. Returns `None` if it is guarded already.
    #[inline]
    #[must_use]
    pub fn try_enter() -> Option<Self> {
        if DEPTH.get() == 0 { Some(Self::enter()) } else { None }
    }
}

impl Drop for ReentrancyGuard {
    #[inline]
    fn drop(&mut self) {
        DEPTH.with(|depth| depth.set(depth.get().wrapping_sub(1)));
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
