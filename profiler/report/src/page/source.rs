//! Picks the functions whose source a page holds, and gives each line its share.
//!
//! A trace has only paths and line numbers. The file that is at such a path now may be another version, or
//! from another project. So a function is taken only if its name or its text fits what the trace says.

use crate::event::Owner;
use crate::printable::Printable;
use crate::summary::Row;
use crate::tables::text::within_registry;
use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};
use std::collections::BTreeMap;
use std::rc::Rc;

/// Besides its own function, a row has up to this many that hold its hot lines.
const MAX_OTHERS: usize = 3;

/// Such a function needs this share of the row's own CPU time.
const MIN_SHARE: f32 = 0.05;

/// A page takes no more functions once it has this much source.
const MAX_BYTES: usize = 4_000_000;

/// The source of one function.
///
/// ```
/// use range_report::page::{Function, Page};
///
/// let stats = range_trace::stats();
/// range_core::nvtx_block!("load", {});
/// let mut find = |file: &str, line| {
///     let lines = vec![r#"fn main() { nvtx_block!("load", {}) }"#.into()];
///     let (name, file) = ("main".into(), file.into());
///     Some(Function { name, file, first_line: line, lines, is_newer: false }.into())
/// };
/// let _page = Page::of_run("app", &stats.summary(), &mut find);
/// ```
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Function {
    /// Its name, without a module or a type.
    pub name: String,
    /// The path of its file. The page shows that of a dependency from the package's folder on.
    #[serde(serialize_with = "shorten")]
    pub file: String,
    /// The number of the first of `lines`.
    pub first_line: u32,
    /// Its text, which has to be [printable](crate::Printable).
    pub lines: Vec<String>,
    /// Whether the file was changed after the trace was written.
    pub is_newer: bool,
}

fn shorten<S: Serializer>(file: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&Printable(within_registry(file)))
}

/// Gives the function that is at a line of a file, if the file is at hand. [`Function`] has an example.
pub type FindFunction<'a> = dyn FnMut(&str, u32) -> Option<Rc<Function>> + 'a;

/// A function, with the share that each of its lines has of one row's own CPU time.
#[derive(Serialize)]
pub struct Listing {
    function: usize,
    /// The line of the row's range, if that is in this function.
    line: Option<u32>,
    shares: BTreeMap<u32, f32>,
}

pub struct Functions<'a, 'b> {
    find: &'a mut FindFunction<'b>,
    pub all: Vec<Rc<Function>>,
    indices: FxHashMap<(String, u32), usize>,
    bytes: usize,
}

impl Function {
    fn is_named_in(&self, path: &str) -> bool {
        path.split(|char: char| !char.is_alphanumeric() && char != '_')
            .any(|word| word == self.name)
    }

    /// Whether a range with this name may be at this line. That is so for a mark, for the function's own
    /// first lines, and for a closure of the function.
    fn may_have(&self, name: &str, line: u32) -> bool {
        let text = line.checked_sub(self.first_line).and_then(|at| self.lines.get(at as usize));
        let Some(text) = text.map(|text| text.trim_start()) else { return false };
        let is_own = text.starts_with('#') || self.is_named_in(text) || name.contains("{{");
        let quoted = format!("{name:?}");
        text.contains("nvtx_")
            || self.is_named_in(name) && is_own
            || self.lines.iter().any(|text| text.contains(&quoted))
    }

    fn is(&self, other: &Self) -> bool {
        (&self.file, self.first_line) == (&other.file, other.first_line)
    }
}

impl<'a, 'b> Functions<'a, 'b> {
    pub fn new(find: &'a mut FindFunction<'b>) -> Self {
        Self { find, all: Vec::new(), indices: FxHashMap::default(), bytes: 0 }
    }

    /// The row's own function comes first.
    pub fn listings(&mut self, row: &Row) -> Vec<Listing> {
        let own = row.source.and_then(|(file, line)| {
            (self.find)(file, line).filter(|own| own.may_have(&row.name, line))
        });
        let mut found = Vec::from_iter(own.iter().map(|own| (own.clone(), BTreeMap::new())));
        for (location, time) in row.samples.iter().filter(|(at, _)| at.owner != Owner::Profiler) {
            let Some((file, line)) = location.source else { continue };
            // Code that was inlined has the line of its caller, and not that caller's name.
            let fits = |function: &Rc<Function>| {
                function.is_named_in(location.function)
                    || own.as_ref().is_some_and(|own| own.file == function.file)
            };
            let Some(function) = (self.find)(file, line).filter(fits) else { continue };
            let at = found.iter().position(|(known, _)| known.is(&function)).unwrap_or_else(|| {
                found.push((function, BTreeMap::new()));
                found.len() - 1
            });
            *found[at].1.entry(line).or_default() +=
                time.div_duration_f32(row.cpu_self_time.max(*time));
        }

        let share = |(_, lines): &(_, BTreeMap<u32, f32>)| lines.values().sum::<f32>();
        let mut others = found.split_off(own.iter().len());
        others.retain(|other| share(other) >= MIN_SHARE);
        others.sort_by(|a, b| share(b).total_cmp(&share(a)));
        let mut line = own.and(row.source).map(|(_, line)| line);
        let all = found.into_iter().chain(others.into_iter().take(MAX_OTHERS));
        all.filter_map(|(function, shares)| {
            Some(Listing { line: line.take(), function: self.index(function)?, shares })
        })
        .collect()
    }

    fn index(&mut self, function: Rc<Function>) -> Option<usize> {
        let key = (function.file.clone(), function.first_line);
        if !self.indices.contains_key(&key) && self.bytes < MAX_BYTES {
            self.bytes += function.lines.iter().map(String::len).sum::<usize>();
            self.indices.insert(key.clone(), self.all.len());
            self.all.push(function);
        }
        self.indices.get(&key).copied()
    }
}

#[test]
fn a_function_of_another_version_or_project_is_not_taken_for_a_range() {
    let lines = ["fn main() {", "    secret();", r#"    nvtx_scope!("step {n}");"#, "}"];
    let (name, file, lines) = ("main".into(), "main.rs".into(), lines.map(String::from).into());
    let function = Function { name, file, first_line: 10, lines, is_newer: false };
    let cases = [("app::main", 10), ("step 3", 12), ("app::main", 11), ("app::load", 10)];
    assert_eq!(cases.map(|(name, line)| function.may_have(name, line)), [true, true, false, false]);
}
