//! Stands in for `timers` on a system that has none.

use crate::local::Local;
use crate::memory::Memory;
use crate::shared::ProcessId;
use std::time::Duration;

/// There is no signal.
pub const SIGNAL: i32 = 1;

/// Does nothing.
pub fn prepare_main_thread() {}

/// Does nothing.
pub fn start(_: &'static Memory, _: ProcessId, _: fn() -> u64) {}

/// Does nothing.
pub fn stop() {}

/// Does nothing.
pub fn serve_requests() {}

/// There is no tick.
#[must_use]
pub fn tick() -> Duration {
    Duration::ZERO
}

pub fn forked() {}

pub fn watch_this_thread(_: &Local, _: bool) {}
