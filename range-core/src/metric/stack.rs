//! The metrics that this thread is inside, for nesting and `exclude`.
//!
//! A use of a metric that is already on the stack gets no frame, unless a frame between the two
//! excludes that metric and must hear how long the inner use took. So recursion doesn't deepen the
//! stack, and it rarely outgrows its inline part.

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

/// A use that is being timed. It belongs to this thread's stack.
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

/// The index of a use that found the stack busy growing, which is when a timed allocator runs.
const UNLISTED: usize = usize::MAX;

#[derive(Clone, Copy)]
struct Frame {
    /// `None` once it has ended. Local futures can end theirs out of order.
    metric: Option<Key>,
    exclude: Option<Key>,
    excluded: u64,
}

const INLINE: usize = 16;
const ENDED: Frame = Frame { metric: None, exclude: None, excluded: 0 };

struct Stack {
    len: usize,
    inline: [Frame; INLINE],
    /// The frames after the first [`INLINE`]. With no destructor, the stack still works in those of
    /// other thread-locals.
    spill: ManuallyDrop<Vec<Frame>>,
}

std::thread_local! {
    static STACK: RefCell<Stack> = const {
        RefCell::new(Stack { len: 0, inline: [ENDED; INLINE], spill: ManuallyDrop::new(Vec::new()) })
    };
    static SPILL_OWNER: SpillOwner = const { SpillOwner };
}

/// Frees the spill when the thread ends. At the end of a use, that could overwrite the `errno` of a
/// call that has just failed.
struct SpillOwner;

impl Drop for SpillOwner {
    fn drop(&mut self) {
        STACK.with_borrow_mut(|stack| stack.spill.shrink_to_fit());
    }
}

// The commonest use is the only one, and needs no search.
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
        let is_nested = self.excluders(top, metric, |_| is_excluded = true);
        if is_nested && !is_excluded {
            return None;
        }
        self.push(Frame { metric: Some(metric), exclude, excluded: 0 });
        Some(Use::new(top, !is_nested))
    }

    fn leave_nested(&mut self, index: usize, elapsed: u64) -> u64 {
        let frame = core::mem::replace(self.frame(index), ENDED);
        if let Some(metric) = frame.metric {
            self.excluders(index, metric, |outer| outer.excluded += elapsed);
        }
        while self.len > 0 && self.frame(self.len - 1).metric.is_none() {
            self.pop();
        }
        frame.excluded
    }

    #[inline]
    fn frame(&mut self, index: usize) -> &mut Frame {
        match index.checked_sub(INLINE) {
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
        _ = SPILL_OWNER.try_with(|_| ());
        self.spill.push(frame);
    }

    #[inline]
    fn pop(&mut self) {
        self.len -= 1;
        self.spill.pop();
    }

    /// Visits the frames below `top` that exclude `metric`, as far as its next use. Returns
    /// `false` if there is no such use.
    #[inline]
    fn excluders(&mut self, top: usize, metric: Key, mut visit: impl FnMut(&mut Frame)) -> bool {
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

/// Begins a use, unless nobody needs its time.
#[inline]
pub fn enter(metric: Key, exclude: Option<Key>) -> Option<Use> {
    STACK.with(move |stack| match stack.try_borrow_mut() {
        Ok(mut stack) => stack.enter(metric, exclude),
        Err(_) => Some(Use::new(UNLISTED, true)),
    })
}

/// Ends a use that took `elapsed` nanoseconds, and gives those to add to its metric, if any.
#[inline]
pub fn leave(Use { index, is_outermost, .. }: Use, elapsed: u64) -> Option<u64> {
    let excluded = match index {
        UNLISTED => 0,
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
        let metrics = [const { Metric::new() }; 3 * INLINE];
        let a = begin(&A, Some(&metrics[40]));
        let uses: Vec<_> = metrics.iter().map(|metric| begin(metric, None)).collect();
        assert!(enter(Key::of(&metrics[40]), None).is_none());
        assert!(uses.into_iter().all(|entry| leave(entry, 1) == Some(1)));
        assert_eq!(leave(a, 3), Some(2));
        drop(SpillOwner);
        assert_eq!(STACK.with_borrow(|stack| (stack.len, stack.spill.capacity())), (0, 0));
    }
}
