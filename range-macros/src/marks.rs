//! Finds `#[nvtx_range]` among the attributes of nested code, also inside `cfg_attr`.

use crate::grouping::{is_punct, refill, refill_unparsed};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::fmt::Display;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, Path, Token};

pub struct Mark {
    pub path: Path,
    pub options: TokenStream,
    /// The conditions of the `cfg_attr`s around it.
    pub conditions: Vec<TokenStream>,
}

pub fn is_named(path: &Path, name: &str) -> bool {
    path.segments.last().is_some_and(|last| last.ident == name)
}

/// Removes the marks from `attrs`, and gives them outermost first.
pub fn take_marks(attrs: &mut Vec<Attribute>) -> Vec<Mark> {
    let mut marks = Vec::new();
    attrs.retain_mut(|attr| extract(&mut attr.meta, &[], &mut marks));
    marks
}

/// Says whether anything is left of `meta`.
fn extract(meta: &mut Meta, conditions: &[TokenStream], marks: &mut Vec<Mark>) -> bool {
    if is_named(meta.path(), "nvtx_range") {
        let options = match &*meta {
            Meta::Path(_) => TokenStream::new(),
            Meta::List(list) => list.tokens.clone(),
            Meta::NameValue(_) => return true,
        };
        marks.push(Mark { path: meta.path().clone(), options, conditions: conditions.to_vec() });
        return false;
    }
    let Meta::List(list) = meta else { return true };
    let parts = |input: ParseStream| {
        let mut condition = TokenStream::new();
        while input.parse::<Option<Token![,]>>()?.is_none() {
            input.parse::<TokenTree>()?.to_tokens(&mut condition);
        }
        Ok((condition, Vec::from_iter(Punctuated::<Meta, Token![,]>::parse_terminated(input)?)))
    };
    let Some((condition, mut inner)) =
        list.parse_args_with(parts).ok().filter(|_| list.path.is_ident("cfg_attr"))
    else {
        return true;
    };
    let conditions = [conditions, std::slice::from_ref(&condition)].concat();
    inner.retain_mut(|meta| extract(meta, &conditions, marks));
    list.tokens = quote!(#condition, #(#inner),*);
    !inner.is_empty()
}

/// For code that has an error: removes its marks, which rustc would add errors of its own for.
pub fn strip_marks(tokens: TokenStream) -> TokenStream {
    let has_marks = |tokens: &dyn Display| tokens.to_string().contains("nvtx_range");
    if !has_marks(&tokens) {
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
            if extract(&mut meta, &[], &mut Vec::new()) {
                kept.push(refill(group, meta.into_token_stream()).into());
            } else {
                kept.pop();
            }
        } else if group.delimiter() == Delimiter::None || has_marks(group) {
            kept.push(refill_unparsed(group, strip_marks(group.stream())).into());
        } else {
            kept.push(token);
        }
    }
    kept.into_iter().collect()
}
