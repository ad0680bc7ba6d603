//! `self` in the options of a method that async-trait has rewritten.

use crate::grouping::{is_punct, refill};
use proc_macro2::{Ident, Spacing, TokenStream, TokenTree};

/// In the body the receiver is `__self`. The `self` of `self::f` and `self = ..` is no receiver.
pub fn rename_self(tokens: TokenStream) -> TokenStream {
    let tokens = Vec::from_iter(tokens);
    let renamed = (0..tokens.len()).map(|at| match &tokens[at..] {
        [TokenTree::Group(group), ..] => refill(group, rename_self(group.stream())).into(),
        [word, colon, ..] if is_punct(colon, ':') => word.clone(),
        [word, TokenTree::Punct(sign), ..]
            if sign.as_char() == '=' && sign.spacing() == Spacing::Alone =>
        {
            word.clone()
        }
        [TokenTree::Ident(word), ..] if word == "self" => Ident::new("__self", word.span()).into(),
        _ => tokens[at].clone(),
    });
    renamed.collect()
}
