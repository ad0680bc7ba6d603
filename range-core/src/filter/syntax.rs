//! Reads a filter's entries.

use super::excerpt::Excerpt;
use core::fmt::{self, Debug, Display};

#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "runtime"), allow(dead_code))]
pub struct Entry<'a> {
    /// The entry as it was written.
    pub text: &'a str,
    pub excludes: bool,
    pub key: Key,
    /// A path, or text in which `*` is any run of characters.
    pub pattern: &'a str,
}

/// The property of a site that an entry is compared with. The variants are ordered from weakest to
/// strongest.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub enum Key {
    Path,
    Domain,
    Category,
    Name,
}

impl<'a> Entry<'a> {
    fn parse(text: &'a str) -> Self {
        let (excludes, rest) = text.strip_prefix('-').map_or((false, text), |rest| (true, rest));
        let keys = [("name", Key::Name), ("category", Key::Category), ("domain", Key::Domain)];
        let keyed = rest.split_once('=').and_then(|(word, value)| {
            let &(_, key) = keys.iter().find(|known| trim(word).eq_ignore_ascii_case(known.0))?;
            let value = trim(value);
            let unquoted = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            Some((key, unquoted.unwrap_or(value)))
        });
        let (key, pattern) = keyed.unwrap_or((Key::Path, rest));
        Self { text, excludes, key, pattern }
    }

    fn is_valid(&self) -> bool {
        let is_name = |segment: &str| {
            segment.starts_with(|c: char| c.is_alphabetic() || c == '_')
                && segment.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
        };
        match self.key {
            Key::Path => segments(self.pattern).all(is_name),
            _ => !self.pattern.is_empty(),
        }
    }
}

pub fn entries(filter: &str) -> impl Iterator<Item = Entry<'_>> {
    let mut rest = Some(filter);
    core::iter::from_fn(move || next_entry(&mut rest))
}

// A filter is parsed only when a site resolves, so this module is optimised for code size, not
// speed.
#[inline(never)]
fn next_entry<'a>(rest: &mut Option<&'a str>) -> Option<Entry<'a>> {
    loop {
        let text = (*rest)?;
        let end = first_separator(text);
        *rest = end.map(|end| &text[end + 1..]);
        let text = trim(&text[..end.unwrap_or(text.len())]);
        if !text.is_empty() {
            return Some(Entry::parse(text));
        }
    }
}

#[inline(never)]
fn trim(text: &str) -> &str {
    text.trim()
}

/// The position of the first comma that is neither in quotes nor in angle brackets, such as those
/// of `sort<Par, f32>`.
fn first_separator(text: &str) -> Option<usize> {
    let (mut depth, mut is_quoted) = (0_usize, false);
    for (at, char) in text.char_indices() {
        match char {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            ',' if depth == 0 => return Some(at),
            _ => {}
        }
    }
    // A quote or `<` that is never closed is ordinary text, so the first comma separates after all.
    text.find(',').filter(|_| depth > 0 || is_quoted)
}

pub fn segments(path: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(path);
    core::iter::from_fn(move || next_segment(&mut rest))
}

#[inline(never)]
fn next_segment<'a>(rest: &mut Option<&'a str>) -> Option<&'a str> {
    let path = rest.take()?;
    let end = path.as_bytes().windows(2).position(|pair| pair == b"::");
    *rest = end.map(|end| &path[end + 2..]);
    let segment = trim(&path[..end.unwrap_or(path.len())]);
    Some(segment.strip_prefix("r#").unwrap_or(segment))
}

pub fn check(filter: &str) -> Result<(), FilterError> {
    let Some(bad) = entries(filter).find(|entry| !entry.is_valid()) else {
        return Ok(());
    };
    let fault = match bad.key {
        Key::Path if bad.text.contains(['<', '*']) => "is not a module path; put `name=` before it",
        Key::Path => "is not a module path",
        _ => "has no text to match",
    };
    Err(FilterError { entry: Excerpt::of(bad.text), fault })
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
    fault: &'static str,
}

impl Display for FilterError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {}; a range filter looks like `app,-app::io`", self.entry, self.fault)?;
        f.write_str(" or `-name=*::shape,category=fwd,domain=io`")
    }
}

impl Debug for FilterError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "FilterError({self})")
    }
}

impl core::error::Error for FilterError {}
