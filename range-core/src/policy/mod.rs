//! Policies: types whose presence in a signature turns a range off at compile time.
//!
//! Each declaration has a [`Lineage`], a constant that links to its parent's. [`probe`] finds a
//! function's policies and compares their lineages with those in `skip_if`.

mod lineage;
#[doc(hidden)]
pub mod probe;
#[doc(hidden)]
pub mod type_identity;

pub use lineage::{Declared, Lineage, Nameable, Par, Policy, Seq, lineage_of};
