//! This thread's entries that got no range, because no tool listened.
//!
//! If these entries were not remembered, their exits would be mistaken for missed exits of entries
//! on other threads. Workers that share a span would then end each other's ranges early. The list
//! has a fixed size, so an idle layer allocates nothing.

use crate::missed_exits::SpanKey;
use std::cell::RefCell;

const MAX_KEYS: usize = 64;

/// The keys of the entered spans, with the innermost last.
struct Keys {
    all: [SpanKey; MAX_KEYS],
    count: usize,
}

thread_local!(static KEYS: RefCell<Keys> = const { RefCell::new(Keys { all: [(0, 0); MAX_KEYS], count: 0 }) });

impl Keys {
    fn remove(&mut self, index: usize) {
        if index + 1 < self.count {
            self.all.copy_within(index + 1..self.count, index);
        }
        self.count -= 1;
    }
}

/// Remembers an entry. If the list is full, the outermost entry is forgotten.
pub fn enter(key: SpanKey) {
    KEYS.with_borrow_mut(|keys| {
        if keys.count == MAX_KEYS {
            keys.remove(0);
        }
        keys.all[keys.count] = key;
        keys.count += 1;
    });
}

/// Removes the innermost entry of the span. Returns `false` if this thread has no such entry.
pub fn exit(key: SpanKey) -> bool {
    KEYS.with_borrow_mut(|keys| {
        let index = keys.all[..keys.count].iter().rposition(|entered| *entered == key);
        index.inspect(|&index| keys.remove(index)).is_some()
    })
}
