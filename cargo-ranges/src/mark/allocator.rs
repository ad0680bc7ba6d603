//! Has a program's allocations counted.
//!
//! A program has one global allocator. If a crate declares it, the attribute moves to a counting
//! allocator, which is declared inside the initialiser so that it is under the same `cfg`:
//!
//! ```text
//! #[global_allocator] static A: Jemalloc = Jemalloc;
//! #[allow()] static A: Jemalloc = { ::__ranges::count_allocations!(#[global_allocator] A); Jemalloc };
//! ```

use super::edit::Edit;
use super::tokens::{for_each_tail, group, has_any, inside, is_punct, is_word};
use crate::runtime::RUNTIME;
use proc_macro2::{Delimiter, TokenTree};

const ATTRIBUTE: &str = "global_allocator";

/// The item for a program that declares no allocator.
pub fn default_item() -> String {
    format!("::{RUNTIME}::count_allocations!(#[{ATTRIBUTE}] ::{RUNTIME}::System);")
}

/// The edits for each allocator that a file declares.
pub fn edits(tokens: &[TokenTree]) -> Vec<Edit> {
    let mut all = Vec::new();
    for_each_tail(tokens, &mut |tail| all.extend(edits_at(tail).into_iter().flatten()));
    all
}

fn edits_at(tokens: &[TokenTree]) -> Option<[Edit; 3]> {
    let [hash, attribute, rest @ ..] = tokens else { return None };
    let words = inside(group(attribute, Delimiter::Bracket).filter(|_| is_punct(hash, '#'))?);
    has_any(&words, &[ATTRIBUTE]).then_some(())?;
    let mut word = None;
    for_each_tail(&words, &mut |tail| {
        word = word.take().or(is_word(&tail[0], ATTRIBUTE).then(|| tail[0].span().byte_range()));
    });

    let end = rest.iter().position(|token| is_punct(token, ';'))?;
    let item = &rest[rest[..end].iter().position(|token| is_word(token, "static"))?..=end];
    let colon = item.iter().position(|token| is_punct(token, ':'))?;
    let equals = item.iter().find(|token| is_punct(token, '='))?;
    // In `macro_rules!`, the name may be `$name`.
    let name = item[1..colon].iter().filter(|token| !is_word(token, "mut"));
    let name = String::from_iter(name.map(TokenTree::to_string));
    let counting = format!("{{ ::{RUNTIME}::count_allocations!(#{attribute} {name});");
    Some([
        Edit::replace(word?, "allow()".into()),
        Edit::insert(equals.span().byte_range().end, counting.replace('\n', " ")),
        Edit::insert(rest[end].span().byte_range().start, "}".into()),
    ])
}
