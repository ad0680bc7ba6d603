//! A push/pop range for each entry of a span. In a report, all of them together are one call.
//!
//! A thread's ranges have to end innermost first, and on that thread. A span promises neither:
//! - If one exits while others that were entered later haven't, their ranges end too. The innermost
//!   few begin anew.
//! - If one exits on another thread, its own thread ends the range when it next meets any span.

use crate::strays::{self, SpanKey, Stray};
use crate::values::Values;
use range_core::backend::{Call, Range, Site, Task};
use std::cell::RefCell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// What the entries of one span share, on all threads. A span that has no fields and no task needs none.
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

/// A span keeps this among its extensions. It is dropped as the span closes, even if the layer has gone by then.
pub struct OnClose;

impl Drop for OnClose {
    fn drop(&mut self) {
        end_strays();
    }
}

/// What a span that has shared state keeps among its extensions instead.
pub struct Owner {
    key: SpanKey,
    pub shared: Arc<Shared>,
}

impl Owner {
    pub fn new(key: SpanKey, state: State) -> Self {
        Self { key, shared: Arc::new(Shared(Mutex::new(state))) }
    }
}

impl Drop for Owner {
    /// An entry that still has the state is one whose guard was forgotten.
    fn drop(&mut self) {
        (1..Arc::strong_count(&self.shared)).for_each(|_| strays::add(Stray::Entry(self.key)));
        end_strays();
    }
}

struct Entry {
    key: SpanKey,
    site: Site,
    shared: Option<Arc<Shared>>,
    /// The range, and the version of the values that it began with.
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

    /// Only this thread may record on the range, so values from any thread wait until now.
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
    // The span may be older than the recording.
    if !task.is_followed() && site.wants_tasks() {
        *task = site.task(Call::new().fields(&fields));
    }
    (site.begin(Call::new().fields(&fields).poll_of(task)), values.version)
}

/// If every range that had to end began anew, spans that exit in the order that they were entered would
/// take quadratic time.
const MOST_RESUMED: usize = 8;

struct Stack {
    /// This thread's entries, the innermost last.
    entries: Vec<Entry>,
    /// The serial number of the latest stray that this thread has looked at.
    seen: u64,
}

thread_local!(static STACK: RefCell<Stack> = const { RefCell::new(Stack { entries: Vec::new(), seen: 0 }) });

impl Stack {
    /// Ends this thread's strays, and then runs `work`. Gives `None` in a thread's last moments, and to a backend
    /// that uses tracing itself.
    #[inline]
    fn with<R>(work: impl FnOnce(&mut Self) -> R) -> Option<R> {
        let with_stack = |stack: &RefCell<Self>| {
            let stack = &mut *stack.try_borrow_mut().ok()?;
            if stack.seen != strays::latest() {
                let seen = std::mem::replace(&mut stack.seen, strays::latest());
                stack.remove(&mut |entry| strays::claim(entry.key, seen));
            }
            Some(work(stack))
        };
        STACK.try_with(with_stack).ok().flatten()
    }

    /// Ends the entries for which `is_over`, which is asked from the innermost out.
    fn remove(&mut self, is_over: &mut dyn FnMut(&Entry) -> bool) {
        for index in (0..self.entries.len()).rev() {
            if !is_over(&self.entries[index]) {
                continue;
            }
            if self.entries[index].range.is_none() {
                // An empty range tells a report when the span exited.
                self.entries[index].begin();
            } else {
                self.entries[index + 1..].iter_mut().rev().for_each(Entry::end);
            }
            self.entries.remove(index).end();
        }
        self.resume();
    }

    /// Gives new ranges to the innermost entries, if theirs had to end.
    fn resume(&mut self) {
        let innermost = self.entries.iter().rev().take(MOST_RESUMED);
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

/// Ends this thread's ranges whose spans have exited elsewhere, or whose layer has gone.
pub fn end_strays() {
    Stack::with(|_| ());
}

/// The span has closed. Ends this thread's ranges for any guards of it that were forgotten.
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

/// Returns `false` if this thread has no range for the span.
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
