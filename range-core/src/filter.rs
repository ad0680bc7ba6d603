//! The text of a filter, such as `app,-app::io`. It is matched as it stands, with no allocation.

use crate::text::Text;
use core::fmt::{self, Debug, Display, Write};

/// One entry: a module path, after a `-` if it excludes.
struct Rule<'a> {
    includes: bool,
    path: &'a str,
}

fn rules(filter: &str) -> impl Iterator<Item = (&str, Rule<'_>)> {
    let entries = filter.split(',').map(str::trim);
    entries.filter(|entry| !entry.is_empty()).map(|entry| {
        let path = entry.strip_prefix('-');
        let includes = path.is_none();
        let path = path.unwrap_or(entry);
        (entry, Rule { includes, path })
    })
}

fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split("::").map(|segment| segment.trim().trim_start_matches("r#"))
}

pub fn check(filter: &str) -> Result<(), FilterError> {
    let is_name = |segment: &str| {
        segment.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && segment.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
    };
    let Some((bad, _)) = rules(filter).find(|(_, rule)| !segments(rule.path).all(is_name)) else {
        return Ok(());
    };
    let mut entry = Text::new();
    _ = entry.write_str(bad);
    Err(FilterError { entry })
}

/// The longest matching rule decides, and the last of equals. With no match, a module is in
/// unless some rule includes something else.
#[cfg(feature = "runtime")]
pub fn admits(filter: &str, module: &str) -> bool {
    // People type a package's name, `My-App`, for the crate `my_app`.
    fn folded(segment: &str) -> impl Iterator<Item = char> {
        let lowercase = segment.chars().flat_map(char::to_lowercase);
        lowercase.map(|c| if c == '-' { '_' } else { c })
    }
    let matches = |rule: &Rule<'_>| {
        let mut module = segments(module);
        segments(rule.path).all(|own| module.next().is_some_and(|s| folded(s).eq(folded(own))))
    };
    let rules = || rules(filter).map(|(_, rule)| rule);
    match rules().filter(matches).max_by_key(|rule| segments(rule.path).count()) {
        Some(rule) => rule.includes,
        None => !rules().any(|rule| rule.includes),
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
    entry: Text<96>,
}

impl Display for FilterError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entry = self.entry.as_str();
        write!(f, "{entry:?} is not a module path; a range filter looks like `app,-app::io`")
    }
}

impl Debug for FilterError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "FilterError({self})")
    }
}

impl core::error::Error for FilterError {}
