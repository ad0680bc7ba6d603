//! The interface between range-core and its backends. Programs get these items from `range_core::backend`.
//!
//! | Concept | Meaning |
//! |---|---|
//! | Site | One range in the source. Its [`Metadata`] holds what all its calls have in common. |
//! | [`Backend`] | Something that ranges go to, such as NVTX or a recorder. It is told of each site once. |
//! | [`Values`] | What differs from call to call: a formatted name, a payload and [`Fields`]. They borrow from the caller's stack. |
//! | [`Token`] | A number that a backend chooses when a range begins, and gets back whenever that range is meant. |
//!
//! The crate is `no_std`. Its feature `std` adds `Metadata::new`.

#![no_std]

#[cfg(feature = "std")]
extern crate std;

mod backend;
mod field;
mod metadata;
mod value;
mod values;

pub use backend::Backend;
pub use field::{Field, Fields};
pub use metadata::{Kind, Metadata, hash};
pub use value::{Integer, Integers, Payload, Value};
pub use values::{Token, Values};
