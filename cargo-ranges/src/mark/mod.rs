//! Puts marks in the text of a crate. No line moves, so errors and panics keep their numbers.
//!
//! ```text
//! /// Reads it.                  #[::__ranges::nvtx_range(crate = ::__ranges)] /// Reads it.
//! fn load() { .. }               fn load() { .. }
//!                                extern crate __ranges;
//! ```

mod calls;
mod functions;
mod mentions;
mod size;
mod tokens;

use crate::files;
use crate::plan::Selection;
use anyhow::Result;
use functions::Function;
use mentions::Mentions;
use proc_macro2::{TokenStream, TokenTree};
use std::collections::HashSet;
use std::ops::Range;
use std::path::{self, Path, PathBuf};
use std::slice;

/// What marked code calls the runtime. Declared in the root, `::__ranges` is right in every edition.
pub const RUNTIME: &str = "__ranges";

/// Twice the default, as `per_poll` puts each future inside one more type.
const RECURSION_LIMIT: &str = "#![recursion_limit = \"256\"] ";

/// The bytes to replace, and their replacement.
type Edit = (Range<usize>, String);

/// Every file that a crate is built from.
pub struct Crate {
    files: Vec<File>,
}

struct File {
    path: PathBuf,
    original: Vec<u8>,
    /// Empty unless it is Rust.
    tokens: Vec<TokenTree>,
    /// The edits that are no marks.
    edits: Vec<Edit>,
    marked: Vec<Function>,
}

/// A place that an error points at.
pub struct Line<'a> {
    pub file: &'a Path,
    pub number: usize,
}

impl Crate {
    pub fn read(root: &Path, paths: &[PathBuf], selection: Selection) -> Result<Self> {
        // Macros list the folders that they read, too.
        let paths = paths.iter().filter(|path| path.is_file());
        let mut files = paths.map(|path| File::read(path, root)).collect::<Result<Vec<_>>>()?;
        let mut mentions = Mentions::default();
        files.iter().for_each(|file| mentions.add(&file.tokens));
        for file in
            files.iter_mut().filter(|file| file.path == root || mentions.is_code(&file.path))
        {
            functions::find(&file.tokens, &mut file.marked);
            file.quote_originals()?;
            if file.path == root {
                file.add_runtime();
            }
        }
        let functions =
            files.iter().flat_map(|file| &file.marked).map(|function| function.name.clone());
        let mut names =
            HashSet::from_iter(functions.chain(["crate", "self", "super"].map(String::from)));
        for file in &files {
            tokens::for_each_tail(&file.tokens, &mut |tail| {
                if let [keyword @ TokenTree::Ident(_), name, ..] = tail
                    && tokens::has_any(
                        slice::from_ref(keyword),
                        &["enum", "mod", "struct", "trait"],
                    )
                {
                    names.insert(name.to_string());
                }
            });
        }
        let is_wanted = |function: &Function| {
            selection == Selection::Every || !size::is_small(function, &names)
        };
        for file in &mut files {
            file.marked
                .retain(|function| is_wanted(function) && !size::is_tail_recursive(function));
        }
        Ok(Self { files })
    }

    /// The path of each file, and what its copy has.
    pub fn copies(&self) -> impl Iterator<Item = (&Path, Vec<u8>)> {
        self.files.iter().map(|file| (&*file.path, file.edited()))
    }

    /// Takes the marks off the functions that have these lines. If there are none, it takes them off
    /// the files, and else off the crate. It describes what it took, which is nothing if no mark was left.
    pub fn unmark(&mut self, lines: &[Line<'_>]) -> Vec<String> {
        let mut taken = Vec::new();
        for File { path, marked, .. } in &mut self.files {
            let is_blamed = |function: &mut Function| {
                lines.iter().any(|line| line.file == path && function.lines.contains(&line.number))
            };
            let describe = |function: Function| {
                format!("`{}` at {}:{}", function.name, path.display(), function.lines.start())
            };
            taken.extend(marked.extract_if(.., is_blamed).map(describe));
        }
        let is_blamed = |file: &File| lines.iter().any(|line| line.file == file.path);
        for is_taken in [&is_blamed as &dyn Fn(&File) -> bool, &|_| true] {
            if taken.is_empty() {
                for file in
                    self.files.iter_mut().filter(|file| !file.marked.is_empty() && is_taken(file))
                {
                    file.marked.clear();
                    taken.push(file.path.display().to_string());
                }
            }
        }
        taken
    }
}

impl File {
    fn read(path: &Path, root: &Path) -> Result<Self> {
        let original = files::read(path)?;
        let is_rust = path == root || path.extension().is_some_and(|extension| extension == "rs");
        let tokens = str::from_utf8(&original)
            .ok()
            .filter(|_| is_rust)
            .and_then(|text| text.parse::<TokenStream>().ok());
        let tokens = Vec::from_iter(tokens.unwrap_or_default());
        Ok(Self { path: path.into(), original, tokens, edits: Vec::new(), marked: Vec::new() })
    }

    /// A file may be both a module and text, and as text it has to have no marks.
    fn quote_originals(&mut self) -> Result<()> {
        for (path, literal) in mentions::quoted_sources(&self.tokens) {
            self.edits
                .push((literal, format!("{:?}", path::absolute(self.path.with_file_name(path))?)));
        }
        Ok(())
    }

    fn add_runtime(&mut self) {
        let end = self.original.len();
        self.edits.push((end..end, format!("\nextern crate {RUNTIME};\n")));
        let has_room = !self.original.starts_with(b"#!/")
            && !tokens::has_any(&self.tokens, &["recursion_limit"]);
        if let Some(first) = self.tokens.first().filter(|_| has_room) {
            let start = first.span().byte_range().start;
            self.edits.push((start..start, RECURSION_LIMIT.into()));
        }
    }

    fn edited(&self) -> Vec<u8> {
        let marks = self.marked.iter().map(|Function { offset, is_per_poll, .. }| {
            let mode = if *is_per_poll { ", per_poll" } else { "" };
            (*offset..*offset, format!("#[::{RUNTIME}::nvtx_range(crate = ::{RUNTIME}{mode})] "))
        });
        let mut edits = Vec::from_iter(self.edits.iter().cloned().chain(marks));
        edits.sort_by_key(|(bytes, _)| bytes.start);
        let mut text = self.original.clone();
        edits.into_iter().rev().for_each(|(bytes, new)| _ = text.splice(bytes, new.into_bytes()));
        text
    }
}
