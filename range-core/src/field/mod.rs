//! Fields: the named, typed values of `fields(..)` and `nvtx_record!`.

#[doc(hidden)]
pub mod convert;
mod integers;
mod source;
mod value;

#[cfg(feature = "runtime")]
pub use integers::{Integer, Integers};
pub use source::Field;
#[cfg(feature = "runtime")]
pub(crate) use source::Source;
#[cfg(feature = "runtime")]
pub use value::Value;
