//! What range-core and its backends have in common. Programs get these items from `range_core::backend`.
//!
//! A *site* is one range in the source, and its [`Metadata`] is what all its calls share. A `Backend`
//! is told of each site once, and then gets the `Values` of each call.
//!
//! With no feature on, this crate is `no_std`, and has only the types that marked code is checked
//! against. The feature `runtime` adds the trait, and the module `support`.

#![no_std]

#[cfg(feature = "std")]
extern crate std;

#[cfg(feature = "runtime")]
mod backend;
mod field;
#[cfg(feature = "std")]
pub mod flag;
mod metadata;
#[cfg(feature = "runtime")]
#[doc(hidden)]
pub mod support;
mod value;
#[cfg(feature = "runtime")]
mod values;

pub use field::Field;
pub use metadata::{Kind, Metadata, hash};
pub use value::{Integer, Integers, Payload, Value};
#[cfg(feature = "runtime")]
pub use {
    backend::{Backend, RawCalls, Token},
    support::guards::ReentrancyGuard,
    support::os::thread_id,
    values::{Fields, Values},
};
