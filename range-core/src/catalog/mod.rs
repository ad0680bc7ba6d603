//! The catalog: the list of all the ranges in a program, whether or not they have run.
//!
//! Each site and id puts a *listing* in a section of the binary. The linker gathers the listings,
//! so the catalog always agrees with the code.
//!
//! | File | What it does |
//! |---|---|
//! | [`listing`] | Puts the listings in the binary |
//! | [`entries`] | Turns each listing into an [`Entry`] of a [`Catalog`] |
//! | [`table`] | Writes a catalog as a Markdown table, and checks a stored table against it |
//! | [`markdown`] | Escapes and parses the cells of such a table |

mod entries;
#[doc(hidden)]
pub mod listing;
mod markdown;
mod table;

pub use entries::{Catalog, Entry, catalog};
