//! Keeps a range from opening inside another range's options, or inside a backend.

use core::cell::Cell;
use core::marker::PhantomData;

std::thread_local! {
    /// Zero while no guard lives on this thread. Each one adds to it.
    ///
    /// It has no destructor, so it is there for as long as the thread runs.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// While one lives, marked code on this thread opens no range and evaluates no option.
#[derive(Debug)]
pub struct ReentrancyGuard(PhantomData<*const ()>);

impl ReentrancyGuard {
    /// Guards this thread, whether or not it is guarded already.
    #[inline]
    #[must_use]
    pub fn enter() -> Self {
        DEPTH.set(DEPTH.get().wrapping_add(1));
        Self(PhantomData)
    }

    /// Guards this thread. Returns `None` if it is guarded already.
    #[inline]
    pub(crate) fn try_enter() -> Option<Self> {
        (DEPTH.get() == 0).then(Self::enter)
    }
}

impl Drop for ReentrancyGuard {
    #[inline]
    fn drop(&mut self) {
        DEPTH.set(DEPTH.get().wrapping_sub(1));
    }
}

/// Zero if this thread is not guarded.
#[inline]
pub fn depth() -> usize {
    DEPTH.get()
}

/// Guards an unguarded thread during `work`, which must not unwind, and gives `value` back.
///
/// Meanwhile `value` is what makes `DEPTH` non-zero. It then needs no register of its own, which
/// saves four instructions.
#[inline]
pub fn guard_keeping<T>(value: &'static T, work: impl FnOnce()) -> &'static T {
    DEPTH.set(core::ptr::from_ref(value).expose_provenance());
    work();
    // SAFETY: the guards inside `work` have taken away what they added.
    unsafe { &*core::ptr::with_exposed_provenance(DEPTH.replace(0)) }
}
