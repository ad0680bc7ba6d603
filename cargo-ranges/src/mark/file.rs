//! One Rust file of a crate, and the edits that make its copy.

use super::edit::Edit;
use super::{allocator, mentions, tokens};
use crate::files;
use crate::runtime::RUNTIME;
use anyhow::Result;
use proc_macro2::{TokenStream, TokenTree};
use std::ops::RangeInclusive;
use std::path::{self, Path, PathBuf};

/// Twice the default, as `per_poll` puts each future inside one more type.
const RECURSION_LIMIT: &str = "#![recursion_limit = \"256\"] ";

pub struct File {
    pub path: PathBuf,
    original: Vec<u8>,
    /// It is empty if the file can't be split into tokens.
    pub tokens: Vec<TokenTree>,
    /// The edits that are no marks.
    edits: Vec<Edit>,
    pub marks: Vec<Marks>,
    pub has_default_allocator: bool,
}

/// The marks in one function, which are taken off together if they break it.
pub struct Marks {
    pub function: String,
    pub lines: RangeInclusive<usize>,
    pub edits: Vec<Edit>,
}

impl File {
    pub fn read(path: &Path) -> Result<Self> {
        let original = files::read(path)?;
        let tokens =
            str::from_utf8(&original).ok().and_then(|text| text.parse::<TokenStream>().ok());
        let tokens = Vec::from_iter(tokens.unwrap_or_default());
        let (edits, marks, has_default_allocator) = Default::default();
        Ok(Self { path: path.into(), original, tokens, edits, marks, has_default_allocator })
    }

    /// The path of the file's module, as its place beside the crate's root suggests.
    pub fn module(&self, crate_name: &str, root: &Path) -> String {
        let relative = self.path.strip_prefix(root.with_file_name("")).ok();
        let relative = relative
            .or(self.path.file_name().map(Path::new))
            .unwrap_or(&self.path)
            .with_extension("");
        let inner = relative.iter().filter(|&part| part != "mod" && self.path != root);
        inner.fold(crate_name.into(), |outer, part| format!("{outer}::{}", part.display()))
    }

    /// A file may be both a module and text, and as text it has to have no marks.
    pub fn quote_originals(&mut self) -> Result<()> {
        for (path, literal) in mentions::quoted_sources(&self.tokens) {
            let original = path::absolute(self.path.with_file_name(path))?;
            self.edits.push(Edit::replace(literal, format!("{original:?}")));
        }
        Ok(())
    }

    pub fn count_own_allocator(&mut self) {
        self.edits.extend(allocator::edits(&self.tokens));
    }

    pub fn add_runtime(&mut self, may_use_cuda: bool) {
        let watch =
            if may_use_cuda { format!("::{RUNTIME}::may_use_cuda!();") } else { String::new() };
        self.edits.push(Edit::insert(
            self.original.len(),
            format!("\nextern crate {RUNTIME}; {watch}\n"),
        ));
        let has_room = !self.original.starts_with(b"#!/")
            && !tokens::has_any(&self.tokens, &["recursion_limit"]);
        if let Some(first) = self.tokens.first().filter(|_| has_room) {
            self.edits.push(Edit::insert(first.span().byte_range().start, RECURSION_LIMIT.into()));
        }
    }

    pub fn edited(&self) -> Vec<u8> {
        let mut edits = Vec::from_iter(
            self.edits.iter().chain(self.marks.iter().flat_map(|marks| &marks.edits)),
        );
        edits.sort_by_key(|edit| (edit.bytes.start, !edit.bytes.is_empty(), edit.rank));
        let (mut text, mut copied) = (Vec::new(), 0);
        for Edit { bytes, text: new, .. } in edits {
            text.extend([&self.original[copied..bytes.start], new.as_bytes()].concat());
            copied = bytes.end;
        }
        text.extend(&self.original[copied..]);
        if self.has_default_allocator {
            text.extend(allocator::default_item().bytes());
        }
        text
    }
}
