//! Tells a handler for `exit` whether a signal has interrupted the hub on this thread.
//!
//! The handler would then wait for ever for a lock that the thread has already.

use std::cell::Cell;

thread_local!(static IS_INSIDE: Cell<bool> = const { Cell::new(false) });

/// Says that this thread may have a lock of the hub, for as long as it lives.
pub struct Inside(bool);

impl Inside {
    pub fn enter() -> Self {
        Self(IS_INSIDE.replace(true))
    }
}

impl Drop for Inside {
    fn drop(&mut self) {
        IS_INSIDE.set(self.0);
    }
}

/// Whether this thread may have a lock of the hub. Outside the hub, it is then in a signal handler.
#[cfg(any(unix, windows))]
pub fn is_inside() -> bool {
    IS_INSIDE.get()
}
