//! What range-core and its backends use where the tools of `std` could deadlock.
//!
//! A range may run inside the global allocator, in a signal handler, in a thread-local's destructor, or in a forked
//! child whose parent had other threads. So on Unix nothing here calls the global allocator, and nothing waits for
//! a thread that a `fork` has left behind.
//!
//! | Subject | Modules |
//! |---|---|
//! | Keeping marked code undisturbed | [`guard`] |
//! | Memory that is never freed, and is shared without a lock | [`arena`], [`atomic_ref`], [`once`], [`map`], [`slab`] |
//! | Memory from the system's allocator | [`heap`] |
//! | Formatting a call's values | [`text`], [`owned`], [`joined`] |
//! | The operating system | [`os`], [`flag`], [`library`] |
//! | Which tools the process has | [`profilers`], [`cuda`] |

#![no_std]

extern crate std;

pub mod arena;
pub mod atomic_ref;
pub mod cuda;
pub mod flag;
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
