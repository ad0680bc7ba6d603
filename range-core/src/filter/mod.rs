//! Filters, such as `app,-app::io,-name=*::shape`.
//!
//! A filter is a comma-separated list of *entries*, each of which includes or excludes the sites
//! that it matches. A filter *admits* a site if the site's ranges are to be emitted.
//!
//! A filter is stored as text, and parsed again for each site. Parsing needs no allocation, and
//! happens only when a site resolves its route.
//!
//! [`syntax`] parses and validates the entries, `matching` compares them with a site, and
//! [`excerpt`] holds the text of a bad entry for [`FilterError`].

mod excerpt;
#[cfg(feature = "runtime")]
mod matching;
mod syntax;

#[cfg(feature = "runtime")]
pub use matching::{Subject, admits, unmatched};
pub use syntax::{FilterError, check};
