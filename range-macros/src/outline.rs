//! Splits tokens into items, without parsing them.
//!
//! Because nothing is parsed, an item with syntax that syn doesn't know can't keep the other items
//! from getting their ranges. And every group that needs no change keeps its own spans, which
//! editors rely on.

use crate::grouping::protect;
use crate::tokens::{
    block, group, is_punct, is_word, names_macro, outside_angles, split_attrs, stream,
};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::ToTokens;

#[derive(Clone)]
pub struct Item {
    pub attrs: Vec<TokenTree>,
    /// Everything between the attributes and the braces.
    pub head: Vec<TokenTree>,
    pub braces: Option<Group>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Keyword {
    Fn,
    ImplOrTrait,
    Mod,
    Other,
}

impl Item {
    /// The keyword that says what this is, and its position in the head.
    pub fn keyword(&self) -> (Keyword, usize) {
        keyword(&self.head)
    }
}

impl ToTokens for Item {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend([stream(&self.attrs), stream(&self.head)]);
        self.braces.to_tokens(tokens);
    }
}

fn keyword(head: &[TokenTree]) -> (Keyword, usize) {
    for (at, token) in head.iter().enumerate() {
        // `pub(crate)`, a `$vis` and an ABI can come first. Punctuation can't.
        let word = match token {
            TokenTree::Ident(word) => word.to_string(),
            TokenTree::Punct(_) => return (Keyword::Other, at),
            _ => continue,
        };
        match &*word {
            "fn" => return (Keyword::Fn, at),
            "impl" | "trait" => return (Keyword::ImplOrTrait, at),
            "mod" => return (Keyword::Mod, at),
            "pub" | "default" | "const" | "async" | "gen" | "unsafe" | "safe" | "extern"
            | "auto" => {}
            _ => return (Keyword::Other, at),
        }
    }
    (Keyword::Other, head.len())
}

pub fn items(mut tokens: &[TokenTree]) -> Vec<Item> {
    let mut found = Vec::new();
    while !tokens.is_empty() {
        let (attrs, rest) = split_attrs(tokens);
        if let Some(mut inside) = rest.first().and_then(open_item_fragment) {
            inside[0].attrs.splice(..0, attrs.iter().cloned());
            found.append(&mut inside);
            tokens = &rest[1..];
            continue;
        }
        let own;
        (own, tokens) = rest.split_at(length(rest));
        let braces = own.last().and_then(block);
        let head = protect(&own[..own.len() - usize::from(braces.is_some())]);
        found.push(Item { attrs: attrs.to_vec(), head, braces });
    }
    found
}

/// If `token` is an `$item` fragment, returns the items in it. Returns `None` for other fragments
/// that can start an item, such as a `$vis` or a macro's `$path`.
fn open_item_fragment(token: &TokenTree) -> Option<Vec<Item>> {
    let inside = Vec::from_iter(group(token, Delimiter::None)?.stream());
    let last = inside.last()?;
    let is_item =
        is_punct(last, ';') || block(last).is_some() || open_item_fragment(last).is_some();
    is_item.then(|| items(&inside))
}

/// The length in tokens of the first item. An item ends at a `;`, or at braces that are not part of
/// a type.
fn length(tokens: &[TokenTree]) -> usize {
    let (kind, at) = keyword(tokens);
    let starts_with = |words: &[&str]| {
        let start = &tokens[..tokens.len().min(at + 1)];
        start.iter().any(|token| words.iter().any(|word| is_word(token, word)))
    };
    let semicolon = |tokens: &[TokenTree]| tokens.iter().position(|token| is_punct(token, ';'));
    if kind == Keyword::Other && starts_with(&["const", "static", "type", "use"]) {
        return semicolon(tokens).map_or(tokens.len(), |at| at + 1);
    }
    let is_type_macro = |at: usize| {
        kind != Keyword::Other && at > 1 && names_macro(&tokens[at - 2], &tokens[at - 1])
    };
    let ends = |&at: &usize| {
        is_punct(&tokens[at], ';') || block(&tokens[at]).is_some() && !is_type_macro(at)
    };
    outside_angles(tokens).find(ends).map_or(tokens.len(), |at| at + 1)
}
