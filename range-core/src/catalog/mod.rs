//! The list of a program's ranges. The linker gathers it, so it can't drift from the code.

mod table;

use crate::look::{Look, Name};
use crate::name::FunctionName;
use std::string::{String, ToString};
use std::vec::Vec;

/// Adds a range to the catalog.
#[doc(hidden)]
#[macro_export]
macro_rules! __list {
    ($look:expr, is_id: $is_id:expr, $line:expr, [$($doc:expr),*]) => {
        const _: () = {
            enum __NvtxHere {}
            #[$crate::__private::linkme::distributed_slice($crate::__private::RANGE_CORE_LISTINGS)]
            #[linkme(crate = $crate::__private::linkme)]
            static __NVTX_LISTING: $crate::__private::Listing = $crate::__private::Listing {
                look: $look,
                item: ::core::any::type_name::<__NvtxHere>,
                is_id: $is_id,
                module: ::core::module_path!(),
                file: ::core::file!(),
                line: $line,
                docs: &[$($doc),*],
            };
        };
    };
}

#[doc(hidden)]
pub struct Listing {
    pub look: Look,
    pub item: fn() -> &'static str,
    pub is_id: bool,
    pub module: &'static str,
    pub file: &'static str,
    pub line: u32,
    pub docs: &'static [&'static str],
}

// Linker sections are named after this, and shared with every other user of linkme.
#[doc(hidden)]
#[linkme::distributed_slice]
pub static RANGE_CORE_LISTINGS: [Listing];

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
    let mut entries: Vec<_> = RANGE_CORE_LISTINGS.iter().map(Entry::new).collect();
    entries.sort_by_cached_key(|e| (e.domain, e.name.clone(), e.module, e.doc.clone(), e.category));
    Catalog { entries }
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
}

impl Entry {
    fn new(listing: &Listing) -> Self {
        let &Listing { look, item, is_id, module, file, line, docs } = listing;
        let name = match look.name {
            Name::Constant(text) | Name::Formatted(text) => text.to_string(),
            Name::Path => FunctionName::OfItem(item()).to_string(),
        };
        let lines = docs.iter().flat_map(|doc| lines_of(doc));
        let paragraph = lines.skip_while(|l| l.is_empty()).take_while(|l| !l.is_empty());
        let doc = paragraph.collect::<Vec<_>>().join(" ");
        Self { name, domain: look.domain, category: look.category, doc, is_id, module, file, line }
    }
}

/// The lines of a `/** .. */` comment may each start with a star.
fn lines_of(doc: &str) -> impl Iterator<Item = &str> {
    let is_block = doc.contains('\n');
    doc.split('\n').map(str::trim).map(move |line| match line {
        _ if !is_block => line,
        "*" => "",
        _ => line.strip_prefix("* ").unwrap_or(line),
    })
}

impl Catalog {
    /// The entries, sorted by domain, then name.
    #[must_use]
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Keeps the entries of one crate. Its package name, with hyphens, will do.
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
