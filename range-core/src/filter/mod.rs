//! Filters, such as `app,-app::io,-name=*::shape`.
//!
//! A filter stays the text that it was given as. Reading it again for each site takes no
//! allocation, and happens only when the site works out its route.

mod excerpt;
#[cfg(feature = "runtime")]
mod matching;
mod syntax;

#[cfg(feature = "runtime")]
pub use matching::{Subject, admits, unmatched};
pub use syntax::{FilterError, check};
