//! Puts marks in the text of a crate. No line moves, so errors and panics keep their numbers.
//!
//! ```text
//! fn load() { .. }          fn load() {let __ranges_guard = ::__ranges::mark!(enter, 1, ""); .. }
//! async fn get() { .. }     #[::__ranges::nvtx_range(crate = ::__ranges, per_poll)] async fn get() { .. }
//!                           extern crate __ranges;
//! ```
//!
//! [`functions`] finds the functions from their tokens alone, so it reads every edition, and syntax
//! yet to come. [`size`] tells which are too small to matter, by their [`calls`] and the crate's
//! [`names`]. In each body that syn can parse, [`closures`] finds more to mark, and [`tails`] finds the
//! calls that a range could turn from a loop into a stack overflow. [`edit`] has the text that is added.
//! [`allocator`] has allocations counted.

mod allocator;
mod calls;
mod closures;
mod edit;
mod file;
mod functions;
mod mentions;
mod names;
mod size;
mod tails;
mod tokens;

use crate::plan::Selection;
use anyhow::Result;
use edit::Style;
use file::{File, Marks};
use functions::{Form, Function};
use mentions::Mentions;
use names::{Names, Scope};
use range_core::backend::{Kind, Metadata, admits};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use tails::TailCalls;

/// The crate that is being compiled.
pub struct Target<'a> {
    pub name: &'a str,
    pub root: &'a Path,
    pub is_optimized: bool,
}

/// The Rust files that a crate is built from.
pub struct Crate {
    files: Vec<File>,
    used_skips: BTreeSet<String>,
    /// Whether any of its functions ends its range early, to make a tail call.
    pub has_tail_calls: bool,
}

/// A place that an error points at.
pub struct Line<'a> {
    pub file: &'a Path,
    pub number: usize,
}

/// How much to take the marks off.
#[derive(Clone, Copy, PartialEq)]
pub enum Width {
    Function,
    File,
}

impl Crate {
    pub fn read(target: &Target<'_>, paths: &[PathBuf], selection: &Selection) -> Result<Self> {
        // Macros list the folders that they read, too. Two paths may lead to one file.
        let mut seen = BTreeSet::new();
        let is_rust = |path: &&PathBuf| {
            *path == target.root || path.extension().is_some_and(|kind| kind == "rs")
        };
        let paths = paths.iter().filter(|path| path.is_file()).filter(is_rust);
        let paths = paths.filter(|path| seen.insert(path.canonicalize().ok()));
        let mut files = paths.map(|path| File::read(path)).collect::<Result<Vec<_>>>()?;
        let mut mentions = Mentions::default();
        files.iter().for_each(|file| mentions.add(&file.tokens));
        files.retain(|file| file.path == target.root || mentions.is_code(&file.path));

        let may_use_cuda = selection.may_use_cuda || mentions.has_cuda;
        let mut all = Vec::new();
        for file in &mut files {
            all.push(functions::find(&file.tokens, file.module(target.name, target.root)));
            file.quote_originals()?;
            file.count_own_allocator();
            if file.path == target.root {
                file.add_runtime(may_use_cuda);
            }
        }
        let names = Names::of(files.iter().map(|file| &*file.tokens), all.iter().flatten());
        // Only the optimiser turns a call into a jump.
        let optimized = all.iter().flatten().filter(|_| target.is_optimized);
        let (tail_calls, mut used_skips) = (TailCalls::among(optimized, &names), BTreeSet::new());
        let style =
            if target.is_optimized && selection.is_recorded { Style::Inline } else { Style::Plain };
        for (file, functions) in files.iter_mut().zip(&all) {
            let scope = Scope::new(&names, &file.tokens);
            for function in functions {
                let skips = Vec::from_iter(
                    selection.skipped.iter().filter(|entry| is_match(entry, function)),
                );
                if skips.is_empty() {
                    file.marks.extend(marks_for(function, selection, &scope, &tail_calls, style));
                }
                used_skips.extend(skips.into_iter().cloned());
            }
        }
        let has_tail_calls =
            all.iter().flatten().any(|one| !tail_calls.that_may_loop(one).is_empty());
        Ok(Self { files, used_skips, has_tail_calls })
    }

    /// Whether the crate gets a global allocator that counts. It must have no other, nor may its dependencies.
    pub fn set_default_allocator(&mut self, root: &Path, is_wanted: bool) {
        let roots = self.files.iter_mut().filter(|file| file.path == root);
        roots.for_each(|file| file.has_default_allocator = is_wanted);
    }

    pub fn used_skips(&self) -> Vec<String> {
        self.used_skips.iter().cloned().collect()
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| &*file.path)
    }

    /// The path of each file, and what its copy has.
    pub fn copies(&self) -> impl Iterator<Item = (&Path, Vec<u8>)> {
        self.files.iter().map(|file| (&*file.path, file.edited()))
    }

    /// Takes the marks off the functions that have these lines, or else off their files. It describes
    /// what it took, which is nothing if those had no marks.
    pub fn unmark(&mut self, lines: &[Line<'_>], width: Width) -> Vec<String> {
        let mut taken = Vec::new();
        for File { path, marks, .. } in self.files.iter_mut().filter(|_| width == Width::Function) {
            let is_blamed = |marks: &mut Marks| {
                lines.iter().any(|line| line.file == path && marks.lines.contains(&line.number))
            };
            let describe = |marks: Marks| {
                format!("`{}` at {}:{}", marks.function, path.display(), marks.lines.start())
            };
            taken.extend(marks.extract_if(.., is_blamed).map(describe));
        }
        if taken.is_empty() {
            let is_blamed = |file: &&mut File| {
                !file.marks.is_empty() && lines.iter().any(|line| line.file == file.path)
            };
            for file in self.files.iter_mut().filter(is_blamed) {
                file.marks.clear();
                taken.push(file.path.display().to_string());
            }
        }
        taken
    }
}

/// Whether an entry of a filter matches the function.
fn is_match(entry: &str, function: &Function) -> bool {
    let (module, name) = (function.module.clone().leak(), &function.path);
    admits(entry, Metadata::new(name, Kind::PushPop).with_source(module, "", 0)).unwrap_or(false)
}

/// The edits for a function and the closures in it, if there are any.
fn marks_for(
    function: &Function,
    selection: &Selection,
    scope: &Scope<'_>,
    tail_calls: &TailCalls,
    style: Style,
) -> Option<Marks> {
    let mut edits = Vec::new();
    if selection.has_small
        || function.is_entry_point
        || !size::is_small(&function.body, &function.name, scope)
    {
        let cyclic = tail_calls.that_may_loop(function);
        match function.form {
            Form::Statement => {
                let style = if cyclic.is_empty() { style } else { Style::BeforeTailCall };
                edits.push(style.statement(function.body_start, function.line, ""));
                edits.extend(cyclic.into_iter().flat_map(edit::tail_call));
            }
            // The attribute's range can't be ended early.
            _ if !cyclic.is_empty() => {}
            form => edits.push(edit::attribute(function.offset, form == Form::PerPoll)),
        }
    }
    edits.extend(closures::edits(function, scope, style));
    let (function, lines) = (function.name.clone(), function.lines.clone());
    (!edits.is_empty()).then_some(Marks { function, lines, edits })
}
