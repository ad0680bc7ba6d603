//! This thread's entries that got no range, because no tool listened.
//!
//! Their exits must not be taken for those of entries on other threads, which workers that share a
//! span would otherwise cut short. The list has a fixed size, so an idle layer allocates nothing.

use crate::strays::SpanKey;
use std::cell::RefCell;

const MOST: usize = 64;

/// The innermost is last.
struct Keys {
    all: [SpanKey; MOST],
    count: usize,
}

thread_local!(static KEYS: RefCell<Keys> = const { RefCell::new(Keys { all: [(0, 0); MOST], count: 0 }) });

impl Keys {
    fn remove(&mut self, index: usize) {
        if index + 1 < self.count {
            self.all.copy_within(index + 1..self.count, index);
        }
        self.count -= 1;
    }
}

/// If the list is full, the outermost is forgotten.
pub fn enter(key: SpanKey) {
    KEYS.with_borrow_mut(|keys| {
        if keys.count == MOST {
            keys.remove(0);
        }
        keys.all[keys.count] = key;
        keys.count += 1;
    });
}

/// Returns `false` if this thread has no such entry.
pub fn exit(key: SpanKey) -> bool {
    KEYS.with_borrow_mut(|keys| {
        let index = keys.all[..keys.count].iter().rposition(|own| *own == key);
        index.inspect(|&index| keys.remove(index)).is_some()
    })
}
