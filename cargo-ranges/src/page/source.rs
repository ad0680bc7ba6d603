//! Finds the function that is at a line of a Rust file.

use range_report::Printable;
use range_report::page::Function;
use std::collections::HashMap;
use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};

/// Each function of a file with its lines, which include its attributes. An inner one comes after the outer.
type Functions = Vec<(RangeInclusive<u32>, Rc<Function>)>;

pub struct Sources {
    /// A relative path is looked for in this folder, and in those above it.
    folder: PathBuf,
    /// When the trace was written, or when the build began.
    recorded: Option<SystemTime>,
    /// Where each file of the trace is. Debug information and `file!()` may spell one path in two ways.
    paths: HashMap<String, Option<PathBuf>>,
    files: HashMap<PathBuf, Functions>,
}

impl Sources {
    pub fn new(folder: &Path, recorded: Option<SystemTime>) -> Self {
        Self { folder: folder.into(), recorded, paths: HashMap::new(), files: HashMap::new() }
    }

    pub fn function_at(&mut self, file: &str, line: u32) -> Option<Rc<Function>> {
        let path = self.paths.entry(file.into()).or_insert_with(|| locate(&self.folder, file));
        let path = path.clone()?;
        if !self.files.contains_key(&path) {
            self.files.insert(path.clone(), self.read(&path, file).unwrap_or_default());
        }
        let found = self.files[&path].iter().rfind(|(lines, _)| lines.contains(&line));
        found.map(|(_, function)| function.clone())
    }

    /// The functions get `file` for their path, so a page names no folder that its trace doesn't.
    fn read(&self, path: &Path, file: &str) -> Option<Functions> {
        let bytes = fs::read(path).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        let mut found = Extents::default();
        found.visit_file(&syn::parse_file(&text).ok()?);

        let changed = path.metadata().ok()?.modified().ok();
        let is_newer = self.recorded.is_some() && changed > self.recorded;
        let printable = |line: &str| Printable(&line.replace('\t', "    ")).to_string();
        let all = Vec::from_iter(text.trim_start_matches('\u{FEFF}').lines().map(printable));
        let function = |(name, lines): (String, RangeInclusive<u32>)| {
            let own = all.get(*lines.start() as usize - 1..*lines.end() as usize)?;
            let docs = own.iter().take_while(|line| line.trim_start().starts_with("///")).count();
            let (file, first_line) = (file.to_string(), lines.start() + docs as u32);
            Some((
                lines,
                Rc::new(Function { name, file, first_line, lines: own[docs..].into(), is_newer }),
            ))
        };
        found.0.into_iter().map(function).collect()
    }
}

/// A trace may come from anyone and name any file, so only Rust source is read.
fn locate(folder: &Path, file: &str) -> Option<PathBuf> {
    let is_rust = |path: &PathBuf| path.is_file() && path.extension() == Some("rs".as_ref());
    folder.ancestors().map(|folder| folder.join(file)).find(is_rust)?.canonicalize().ok()
}

#[derive(Default)]
struct Extents(Vec<(String, RangeInclusive<u32>)>);

impl Extents {
    fn add(&mut self, signature: &syn::Signature, whole: &impl Spanned) {
        let (name, span) = (signature.ident.to_string(), whole.span());
        let lines = span.start().line as u32..=span.end().line as u32;
        self.0.push((name.trim_start_matches("r#").into(), lines));
    }
}

impl Visit<'_> for Extents {
    fn visit_item_fn(&mut self, function: &syn::ItemFn) {
        self.add(&function.sig, function);
        visit::visit_item_fn(self, function);
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        self.add(&function.sig, function);
        visit::visit_impl_item_fn(self, function);
    }

    fn visit_trait_item_fn(&mut self, function: &syn::TraitItemFn) {
        self.add(&function.sig, function);
        visit::visit_trait_item_fn(self, function);
    }
}

#[test]
fn the_innermost_function_is_found_from_a_folder_below_and_only_in_rust_source() {
    let folder = tempfile::tempdir().unwrap();
    let text = "\u{FEFF}const KEY: u8 = 7;\r\n/// Doc\r\n#[inline]\r\nfn r#outer() {\r\n\tfn inner() {}\r\n\t'\u{202E}';\r\n}\r\n";
    fs::create_dir(folder.path().join("below")).unwrap();
    ["a.rs", "a.txt"].iter().for_each(|name| fs::write(folder.path().join(name), text).unwrap());
    let mut sources = Sources::new(&folder.path().join("below"), Some(SystemTime::UNIX_EPOCH));

    let outer = sources.function_at("a.rs", 6).unwrap();
    assert_eq!((&*outer.name, outer.first_line, outer.is_newer), ("outer", 3, true));
    assert!(
        outer.file == "a.rs" && Rc::ptr_eq(&outer, &sources.function_at("../a.rs", 6).unwrap())
    );
    assert_eq!(
        outer.lines,
        ["#[inline]", "fn r#outer() {", "    fn inner() {}", "    '\\u{202e}';", "}"]
    );
    assert_eq!(sources.function_at("a.rs", 5).unwrap().name, "inner");
    assert!(sources.function_at("a.rs", 1).is_none() && sources.function_at("a.txt", 6).is_none());
}
