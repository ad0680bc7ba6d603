//! The list of a program's ranges. The linker gathers it, so it can't drift from the code.

mod entries;
#[doc(hidden)]
pub mod listing;
mod markdown;
mod table;

pub use entries::{Catalog, Entry, catalog};
