//! A plain function whose work is in an async block. Macros such as async-trait turn an `async fn`
//! into this shape.
//!
//! ```text
//! fn get(&self) -> Pin<Box<..>> {        fn get(&self) -> Pin<Box<..>> {
//!     Box::pin(async move { work })          Box::pin(async move { let guard = ..; work })
//! }                                      }
//! ```

use crate::body::Body;
use crate::grouping::{protect, refill};
use crate::tokens::{block, group, is_punct, is_word, split_attrs, split_inner_attrs, stream};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

/// If `tokens` start with an async block, returns its length in tokens and its braces.
fn async_block(tokens: &[TokenTree]) -> Option<(usize, Group)> {
    let len = 2 + usize::from(is_word(tokens.get(1)?, "move"));
    is_word(&tokens[0], "async").then(|| Some((len, block(tokens.get(len - 1)?)?)))?
}

/// The tokens of a body, without its inner attributes, the prologue of an earlier mark, and any
/// redundant brackets or `return` around its value.
fn bare(body: TokenStream) -> Vec<TokenTree> {
    let tokens = Vec::from_iter(body);
    let mut rest = split_inner_attrs(&tokens).1;
    while let [first, TokenTree::Ident(name), ..] = split_attrs(rest).1
        && is_word(first, "let")
        && name.to_string().starts_with("__nvtx_")
        && let Some(end) = rest.iter().position(|token| is_punct(token, ';'))
    {
        rest = &rest[end + 1..];
    }
    match split_attrs(rest).1 {
        [TokenTree::Group(only)] if only.delimiter() != Delimiter::Bracket => bare(only.stream()),
        [first, value @ .., last] if is_word(first, "return") && is_punct(last, ';') => {
            bare(stream(value))
        }
        rest => rest.to_vec(),
    }
}

/// Whether a body is an async block, and nothing else.
pub fn is_async_block(body: TokenStream) -> bool {
    let tokens = bare(body);
    async_block(&tokens).is_some_and(|(len, _)| len == tokens.len())
}

/// Whether a body is `Box::pin(async { .. })` or `async { .. }.boxed()`, and nothing else.
pub fn is_boxed(body: TokenStream) -> bool {
    let tokens = bare(body);
    let cast = tokens.iter().position(|token| is_word(token, "as"));
    let [before @ .., function, TokenTree::Group(arguments)] =
        &tokens[..cast.unwrap_or(tokens.len())]
    else {
        return false;
    };
    let is_future = |tokens: &[TokenTree]| match tokens {
        [value @ .., comma] if is_punct(comma, ',') => is_async_block(stream(value)),
        value => is_async_block(stream(value)),
    };
    let is_boxed = is_word(function, "boxed") || is_word(function, "boxed_local");
    if let [receiver @ .., dot] = before
        && is_punct(dot, '.')
    {
        return is_boxed && is_future(receiver);
    }
    let is_of_box = matches!(before, [.., ty, _, _] if is_word(ty, "Box"));
    let is_path =
        before.iter().all(|token| matches!(token, TokenTree::Ident(_)) || is_punct(token, ':'));
    (is_boxed || is_of_box) && is_path && is_future(&Vec::from_iter(arguments.stream()))
}

/// Whether a body starts with an async block, alone or in a `let`, as `#[tokio::main]`'s does.
pub fn comes_first(body: TokenStream) -> bool {
    match &bare(body)[..] {
        [first, _, equals, value @ ..] if is_word(first, "let") && is_punct(equals, '=') => {
            async_block(value).is_some()
        }
        tokens => async_block(tokens).is_some(),
    }
}

/// Replaces the first async block in `body` with the result of `new`, which gets the block's
/// keywords and its braces.
pub fn replace(
    body: TokenStream,
    new: impl FnOnce(TokenStream, Group) -> TokenStream,
) -> TokenStream {
    fn search<F: FnOnce(TokenStream, Group) -> TokenStream>(
        code: TokenStream,
        new: &mut Option<F>,
    ) -> Option<TokenStream> {
        let mut tokens = protect(&Vec::from_iter(code));
        for at in 0..tokens.len() {
            if let Some((len, braces)) = async_block(&tokens[at..]) {
                let future = new.take()?(stream(&tokens[at..at + len - 1]), braces);
                tokens.splice(at..at + len, future);
                return Some(stream(&tokens));
            }
            if let TokenTree::Group(outer) = &tokens[at]
                && let Some(inside) = search(outer.stream(), new)
            {
                tokens[at] = refill(outer, inside).into();
                return Some(stream(&tokens));
            }
        }
        None
    }
    search(body.clone(), &mut Some(new)).unwrap_or(body)
}

/// Inserts `prologue` into the async block that async-trait generates, after the arguments are
/// bound.
///
/// That block first binds the arguments' patterns, and then has the user's body in
/// `let __ret: T = { .. };` or `let _: () = { .. };`. Returns `None` if another macro has changed
/// this shape.
pub fn with_prologue_after_arguments(braces: &Group, prologue: &TokenStream) -> Option<Group> {
    let mut tokens = protect(&Vec::from_iter(braces.stream()));
    let start = tokens.iter().rposition(|token| is_word(token, "let"))?;
    let end = start + tokens[start..].iter().position(|token| is_punct(token, ';'))?;
    let [_, name, colon, .., body] = &tokens[start..end] else { return None };
    let is_result = (is_word(name, "__ret") || is_word(name, "_")) && is_punct(colon, ':');
    let body = group(body, Delimiter::Brace).filter(|_| is_result)?;
    tokens[end - 1] = Body::plain(body).with_prologue(prologue).into();
    Some(refill(braces, stream(&tokens)))
}
