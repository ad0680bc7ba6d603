//! Small questions about tokens.

use proc_macro2::{Delimiter, Group, TokenTree};

pub fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(own) if own == word)
}

pub fn is_punct(token: &TokenTree, char: char) -> bool {
    matches!(token, TokenTree::Punct(own) if own.as_char() == char)
}

pub fn group(token: &TokenTree, delimiter: Delimiter) -> Option<&Group> {
    match token {
        TokenTree::Group(group) if group.delimiter() == delimiter => Some(group),
        _ => None,
    }
}

pub fn inside(group: &Group) -> Vec<TokenTree> {
    group.stream().into_iter().collect()
}

/// Calls `each` with every tail of these tokens, and of those in each group among them.
pub fn for_each_tail(tokens: &[TokenTree], each: &mut impl FnMut(&[TokenTree])) {
    for (at, token) in tokens.iter().enumerate() {
        each(&tokens[at..]);
        if let TokenTree::Group(group) = token {
            for_each_tail(&inside(group), each);
        }
    }
}

/// Whether one of `words` is among the tokens, at any depth.
pub fn has_any(tokens: &[TokenTree], words: &[&str]) -> bool {
    tokens.iter().any(|token| match token {
        TokenTree::Ident(own) => words.iter().any(|word| own == word),
        TokenTree::Group(group) => has_any(&inside(group), words),
        _ => false,
    })
}

/// The text of a string literal that has no escapes.
pub fn string(token: &TokenTree) -> Option<String> {
    let TokenTree::Literal(literal) = token else { return None };
    let text = literal.to_string();
    Some(
        text.trim_start_matches('r').trim_matches('#').strip_prefix('"')?.strip_suffix('"')?.into(),
    )
}

/// The tokens of a block after its inner attributes, and a byte at which a statement may be put before them.
pub fn statements(block: &Group) -> (Vec<TokenTree>, usize) {
    let all = inside(block);
    let mut rest = &all[..];
    while let [hash, bang, _, after @ ..] = rest
        && is_punct(hash, '#')
        && is_punct(bang, '!')
    {
        rest = after;
    }
    // An inner doc comment goes to the end of its line, so nothing can be put just after it. Otherwise
    // the end of the brace's line is the best place, because no column moves.
    let first = rest.first().map_or(block.span_close(), TokenTree::span).byte_range().start;
    (rest.to_vec(), if rest.len() < all.len() { first } else { block.span_open().byte_range().end })
}
