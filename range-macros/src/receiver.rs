//! `self` in the options of a method that async-trait has rewritten.

use crate::grouping::refill;
use crate::tokens::is_punct;
use proc_macro2::{Ident, TokenStream, TokenTree};

/// Renames `self` to `__self`, which is what async-trait calls the receiver in the body. The `self`
/// of a path such as `self::f` is not the receiver, and is left alone.
pub fn rename_self(tokens: TokenStream) -> TokenStream {
    let tokens = Vec::from_iter(tokens);
    let renamed = (0..tokens.len()).map(|at| match &tokens[at..] {
        [TokenTree::Group(group), ..] => refill(group, rename_self(group.stream())).into(),
        [word, colon, ..] if is_punct(colon, ':') => word.clone(),
        [TokenTree::Ident(word), ..] if word == "self" => Ident::new("__self", word.span()).into(),
        _ => tokens[at].clone(),
    });
    renamed.collect()
}
