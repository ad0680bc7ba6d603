//! Finds `#[nvtx_range]` among the attributes of members and nested code, also inside `cfg_attr`.

use crate::attrs::split_cfg_attr;
use crate::grouping::{refill, refill_unparsed};
use crate::tokens::{any_word, has_word, is_named, is_punct};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Attribute, Meta, Path};

pub const ATTRIBUTE: &str = "nvtx_range";

pub struct Mark {
    pub path: Path,
    pub options: TokenStream,
    /// The conditions of the `cfg_attr`s around it.
    pub conditions: Vec<TokenStream>,
}

/// An empty function for each mark, with that mark on it. The marks themselves are removed, so
/// without these functions the user's import of the attribute would be reported as unused.
pub fn empty_uses<'a>(marks: impl IntoIterator<Item = &'a Mark>) -> TokenStream {
    let item = |(index, Mark { path, .. }): (usize, &Mark)| {
        let name = format_ident!("__nvtx_marked{index}");
        quote!(#[#path(skip)] fn #name() {})
    };
    marks.into_iter().enumerate().map(item).collect()
}

/// Whether code names the attribute, or a macro whose meaning depends on the code around it.
pub fn may_have_marks(code: TokenStream) -> bool {
    let names = [ATTRIBUTE, "nvtx_block", "nvtx_record", "nvtx_scope"];
    any_word(code, &|word| names.iter().any(|name| word == name))
}

/// Removes the marks from `attrs`, and gives them outermost first.
pub fn take_marks(attrs: &mut Vec<Attribute>) -> Vec<Mark> {
    take_marks_or(ATTRIBUTE, attrs)
}

/// Like [`take_marks`], but also recognises the attribute by the name `alias`.
pub fn take_marks_or(alias: &str, attrs: &mut Vec<Attribute>) -> Vec<Mark> {
    let mut marks = Vec::new();
    attrs.retain_mut(|attr| extract(alias, &mut attr.meta, &[], &mut marks));
    marks
}

/// Moves the marks in `meta` to `marks`. Returns `false` if nothing is left of it.
fn extract(
    alias: &str,
    meta: &mut Meta,
    conditions: &[TokenStream],
    marks: &mut Vec<Mark>,
) -> bool {
    if is_named(meta.path(), ATTRIBUTE) || is_named(meta.path(), alias) {
        let options = match &*meta {
            Meta::Path(_) => TokenStream::new(),
            Meta::List(list) => list.tokens.clone(),
            Meta::NameValue(_) => return true,
        };
        marks.push(Mark { path: meta.path().clone(), options, conditions: conditions.to_vec() });
        return false;
    }
    let Meta::List(list) = meta else { return true };
    let Some((condition, mut inner)) = split_cfg_attr(list) else { return true };
    let conditions = [conditions, std::slice::from_ref(&condition)].concat();
    inner.retain_mut(|meta| extract(alias, meta, &conditions, marks));
    list.tokens = quote!(#condition, #(#inner),*);
    !inner.is_empty()
}

/// Removes all marks from code that already has an error. If they stayed, rustc would report
/// further errors for them.
pub fn strip_marks(tokens: TokenStream) -> TokenStream {
    if !has_word(tokens.clone(), ATTRIBUTE) {
        return tokens;
    }
    let mut kept: Vec<TokenTree> = Vec::new();
    for token in tokens {
        let TokenTree::Group(group) = &token else {
            kept.push(token);
            continue;
        };
        let is_attribute = group.delimiter() == Delimiter::Bracket
            && kept.last().is_some_and(|last| is_punct(last, '#'));
        if is_attribute && let Ok(mut meta) = syn::parse2(group.stream()) {
            if extract(ATTRIBUTE, &mut meta, &[], &mut Vec::new()) {
                kept.push(refill(group, meta.into_token_stream()).into());
            } else {
                kept.pop();
            }
        } else if group.delimiter() == Delimiter::None || has_word(group.stream(), ATTRIBUTE) {
            kept.push(refill_unparsed(group, strip_marks(group.stream())).into());
        } else {
            kept.push(token);
        }
    }
    kept.into_iter().collect()
}
