//! Tells a crate's code from the Rust files that it only reads as text, which have to stay as they are.

use super::tokens::{for_each_tail, inside, is_punct, is_word, string};
use proc_macro2::TokenTree;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::ops::Range;
use std::path::Path;

/// The names by which files become code.
#[derive(Default)]
pub struct Mentions {
    modules: HashSet<String>,
    /// From `#[path]` and `include!`.
    paths: Vec<String>,
    /// The words in the calls of macros, which count if some macro makes a module of its argument.
    words: HashSet<String>,
    has_module_macro: bool,
    /// Whether the code names CUDA or its driver.
    pub has_cuda: bool,
}

/// The argument of a call of this macro, if the tokens start with one and it is a string.
fn path_in(tokens: &[TokenTree], name: &str) -> Option<(String, Range<usize>)> {
    let [word, bang, TokenTree::Group(arguments), ..] = tokens else { return None };
    let argument = (is_word(word, name) && is_punct(bang, '!'))
        .then(|| inside(arguments))?
        .into_iter()
        .next()?;
    Some((string(&argument)?, argument.span().byte_range()))
}

/// Each path of a Rust file that is read as text, and the bytes of its literal.
pub fn quoted_sources(tokens: &[TokenTree]) -> Vec<(String, Range<usize>)> {
    let mut found = Vec::new();
    for_each_tail(tokens, &mut |tail| {
        let path = path_in(tail, "include_str").or_else(|| path_in(tail, "include_bytes"));
        found.extend(path.filter(|(path, _)| path.ends_with(".rs")));
    });
    found
}

impl Mentions {
    pub fn add(&mut self, tokens: &[TokenTree]) {
        for_each_tail(tokens, &mut |tail| {
            let name = |token: &TokenTree| token.to_string().trim_start_matches("r#").to_owned();
            self.has_cuda |= match &tail[0] {
                TokenTree::Ident(word) => {
                    word.to_string().to_lowercase().contains("cuda") || word == "cuInit"
                }
                TokenTree::Literal(text) => {
                    ["libcuda", "nvcuda"].iter().any(|file| text.to_string().contains(file))
                }
                _ => false,
            };
            match tail {
                [word, next, ..] if is_word(word, "mod") => {
                    self.has_module_macro |= is_punct(next, '$');
                    self.modules.insert(name(next));
                }
                [word, equals, path, ..] if is_word(word, "path") && is_punct(equals, '=') => {
                    self.paths.extend(string(path));
                }
                [_, bang, TokenTree::Group(arguments), ..] if is_punct(bang, '!') => {
                    self.paths.extend(path_in(tail, "include").map(|(path, _)| path));
                    let words = inside(arguments)
                        .into_iter()
                        .filter(|token| matches!(token, TokenTree::Ident(_)));
                    self.words.extend(words.map(|word| name(&word)));
                }
                _ => {}
            }
        });
    }

    pub fn is_code(&self, file: &Path) -> bool {
        let module = if file.ends_with("mod.rs") { file.parent().unwrap_or(file) } else { file };
        let module = module.file_stem().and_then(OsStr::to_str).unwrap_or_default();
        self.modules.contains(module)
            || self.has_module_macro && self.words.contains(module)
            || self.paths.iter().any(|path| Path::new(path).file_name() == file.file_name())
    }
}
