//! The interface between range-core and its backends. Programs get these items from
//! `range_core::backend`.
//!
//! # Concepts
//!
//! - *Marked code* is code that has ranges in it, such as a function with `#[nvtx_range]`.
//! - A *site* is one range, mark or counter in the source, and a *call* is one run of a site. The
//!   site's [`Metadata`] holds what all its calls have in common.
//! - A [`Backend`] receives ranges and passes them on, for example to NVTX or to a recorder. Each
//!   site is registered with the backend once.
//! - [`Values`] hold what differs from call to call: a formatted name, a [`Payload`] (one number)
//!   and [`Fields`] (named values). They borrow from the caller's stack.
//! - A [`Token`] is a number that a backend chooses when a range begins. The backend gets the token
//!   back in every later call that refers to that range.
//!
//! # Files
//!
//! | File | Contents |
//! |---|---|
//! | `backend.rs` | The [`Backend`] trait and its contract |
//! | `metadata.rs` | [`Metadata`] and [`Kind`], which describe a site |
//! | `values.rs` | [`Values`] and [`Token`], which belong to one call |
//! | `field.rs` | [`Field`] and [`Fields`] |
//! | `value.rs` | The types that a field or a payload can hold |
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
