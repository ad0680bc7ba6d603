//! The text of a filter, such as `app,-app::io`. It is matched as it stands, with no allocation.

use crate::excerpt::Excerpt;
use core::fmt::{self, Debug, Display};

/// Each is a module path, after a `-` if it excludes.
fn entries(filter: &str) -> impl Iterator<Item = &str> {
    filter.split(',').map(str::trim).filter(|entry| !entry.is_empty())
}

fn path(entry: &str) -> impl Iterator<Item = &str> {
    segments(entry.strip_prefix('-').unwrap_or(entry))
}

fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split("::").map(|segment| segment.trim().trim_start_matches("r#"))
}

pub fn check(filter: &str) -> Result<(), FilterError> {
    let is_name = |segment: &str| {
        segment.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && segment.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
    };
    let Some(bad) = entries(filter).find(|entry| !path(entry).all(is_name)) else {
        return Ok(());
    };
    Err(FilterError { entry: Excerpt::of(bad) })
}

/// The longest matching entry decides, and the last of equals. With no match, a module is in
/// unless some entry includes something else.
#[cfg(feature = "runtime")]
pub fn admits(filter: &str, module: &str) -> bool {
    // People type a package's name, `My-App`, for the crate `my_app`.
    fn folded(segment: &str) -> impl Iterator<Item = char> {
        let lowercase = segment.chars().flat_map(char::to_lowercase);
        lowercase.map(|c| if c == '-' { '_' } else { c })
    }
    let matches = |entry: &&str| {
        let mut module = segments(module);
        path(entry).all(|own| module.next().is_some_and(|s| folded(s).eq(folded(own))))
    };
    match entries(filter).filter(matches).max_by_key(|entry| path(entry).count()) {
        Some(entry) => !entry.starts_with('-'),
        None => entries(filter).all(|entry| entry.starts_with('-')),
    }
}

/// A malformed filter, from [`set_filter`](crate::set_filter).
///
/// ```
/// let error = range_core::set_filter("app, app:io").unwrap_err();
/// assert!(error.to_string().starts_with(r#""app:io" is not a module path"#));
/// ```
#[derive(Clone)]
pub struct FilterError {
    entry: Excerpt,
}

impl Display for FilterError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entry = &self.entry;
        write!(f, "{entry:?} is not a module path; a range filter looks like `app,-app::io`")
    }
}

impl Debug for FilterError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "FilterError({self})")
    }
}

impl core::error::Error for FilterError {}
