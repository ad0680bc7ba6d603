//! Gives a test the ranges that some code has opened, as plain data.
//!
//! A capture has a [`backend`] of its own, and no clock, thread or file. Each capture in progress
//! is a [`builder`]. [`this_thread`] keeps its builders in a thread-local, and [`all_threads`]
//! keeps them behind a lock.

mod all_threads;
mod backend;
mod builder;
mod data;
mod this_thread;

pub use all_threads::capture_all;
pub use data::{Capture, Captured, Sample};
pub use this_thread::capture;
