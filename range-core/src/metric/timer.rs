//! The types that `metric =` accepts, and the timer for a use that stays on one thread.

use super::stack::{self, Key, Use};
use super::total::Metric;
use crate::adapter::hook::Hook;
use core::borrow::Borrow;
use core::ops::Deref;
use std::boxed::Box;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};
use std::time::Instant;

/// A reference to a value that `metric =` accepts. An `Arc` is cloned instead of borrowed, so that
/// the marked code can still borrow the `Arc`'s owner mutably.
#[diagnostic::on_unimplemented(
    message = "this is not a metric",
    label = "expected a `Metric`, a reference to one, or an `Arc<Metric>`"
)]
pub trait Source {
    type Held: Deref<Target = Metric>;

    fn hold(self) -> Self::Held;
}

#[diagnostic::do_not_recommend]
impl Source for &Metric {
    type Held = Self;

    #[inline]
    fn hold(self) -> Self {
        self
    }
}

#[diagnostic::do_not_recommend]
impl Source for &Arc<Metric> {
    type Held = Arc<Metric>;

    #[inline]
    fn hold(self) -> Arc<Metric> {
        Arc::clone(self)
    }
}

macro_rules! through {
    ($($pointer:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, T> Source for $pointer where &'a T: Source {
            type Held = <&'a T as Source>::Held;

            fn hold(self) -> Self::Held {
                <&T>::hold(self)
            }
        }
    )*};
}

through!(&&'a T, &'a &mut T, &'a Box<T>, &'a Rc<T>, &'a LazyLock<T>);

#[inline]
pub fn nanos_since(start: Instant) -> u64 {
    start.elapsed().as_nanos() as u64
}

/// A metric and what it excludes, ready to time work on one thread.
pub struct Timing<M> {
    metric: M,
    exclude: Option<Key>,
}

impl Timing<()> {
    #[inline]
    pub fn of<S: Source>(source: S) -> Timing<S::Held> {
        Timing { metric: source.hold(), exclude: None }
    }
}

impl<M: Deref<Target = Metric>> Timing<M> {
    #[inline]
    pub fn excluding(self, other: impl Source) -> Self {
        let exclude = Some(Key::of(&other.hold()));
        Self { exclude, ..self }
    }

    #[inline]
    pub fn start(self) -> Timer<M> {
        let running = stack::enter(Key::of(&self.metric), self.exclude);
        let running = running.map(|entry| (entry, Instant::now()));
        Timer { metric: self.metric, running }
    }
}

/// Times work on one thread until it is dropped. A nested use whose time isn't needed doesn't read
/// the clock.
pub struct Timer<M: Deref<Target = Metric>> {
    metric: M,
    running: Option<(Use, Instant)>,
}

impl<M: Deref<Target = Metric>> Drop for Timer<M> {
    #[inline]
    fn drop(&mut self) {
        if let Some((entry, start)) = self.running.take()
            && let Some(time) = stack::leave(entry, nanos_since(start))
        {
            self.metric.add(time);
        }
    }
}

/// The hook of `per_poll` with `metric =`, which times each poll.
impl<M: Deref<Target = Metric>> Hook for Timing<M> {
    #[inline]
    fn around<R>(&mut self, step: impl FnOnce() -> R) -> R {
        let _timer = Timing { metric: &*self.metric, exclude: self.exclude }.start();
        step()
    }
}

/// The hook of `with_metric`, which times each step.
impl<M: Deref<Target: Borrow<Metric>>> Hook for (M,) {
    #[inline]
    fn around<R>(&mut self, step: impl FnOnce() -> R) -> R {
        Timing::of::<&Metric>((*self.0).borrow()).around(step)
    }
}
