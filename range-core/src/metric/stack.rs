//! Each thread's stack of the metrics that it is timing, which handles nesting and `exclude`.
//!
//! A nested use of a metric that is already on the stack gets no frame. The exception is when a
//! frame between the two uses excludes that metric, and so needs the time of the inner use.
//! Recursion therefore doesn't deepen the stack, which rarely outgrows its inline array.

use super::total::Metric;
use core::cell::RefCell;
use core::marker::PhantomData;
use core::mem::ManuallyDrop;
use core::num::NonZeroUsize;
use core::ptr::NonNull;
use std::vec::Vec;

/// A metric's address.
#[derive(Clone, Copy, PartialEq)]
pub struct Key(NonZeroUsize);

impl Key {
    #[inline]
    pub fn of(metric: &Metric) -> Self {
        Self(NonNull::from(metric).addr())
    }
}

/// A use of a metric that is being timed. It indexes this thread's stack, so it is not `Send`.
pub struct Use {
    index: usize,
    is_outermost: bool,
    _not_send: PhantomData<*const ()>,
}

impl Use {
    #[inline]
    fn new(index: usize, is_outermost: bool) -> Self {
        Self { index, is_outermost, _not_send: PhantomData }
    }
}

/// The index of a use that has no frame because the stack was already borrowed. That happens when
/// the stack grows and the global allocator is itself timed by a metric.
const NO_FRAME: usize = usize::MAX;

#[derive(Clone, Copy)]
struct Frame {
    /// `None` once the use has ended. Futures on one thread can end their uses out of order, so an
    /// ended frame may stay below open ones.
    metric: Option<Key>,
    exclude: Option<Key>,
    /// The nanoseconds that have been spent in `exclude` during this use.
    excluded: u64,
}

const INLINE_FRAMES: usize = 16;
const ENDED: Frame = Frame { metric: None, exclude: None, excluded: 0 };

struct Stack {
    len: usize,
    inline: [Frame; INLINE_FRAMES],
    /// The frames after the first [`INLINE_FRAMES`]. `ManuallyDrop` leaves the stack without a
    /// destructor, so it stays usable in the destructors of other thread-locals.
    spill: ManuallyDrop<Vec<Frame>>,
}

std::thread_local! {
    static STACK: RefCell<Stack> = const {
        RefCell::new(Stack {
            len: 0,
            inline: [ENDED; INLINE_FRAMES],
            spill: ManuallyDrop::new(Vec::new()),
        })
    };
    static SPILL_CLEANUP: SpillCleanup = const { SpillCleanup };
}

/// Frees `Stack::spill` when the thread ends. Freeing it at the end of a use instead could
/// overwrite the `errno` of a call that has just failed.
struct SpillCleanup;

impl Drop for SpillCleanup {
    fn drop(&mut self) {
        STACK.with_borrow_mut(|stack| stack.spill.shrink_to_fit());
    }
}

// `enter` and `leave` have a fast path for the common case of a single open use, which needs no
// search of the stack.
impl Stack {
    #[inline]
    fn enter(&mut self, metric: Key, exclude: Option<Key>) -> Option<Use> {
        if self.len > 0 {
            return self.enter_nested(metric, exclude);
        }
        self.push(Frame { metric: Some(metric), exclude, excluded: 0 });
        Some(Use::new(0, true))
    }

    #[inline]
    fn leave(&mut self, index: usize, elapsed: u64) -> u64 {
        if self.len > 1 {
            return self.leave_nested(index, elapsed);
        }
        self.len = 0;
        self.inline[0].excluded
    }

    fn enter_nested(&mut self, metric: Key, exclude: Option<Key>) -> Option<Use> {
        let (top, mut is_excluded) = (self.len, false);
        let is_nested = self.visit_excluding_frames(top, metric, |_| is_excluded = true);
        if is_nested && !is_excluded {
            return None;
        }
        self.push(Frame { metric: Some(metric), exclude, excluded: 0 });
        Some(Use::new(top, !is_nested))
    }

    fn leave_nested(&mut self, index: usize, elapsed: u64) -> u64 {
        let frame = core::mem::replace(self.frame(index), ENDED);
        if let Some(metric) = frame.metric {
            self.visit_excluding_frames(index, metric, |outer| outer.excluded += elapsed);
        }
        while self.len > 0 && self.frame(self.len - 1).metric.is_none() {
            self.pop();
        }
        frame.excluded
    }

    #[inline]
    fn frame(&mut self, index: usize) -> &mut Frame {
        match index.checked_sub(INLINE_FRAMES) {
            None => &mut self.inline[index],
            Some(index) => &mut self.spill[index],
        }
    }

    #[inline]
    fn push(&mut self, frame: Frame) {
        match self.inline.get_mut(self.len) {
            Some(slot) => *slot = frame,
            None => self.push_spilled(frame),
        }
        self.len += 1;
    }

    #[cold]
    fn push_spilled(&mut self, frame: Frame) {
        _ = SPILL_CLEANUP.try_with(|_| ());
        self.spill.push(frame);
    }

    #[inline]
    fn pop(&mut self) {
        self.len -= 1;
        self.spill.pop();
    }

    /// Walks down the stack from below `top` to the nearest use of `metric`, and visits each frame
    /// on the way that excludes `metric`. Returns `false` if there is no such use.
    #[inline]
    fn visit_excluding_frames(
        &mut self,
        top: usize,
        metric: Key,
        mut visit: impl FnMut(&mut Frame),
    ) -> bool {
        (0..top).rev().any(|index| {
            let frame = self.frame(index);
            let is_use = frame.metric == Some(metric);
            if !is_use && frame.exclude == Some(metric) {
                visit(frame);
            }
            is_use
        })
    }
}

/// Begins a use. Returns `None` for a nested use whose time no frame needs.
#[inline]
pub fn enter(metric: Key, exclude: Option<Key>) -> Option<Use> {
    STACK.with(move |stack| match stack.try_borrow_mut() {
        Ok(mut stack) => stack.enter(metric, exclude),
        Err(_) => Some(Use::new(NO_FRAME, true)),
    })
}

/// Ends a use that took `elapsed` nanoseconds. Returns the nanoseconds to add to its metric, or
/// `None` if the use was nested in another use of that metric.
#[inline]
pub fn leave(Use { index, is_outermost, .. }: Use, elapsed: u64) -> Option<u64> {
    let excluded = match index {
        NO_FRAME => 0,
        _ => STACK.with(move |stack| stack.borrow_mut().leave(index, elapsed)),
    };
    is_outermost.then(|| elapsed.saturating_sub(excluded))
}

#[cfg(test)]
mod tests {
    use super::*;

    static A: Metric = Metric::new();
    static B: Metric = Metric::new();

    fn begin(metric: &Metric, exclude: Option<&Metric>) -> Use {
        enter(Key::of(metric), exclude.map(Key::of)).unwrap()
    }

    #[test]
    fn excluded_time_is_subtracted_once() {
        let a = begin(&A, Some(&B));
        let b = begin(&B, None);
        assert!(enter(Key::of(&B), None).is_none());
        assert_eq!(leave(b, 3), Some(3));
        assert_eq!(leave(begin(&B, None), 2), Some(2));
        assert_eq!(leave(a, 10), Some(5));
    }

    #[test]
    fn a_nested_use_is_excluded_but_not_counted() {
        let outer = begin(&B, None);
        let a = begin(&A, Some(&B));
        assert_eq!(leave(begin(&B, None), 4), None);
        assert_eq!((leave(a, 10), leave(outer, 11)), (Some(6), Some(11)));
    }

    #[test]
    fn uses_may_be_many_and_end_in_any_order() {
        let metrics = [const { Metric::new() }; 3 * INLINE_FRAMES];
        let a = begin(&A, Some(&metrics[40]));
        let uses: Vec<_> = metrics.iter().map(|metric| begin(metric, None)).collect();
        assert!(enter(Key::of(&metrics[40]), None).is_none());
        assert!(uses.into_iter().all(|entry| leave(entry, 1) == Some(1)));
        assert_eq!(leave(a, 3), Some(2));
        drop(SpillCleanup);
        assert_eq!(STACK.with_borrow(|stack| (stack.len, stack.spill.capacity())), (0, 0));
    }
}
