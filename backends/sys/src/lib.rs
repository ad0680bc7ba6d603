//! Building blocks for range-core and its backends, for places where those of `std` could deadlock.
//!
//! A range may run inside the global allocator, in a signal handler, in a thread-local's
//! destructor, or in a forked child whose parent had other threads. So on Unix nothing here calls
//! the global allocator, and nothing waits for a thread that did not survive a `fork`.
//!
//! # Concepts
//!
//! - *Marked code* is code that has ranges in it, such as a function with `#[nvtx_range]`.
//! - A *tool* is a profiler's shared library. A profiler *announces* itself by setting an
//!   environment variable for the program that it starts.
//! - The *global allocator* is the program's `#[global_allocator]`, which may be marked code. The
//!   *system's allocator* is `std::alloc::System`, which never is.
//!
//! # Modules
//!
//! | Subject | Modules |
//! |---|---|
//! | Preventing re-entry, and preserving `errno` | [`guard`] |
//! | Lock-free memory that is never freed | [`arena`], [`atomic_ref`], [`map`] |
//! | One-time initialisation | [`once`] |
//! | Data that is kept while a range is open | [`slab`] |
//! | Memory from the system's allocator | [`heap`] |
//! | Formatting a call's values | [`text`], [`owned`], [`joined`] |
//! | The operating system | [`os`], [`thread`], [`fork`], [`flag`], [`library`] |
//! | Which tools the process has | [`profilers`], [`cuda`] |

#![no_std]

extern crate std;

pub mod arena;
pub mod atomic_ref;
pub mod cuda;
pub mod flag;
pub mod fork;
pub mod guard;
pub mod heap;
pub mod joined;
pub mod library;
pub mod map;
pub mod once;
pub mod os;
pub mod owned;
pub mod profilers;
pub mod slab;
pub mod text;
pub mod thread;
