//! Policies: types whose presence in a signature turns a range off at compile time.
//!
//! A *policy* is a type that derives [`Policy`], and may *extend* one parent policy. Its *lineage*
//! is a constant that identifies it and links to the lineage of its parent.
//!
//! | File | What it does |
//! |---|---|
//! | [`lineage`] | Defines [`Policy`] and [`Lineage`] |
//! | [`probe`] | Finds a function's policies, and compares their lineages with those in `skip_if = ..` |
//! | [`type_identity`] | Compares any two types, for `skip_if(T = ..)` |

mod lineage;
#[doc(hidden)]
pub mod probe;
#[doc(hidden)]
pub mod type_identity;

pub use lineage::{Declared, Lineage, Nameable, Par, Policy, Seq, lineage_of};
