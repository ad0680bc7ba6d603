//! A push/pop range for each entry of a span. In a report, all the entries of a span are one call.
//!
//! A thread's ranges have to end innermost first, and on that thread. Spans guarantee neither:
//! - If a span exits before spans that were entered after it, the ranges of those inner spans end
//!   too. The innermost few then get new ranges.
//! - If a span exits on another thread, the thread that entered it ends the range when that thread
//!   next enters, exits or closes any span.

use crate::missed_exits::{self, MissedExit, SpanKey};
use crate::values::Values;
use range_core::backend::{Call, Range, Site, Task};
use std::cell::RefCell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The state that the entries of one span share, on all threads. A span that has no fields and no
/// task needs no such state.
pub struct Shared(Mutex<State>);

#[derive(Default)]
pub struct State {
    pub values: Values,
    pub task: Task,
}

impl Shared {
    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The extension of a span that has no shared state. It is dropped when the span closes, even if
/// the layer is gone by then, which gives the closing thread a chance to apply missed exits.
pub struct OnClose;

impl Drop for OnClose {
    fn drop(&mut self) {
        apply_missed_exits();
    }
}

/// The extension of a span that has shared state. It owns the state, and also does the job of
/// [`OnClose`].
pub struct StateOwner {
    key: SpanKey,
    pub shared: Arc<Shared>,
}

impl StateOwner {
    pub fn new(key: SpanKey, state: State) -> Self {
        Self { key, shared: Arc::new(Shared(Mutex::new(state))) }
    }
}

impl Drop for StateOwner {
    /// The span has closed, so any entry that still refers to the state was never exited: its guard
    /// was forgotten. Each such entry is reported as a missed exit.
    fn drop(&mut self) {
        (1..Arc::strong_count(&self.shared))
            .for_each(|_| missed_exits::add(MissedExit::Entry(self.key)));
        apply_missed_exits();
    }
}

struct Entry {
    key: SpanKey,
    site: Site,
    shared: Option<Arc<Shared>>,
    /// The open range, and the version of the span's values that the range began with. It is `None`
    /// while the range is suspended, because an outer span exited first.
    range: Option<(Range, u32)>,
}

impl Entry {
    #[inline]
    fn begin(&mut self) {
        if self.range.is_none() {
            self.range = Some(match &self.shared {
                Some(shared) => begin_with(self.site, &mut shared.lock()),
                None => (self.site.begin(Call::new()), 0),
            });
        }
    }

    /// Ends the range, after recording the values that have changed since it began. Only this
    /// thread may record on the range, so values that any thread adds to the span are deferred
    /// until now.
    #[inline]
    fn end(&mut self) {
        if let (Some((range, version)), Some(shared)) = (self.range.take(), &self.shared) {
            let values = &shared.lock().values;
            if values.version != version {
                range.record(&values.since(version + 1));
            }
        }
    }
}

fn begin_with(site: Site, State { values, task }: &mut State) -> (Range, u32) {
    let fields = values.since(0);
    // The span may have been created before the recording started, and then has no task yet.
    if !task.is_followed() && site.wants_tasks() {
        *task = site.task(Call::new().fields(&fields));
    }
    (site.begin(Call::new().fields(&fields).poll_of(task)), values.version)
}

/// The maximum number of suspended entries that get new ranges after an exit. Without a limit,
/// spans that exit in the order that they were entered would take quadratic time.
const MAX_RESUMED: usize = 8;

struct Stack {
    /// This thread's entries, the innermost last.
    entries: Vec<Entry>,
    /// The serial number of the latest missed exit that this thread has checked.
    seen: u64,
}

thread_local!(static STACK: RefCell<Stack> = const { RefCell::new(Stack { entries: Vec::new(), seen: 0 }) });

impl Stack {
    /// Applies any new missed exits to this thread's stack, and then runs `work` on the stack.
    ///
    /// Returns `None` if the thread-local has been destroyed, or if the call is re-entrant because
    /// a backend uses `tracing` itself.
    #[inline]
    fn with<R>(work: impl FnOnce(&mut Self) -> R) -> Option<R> {
        let with_stack = |stack: &RefCell<Self>| {
            let stack = &mut *stack.try_borrow_mut().ok()?;
            if stack.seen != missed_exits::latest() {
                let seen = std::mem::replace(&mut stack.seen, missed_exits::latest());
                stack.remove(&mut |entry| missed_exits::claim(entry.key, seen));
            }
            Some(work(stack))
        };
        STACK.try_with(with_stack).ok().flatten()
    }

    /// Ends and removes the entries for which `is_over` returns `true`. The entries are tested from
    /// the innermost outwards.
    fn remove(&mut self, is_over: &mut dyn FnMut(&Entry) -> bool) {
        for index in (0..self.entries.len()).rev() {
            if !is_over(&self.entries[index]) {
                continue;
            }
            if self.entries[index].range.is_none() {
                // The entry is suspended. An empty range tells a report when the span exited.
                self.entries[index].begin();
            } else {
                self.entries[index + 1..].iter_mut().rev().for_each(Entry::end);
            }
            self.entries.remove(index).end();
        }
        self.resume();
    }

    /// Begins new ranges for the innermost entries that are suspended, up to [`MAX_RESUMED`].
    fn resume(&mut self) {
        let innermost = self.entries.iter().rev().take(MAX_RESUMED);
        let first =
            self.entries.len() - innermost.take_while(|entry| entry.range.is_none()).count();
        self.entries[first..].iter_mut().for_each(Entry::begin);
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        self.remove(&mut |_| true);
    }
}

/// Ends this thread's ranges whose spans have exited on other threads, or whose layer is gone.
pub fn apply_missed_exits() {
    Stack::with(|_| ());
}

/// Ends any ranges that this thread still has for a span that has closed. There are some only if
/// the guards of those entries were forgotten.
pub fn close(key: SpanKey) {
    Stack::with(|stack| {
        if stack.entries.iter().any(|entry| entry.key == key) {
            stack.remove(&mut |entry| entry.key == key);
        }
    });
}

pub fn enter(key: SpanKey, site: Site, shared: Option<Arc<Shared>>) {
    Stack::with(|stack| {
        let mut entry = Entry { key, site, shared, range: None };
        entry.begin();
        stack.entries.push(entry);
    });
}

/// Ends this thread's innermost entry of the span. Returns `false` if the stack has no such entry.
pub fn exit(key: SpanKey) -> bool {
    let found = Stack::with(|stack| {
        if let Some(mut innermost) = stack.entries.pop_if(|entry| entry.key == key) {
            innermost.end();
            stack.resume();
            return true;
        }
        let mut is_found = false;
        stack.remove(&mut |entry| entry.key == key && !std::mem::replace(&mut is_found, true));
        is_found
    });
    found == Some(true)
}
