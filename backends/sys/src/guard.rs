//! Guards that keep the engine and its backends from disturbing marked code: they prevent
//! re-entrant ranges, and preserve `errno`.

use core::cell::Cell;
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::compiler_fence;

std::thread_local! {
    /// The sum of the weights of this thread's live guards. The variable has no destructor, so it
    /// stays usable for as long as the thread runs.
    static GUARDS: Cell<u32> = const { Cell::new(0) };
}

/// Keeps marked code on this thread from opening ranges. A [`BackendGuard`] has the weight 1 and a
/// [`ReentrancyGuard`] has 2, so a sum of 1 means exactly one `BackendGuard`.
///
/// It points to the thread's sum, because each access to a thread-local is slow in a debug build.
/// A signal handler may read the sum, so fences keep the compiler from moving guarded work across
/// a change.
#[derive(Debug)]
struct Guard<const WEIGHT: u32>(*mut u32);

impl<const WEIGHT: u32> Guard<WEIGHT> {
    #[inline(always)]
    fn enter() -> Self {
        let place = GUARDS.with(Cell::as_ptr);
        // SAFETY: only this thread uses its sum.
        *unsafe { &mut *place } += WEIGHT;
        compiler_fence(SeqCst);
        Self(place)
    }

    #[inline(always)]
    fn try_enter() -> Option<Self> {
        let place = GUARDS.with(Cell::as_ptr);
        // SAFETY: only this thread uses its sum.
        let sum @ 0 = (unsafe { &mut *place }) else { return None };
        *sum = WEIGHT;
        compiler_fence(SeqCst);
        Some(Self(place))
    }
}

impl<const WEIGHT: u32> Drop for Guard<WEIGHT> {
    #[inline(always)]
    fn drop(&mut self) {
        compiler_fence(SeqCst);
        // SAFETY: the pointer makes the guard `!Send`, so this is the thread that has the sum.
        *unsafe { &mut *self.0 } -= WEIGHT;
    }
}

/// While this guard lives, marked code on this thread opens no range and evaluates no option.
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

    /// The address of a number that is zero unless this thread has a guard. It is for a signal
    /// handler on this thread, which must not look up a thread-local.
    #[must_use]
    pub fn counter() -> *mut u32 {
        GUARDS.with(Cell::as_ptr)
    }

    /// Whether this thread has a guard of either kind.
    #[inline]
    #[must_use]
    pub fn is_held() -> bool {
        GUARDS.get() != 0
    }
}

/// A variant of [`ReentrancyGuard`] that range-core holds around a backend's `begin` or `end` when
/// no other code runs under the guard.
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

    /// Whether this thread holds exactly one `BackendGuard`, and no other guard.
    ///
    /// A backend that calls no marked code can use this when a range is refused: if the result is
    /// `true`, the range must be in a signal handler that interrupted the backend.
    #[must_use]
    pub fn is_only_guard() -> bool {
        GUARDS.get() == 1
    }
}

/// Restores this thread's `errno` when the guard is dropped.
///
/// When a marked function wraps a C function, its range ends after the C function has failed and
/// before the caller reads `errno`. Any lock, allocation or system call in range-core or a backend
/// could overwrite `errno` in between.
///
/// ```
/// let before = std::io::Error::last_os_error().raw_os_error();
/// let guard = range_sys::guard::ErrnoGuard::save();
/// assert!(std::fs::metadata("no such file").is_err());
/// drop(guard);
/// assert_eq!(std::io::Error::last_os_error().raw_os_error(), before);
/// ```
pub struct ErrnoGuard {
    /// The address of `errno`, and its value. Keeping the address avoids a second call of
    /// `__errno_location`, which the errno crate would make.
    #[cfg(target_os = "linux")]
    saved: (*mut libc::c_int, libc::c_int),
    #[cfg(all(any(unix, windows), not(target_os = "linux")))]
    saved: errno::Errno,
}

impl ErrnoGuard {
    /// Saves the current value of `errno`.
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
        // SAFETY: the raw pointer makes the guard `!Send`, so this is the thread that saved the
        // address. A thread's `errno` lives as long as the thread does.
        #[cfg(target_os = "linux")]
        unsafe {
            *self.saved.0 = self.saved.1
        };
        #[cfg(all(any(unix, windows), not(target_os = "linux")))]
        errno::set_errno(self.saved);
    }
}

/// An [`ErrnoGuard`] and a [`ReentrancyGuard`], for code that calls a backend or takes a lock at a
/// time other than the beginning or end of a range.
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
