//! Ranges as data for a test.

mod all_threads;
mod backend;
mod collector;
mod data;
mod this_thread;

pub use all_threads::capture_all;
pub use data::{Capture, Captured, Sample};
pub use this_thread::capture;
