//! Finds out whether the block around an `nvtx_scope!` awaits, in a function that is not marked.
//!
//! A macro gets only its own tokens. So this module reads the source file, inserts the word
//! [`HERE`] at the position of the call, tokenises the file, and examines the tokens around that
//! word.

use crate::awaits::Context;
use crate::tokens::{block, is_punct, is_word, stream};
use proc_macro2::{TokenStream, TokenTree};
use std::fs;

const HERE: &str = "__nvtx_here";

/// Whether the macro that is being expanded is in async code, and the rest of its block may suspend.
///
/// Returns `false` if the source can't be read. If the call is inside a `macro_rules!`, only that
/// macro's definition is examined, and not the code around its use.
pub fn rest_of_block_suspends() -> bool {
    let with_word_in_place = || {
        let call = proc_macro::is_available().then(proc_macro::Span::call_site)?;
        let source = fs::read_to_string(call.local_file()?).ok()?;
        let line_start: usize =
            source.split_inclusive('\n').take(call.line() - 1).map(str::len).sum();
        let (column, _) = source.get(line_start..)?.char_indices().nth(call.column() - 1)?;
        let (before, rest) = source.split_at(line_start + column);
        before.contains("async").then(|| format!("{before} {HERE} {rest}").parse().ok())?
    };
    with_word_in_place().and_then(|file| search(file, Context::Sync)).unwrap_or(false)
}

/// Whether the tokens after [`HERE`] in its block may suspend. Returns `None` if that word is not
/// in `code`.
fn search(code: TokenStream, context: Context) -> Option<bool> {
    let tokens = Vec::from_iter(code);
    tokens.iter().enumerate().find_map(|(at, token)| match token {
        TokenTree::Group(group) => search(group.stream(), inside(&tokens[..at], context)),
        _ => is_word(token, HERE).then(|| context.may_suspend(&stream(&tokens[at..]))),
    })
}

/// The context inside a group that follows the tokens `before`. Async code gives `Unknown` instead
/// of `Async`, because the macro call may be in a plain closure within that code.
fn inside(before: &[TokenTree], outer: Context) -> Context {
    let mut head =
        before.iter().rev().take_while(|token| !is_punct(token, ';') && block(token).is_none());
    match (
        head.clone().any(|token| is_word(token, "async")),
        head.any(|token| is_word(token, "fn")),
    ) {
        (true, _) => Context::Unknown,
        (false, true) => Context::Sync,
        (false, false) => outer,
    }
}
