//! A push/pop range for each entry of a span. In a report, all of them together are one call.
//!
//! A thread's ranges have to end innermost first, and on that thread. A span promises neither:
//! - If one exits while others that were entered later haven't, their ranges end too. The innermost
//!   few begin anew.
//! - If one exits on another thread, its own thread ends the range when it next meets any span.

use crate::values::Values;
use range_core::backend::{Call, Range, Site, Task};
use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// What the entries of one span share, on all threads.
#[derive(Default)]
pub struct Span(Mutex<State>);

#[derive(Default)]
pub struct State {
    pub values: Values,
    pub task: Task,
    /// How many entries have ranges, and how many of those have exited on another thread.
    open: usize,
    strays: usize,
}

/// What the span itself keeps among its extensions.
pub struct Owner(pub Arc<Span>);

impl Drop for Owner {
    /// The guard of an entry may have been forgotten, or the layer reloaded before it was dropped.
    fn drop(&mut self) {
        if Arc::strong_count(&self.0) > 1 {
            self.0.exit_elsewhere(usize::MAX);
            end_strays();
        }
    }
}

/// The strays of all spans. While there are none, no thread looks for its own.
static STRAYS: AtomicUsize = AtomicUsize::new(0);

impl Span {
    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Says that up to `count` entries have exited, which are not this thread's.
    pub fn exit_elsewhere(&self, count: usize) {
        let mut state = self.lock();
        let count = count.min(state.open - state.strays);
        state.strays += count;
        STRAYS.fetch_add(count, Relaxed);
    }

    /// Returns `true` if an entry was a stray, which is now the caller's to end.
    fn take_stray(&self) -> bool {
        let mut state = self.lock();
        let has_stray = state.strays > 0;
        if has_stray {
            (state.strays, state.open) = (state.strays - 1, state.open - 1);
            STRAYS.fetch_sub(1, Relaxed);
        }
        has_stray
    }

    fn exit_here(&self) {
        let mut state = self.lock();
        state.open -= 1;
        if state.strays > state.open {
            state.strays -= 1;
            STRAYS.fetch_sub(1, Relaxed);
        }
    }
}

/// Tells a span from all others that are open: the number of its layer, and its id.
pub type SpanKey = (usize, u64);

struct Entry {
    key: SpanKey,
    site: Site,
    span: Arc<Span>,
    /// The range, and the version of the values that it began with.
    range: Option<(Range, u32)>,
}

impl Entry {
    fn begin(&mut self) {
        if self.range.is_some() {
            return;
        }
        let State { values, task, .. } = &mut *self.span.lock();
        let fields = values.since(0);
        // The span may be older than the recording.
        if !task.is_followed() {
            *task = self.site.task(Call::new().fields(&fields));
        }
        self.range =
            Some((self.site.begin(Call::new().fields(&fields).poll_of(task)), values.version));
    }

    /// Only this thread may record on the range, so values from any thread wait until now.
    fn end(&mut self) {
        let Some((range, version)) = self.range.take() else { return };
        let values = &self.span.lock().values;
        if values.version != version {
            range.record(&values.since(version + 1));
        }
    }
}

/// If every range that had to end began anew, spans that exit in the order that they were entered would
/// take quadratic time.
const MOST_RESUMED: usize = 8;

/// This thread's entries, the innermost last.
struct Stack(Vec<Entry>);

thread_local!(static STACK: RefCell<Stack> = const { RefCell::new(Stack(Vec::new())) });

impl Stack {
    /// Gives `None` in a thread's last moments, and to a backend that uses tracing itself.
    fn with<R>(work: impl FnOnce(&mut Self) -> R) -> Option<R> {
        STACK.try_with(|stack| Some(work(&mut *stack.try_borrow_mut().ok()?))).ok().flatten()
    }

    /// Ends the entries for which `is_over`, which is asked from the innermost out.
    fn remove(&mut self, mut is_over: impl FnMut(&Entry) -> bool) {
        for index in (0..self.0.len()).rev() {
            if !is_over(&self.0[index]) {
                continue;
            }
            if self.0[index].range.is_none() {
                // An empty range tells a report when the span exited.
                self.0[index].begin();
            } else {
                self.0[index + 1..].iter_mut().rev().for_each(Entry::end);
            }
            self.0.remove(index).end();
        }
        self.resume();
    }

    fn resume(&mut self) {
        let ended = self
            .0
            .iter()
            .rev()
            .take(MOST_RESUMED)
            .take_while(|entry| entry.range.is_none())
            .count();
        let first = self.0.len() - ended;
        self.0[first..].iter_mut().for_each(Entry::begin);
    }

    fn remove_strays(&mut self) {
        if STRAYS.load(Relaxed) > 0 {
            self.remove(|entry| entry.span.take_stray());
        }
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        self.remove(|entry| {
            entry.span.exit_here();
            true
        });
    }
}

/// Ends this thread's ranges whose spans have exited elsewhere.
pub fn end_strays() {
    Stack::with(Stack::remove_strays);
}

/// Ends this thread's ranges that the layer with this number has begun.
pub fn end_all_of(layer: usize) {
    Stack::with(|stack| {
        stack.remove(|entry| {
            let is_its = entry.key.0 == layer;
            if is_its {
                entry.span.exit_here();
            }
            is_its
        });
    });
}

pub fn enter(key: SpanKey, site: Site, span: Arc<Span>) {
    Stack::with(|stack| {
        stack.remove_strays();
        span.lock().open += 1;
        let mut entry = Entry { key, site, span, range: None };
        entry.begin();
        stack.0.push(entry);
    });
}

/// Returns `false` if this thread has no range for the span.
pub fn exit(key: SpanKey) -> bool {
    let found = Stack::with(|stack| {
        stack.remove_strays();
        if let Some(mut innermost) = stack.0.pop_if(|entry| entry.key == key) {
            innermost.end();
            innermost.span.exit_here();
            stack.resume();
            return true;
        }
        let mut is_found = false;
        stack.remove(|entry| {
            let is_it = !is_found && entry.key == key;
            if is_it {
                is_found = true;
                entry.span.exit_here();
            }
            is_it
        });
        is_found
    });
    found == Some(true)
}
