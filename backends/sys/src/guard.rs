//! The guards that keep the engine and its backends from disturbing marked code.

use core::marker::PhantomData;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicU32, compiler_fence};

std::thread_local! {
    /// The sum of the weights of this thread's guards. It has no destructor, so it is there for as long as the thread runs.
    static GUARDS: AtomicU32 = const { AtomicU32::new(0) };
}

#[inline(always)]
fn guards() -> u32 {
    GUARDS.with(|guards| guards.load(Relaxed))
}

/// A signal handler reads the sum, so the compiler must not move guarded work across a change of it.
#[inline(always)]
fn change_guards(change: impl FnOnce(u32) -> u32) {
    compiler_fence(SeqCst);
    GUARDS.with(|guards| guards.store(change(guards.load(Relaxed)), Relaxed));
    compiler_fence(SeqCst);
}

/// Keeps marked code on this thread from opening ranges. The weight tells the two kinds of guard apart.
#[derive(Debug)]
struct Guard<const WEIGHT: u32>(PhantomData<*const ()>);

impl<const WEIGHT: u32> Guard<WEIGHT> {
    #[inline(always)]
    fn enter() -> Self {
        change_guards(|sum| sum.wrapping_add(WEIGHT));
        Self(PhantomData)
    }

    #[inline(always)]
    fn try_enter() -> Option<Self> {
        if guards() != 0 {
            return None;
        }
        Some(Self::enter())
    }
}

impl<const WEIGHT: u32> Drop for Guard<WEIGHT> {
    #[inline(always)]
    fn drop(&mut self) {
        change_guards(|sum| sum.wrapping_sub(WEIGHT));
    }
}

/// While one lives, marked code on this thread opens no range and evaluates no option.
///
/// ```
/// # use range_sys::guard::ReentrancyGuard;
/// let _guard = ReentrancyGuard::enter();
/// assert!(ReentrancyGuard::try_enter().is_none());
/// ```
#[derive(Debug)]
pub struct ReentrancyGuard {
    _guard: Guard<2>,
}

impl ReentrancyGuard {
    /// Guards this thread, whether or not it is guarded already.
    #[inline]
    #[must_use]
    pub fn enter() -> Self {
        Self { _guard: Guard::enter() }
    }

    /// Guards this thread. Returns `None` if it is guarded already.
    #[inline]
    #[must_use]
    pub fn try_enter() -> Option<Self> {
        Some(Self { _guard: Guard::try_enter()? })
    }
}

/// The [`ReentrancyGuard`] that range-core holds while nothing runs but a backend's `begin` or `end`.
///
/// ```
/// # use range_sys::guard::{BackendGuard, ReentrancyGuard};
/// let _in_backend = BackendGuard::enter();
/// assert!(BackendGuard::is_only_guard());
/// let _on_purpose = ReentrancyGuard::enter();
/// assert!(!BackendGuard::is_only_guard());
/// ```
#[derive(Debug)]
pub struct BackendGuard {
    _guard: Guard<1>,
}

impl BackendGuard {
    /// Guards this thread, whether or not it is guarded already.
    #[inline(always)]
    #[must_use]
    pub fn enter() -> Self {
        Self { _guard: Guard::enter() }
    }

    /// Guards this thread. Returns `None` if it is guarded already.
    #[inline(always)]
    #[must_use]
    pub fn try_enter() -> Option<Self> {
        Some(Self { _guard: Guard::try_enter()? })
    }

    /// Whether this thread has one of these guards, and no other.
    ///
    /// If the backend calls no marked code, a range that is refused then must be in a signal handler.
    #[must_use]
    pub fn is_only_guard() -> bool {
        guards() == 1
    }
}

/// Puts this thread's `errno` back when it is dropped.
///
/// A marked wrapper of a C function closes its range between the failed call and its caller's look
/// at the error. Any lock, allocation or system call of ours could overwrite it there.
///
/// ```
/// let before = std::io::Error::last_os_error().raw_os_error();
/// let guard = range_sys::guard::ErrnoGuard::save();
/// assert!(std::fs::metadata("no such file").is_err());
/// drop(guard);
/// assert_eq!(std::io::Error::last_os_error().raw_os_error(), before);
/// ```
pub struct ErrnoGuard {
    /// Keeping the address saves asking the C library for it twice, which the errno crate has to.
    #[cfg(target_os = "linux")]
    saved: (*mut libc::c_int, libc::c_int),
    #[cfg(all(any(unix, windows), not(target_os = "linux")))]
    saved: errno::Errno,
}

impl ErrnoGuard {
    /// Notes the value of `errno`.
    #[inline]
    #[must_use]
    pub fn save() -> Self {
        Self {
            // SAFETY: the C library gives the address of this thread's `errno`.
            #[cfg(target_os = "linux")]
            saved: unsafe {
                let place = libc::__errno_location();
                (place, *place)
            },
            #[cfg(all(any(unix, windows), not(target_os = "linux")))]
            saved: errno::errno(),
        }
    }
}

impl Drop for ErrnoGuard {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the pointer keeps the guard on its thread, whose `errno` lives as long as the thread does.
        #[cfg(target_os = "linux")]
        unsafe {
            *self.saved.0 = self.saved.1
        };
        #[cfg(all(any(unix, windows), not(target_os = "linux")))]
        errno::set_errno(self.saved);
    }
}

/// Both guards, for code that calls a backend or takes a lock outside a range's own beginning or end.
///
/// ```
/// let _guards = range_sys::guard::both();
/// assert!(range_sys::guard::ReentrancyGuard::try_enter().is_none());
/// ```
#[inline]
#[must_use]
pub fn both() -> (ErrnoGuard, ReentrancyGuard) {
    let guard = ReentrancyGuard::enter();
    (ErrnoGuard::save(), guard)
}
