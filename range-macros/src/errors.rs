//! Collects independent errors, so that one build reports them all.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use std::fmt::Display;
use syn::Error;

#[derive(Default)]
pub struct Errors(Vec<Error>);

impl Errors {
    pub fn add(&mut self, span: Span, message: impl Display) {
        self.0.push(Error::new(span, message));
    }

    /// Returns the value of `result`, or collects its error and returns `None`.
    pub fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    /// The errors, each under the attributes `cfgs`, so that code which is configured out reports
    /// none.
    pub fn under(&self, cfgs: &TokenStream) -> TokenStream {
        let errors = self.0.iter().map(Error::to_compile_error);
        quote!(#(#cfgs #errors)*)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl ToTokens for Errors {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.0.iter().map(Error::to_compile_error));
    }
}

/// The candidate that `word` is most likely a misspelling of, and the number of edits to reach it.
pub fn nearest<'a>(word: &str, candidates: impl Iterator<Item = &'a str>) -> (&'a str, usize) {
    let scored = candidates.map(|candidate| (candidate, strsim::osa_distance(word, candidate)));
    scored.min_by_key(|&(_, edits)| edits).unwrap_or_default()
}
