//! The catalog as data.

use super::listing::{LISTINGS, Listing};
use crate::function_name::FunctionName;
use crate::marked::declaration::{Declaration, NameSource};
use std::string::{String, ToString};
use std::vec::Vec;

/// Lists every id and every range linked into the program, whether it has run or not.
///
/// A range with `id =` is listed once, as its id. Entries are sorted by domain, then name.
///
/// ```
/// /// Reads the table.
/// #[range_core::nvtx_range("load", domain = "io")]
/// fn load() {}
///
/// let catalog = range_core::catalog();
/// let load = catalog.entries().iter().find(|entry| entry.name == "load").unwrap();
/// assert_eq!((load.domain, &*load.doc), (Some("io"), "Reads the table."));
/// ```
#[must_use]
pub fn catalog() -> Catalog {
    Catalog::sorted(LISTINGS.iter().map(Entry::new).collect())
}

/// Some of a program's ranges, from [`catalog()`].
#[derive(Clone, Debug)]
pub struct Catalog {
    entries: Vec<Entry>,
}

/// One id or range in a [`Catalog`].
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct Entry {
    /// The name on the timeline, or the template of a formatted one.
    pub name: String,
    /// `None` is NVTX's global domain.
    pub domain: Option<&'static str>,
    /// The category, if it has one.
    pub category: Option<&'static str>,
    /// The first paragraph of its doc comment, as one line.
    pub doc: String,
    /// Whether `nvtx_ids!` declared it.
    pub is_id: bool,
    /// The path of the module it is written in.
    pub module: &'static str,
    /// The source file, as `file!()` gives it.
    pub file: &'static str,
    /// The line in that file, from 1.
    pub line: u32,
    /// Where the name comes from a constant or a `format_args!`, that expression in braces.
    expression: Option<&'static str>,
}

impl Entry {
    fn new(listing: &'static Listing) -> Self {
        let Listing { declaration: Declaration { metadata, name_source, .. }, is_id, docs } =
            listing;
        let template = metadata.name();
        let (name, expression) = match *name_source {
            NameSource::Metadata => (template.to_string(), None),
            NameSource::FormatArgs(source) => (template.to_string(), Some(*source)),
            NameSource::Function(item) => (FunctionName::of(metadata, item()).to_string(), None),
            NameSource::Expression(write) => {
                let mut text = String::new();
                (write(&mut text).map_or_else(|_| template.to_string(), |()| text), Some(template))
            }
        };
        let lines = docs.iter().flat_map(|doc| lines_of(doc));
        let paragraph = lines.skip_while(|l| l.is_empty()).take_while(|l| !l.is_empty());
        Self {
            name,
            domain: metadata.domain(),
            category: metadata.category(),
            doc: paragraph.collect::<Vec<_>>().join(" "),
            is_id: *is_id,
            module: metadata.module(),
            file: metadata.file(),
            line: metadata.line(),
            expression,
        }
    }
}

/// The trimmed lines of a doc comment, without the star that may start each line of a `/** .. */`
/// comment.
fn lines_of(doc: &str) -> impl Iterator<Item = &str> {
    let is_block = doc.contains('\n');
    doc.split('\n').map(str::trim).map(move |line| match line {
        _ if !is_block => line,
        "*" => "",
        _ => line.strip_prefix("* ").unwrap_or(line),
    })
}

impl Catalog {
    fn sorted(mut entries: Vec<Entry>) -> Self {
        entries.sort_by_cached_key(|e| {
            (e.domain, e.name.clone(), e.module, e.doc.clone(), e.category)
        });
        Self { entries }
    }

    /// The same ranges, with `{STEP}` in place of the value of `name = STEP`.
    pub(super) fn with_constants_unevaluated(&self) -> Self {
        let unevaluated = |entry: &Entry| Entry {
            name: entry.expression.unwrap_or(&entry.name).to_string(),
            ..entry.clone()
        };
        Self::sorted(self.entries.iter().map(unevaluated).collect())
    }

    /// The entries, sorted by domain, then name.
    #[must_use]
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Keeps the entries of one crate. `name` may also be the package's name, with hyphens.
    ///
    /// ```
    /// assert!(range_core::catalog().in_crate("no-such-crate").entries().is_empty());
    /// ```
    #[must_use]
    pub fn in_crate(mut self, name: &str) -> Self {
        let name = name.trim().replace('-', "_");
        let is_named = |root: &str| root.eq_ignore_ascii_case(&name);
        self.entries.retain(|entry| entry.module.split("::").next().is_some_and(is_named));
        self
    }
}
