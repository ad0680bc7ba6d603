//! Helpers that inspect and split tokens, for code that is not parsed.

use proc_macro2::{Delimiter, Group, Ident, Spacing, TokenStream, TokenTree};

pub fn is_punct(token: &TokenTree, char: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == char)
}

/// Whether this is `char` as the start of a longer operator, such as the `-` of `->`.
pub fn is_joint(token: &TokenTree, char: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == char && punct.spacing() == Spacing::Joint)
}

pub fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

/// Whether the last word of a path is `name`.
pub fn is_named(path: &syn::Path, name: &str) -> bool {
    path.segments.last().is_some_and(|last| last.ident == name)
}

pub fn group(token: &TokenTree, delimiter: Delimiter) -> Option<&Group> {
    match token {
        TokenTree::Group(group) if group.delimiter() == delimiter => Some(group),
        _ => None,
    }
}

/// The braces of a block, also if it came as a `$block` fragment.
pub fn block(token: &TokenTree) -> Option<Group> {
    let Some(fragment) = group(token, Delimiter::None) else {
        return group(token, Delimiter::Brace).cloned();
    };
    let [only] = &Vec::from_iter(fragment.stream())[..] else { return None };
    block(only)
}

pub fn stream(tokens: &[TokenTree]) -> TokenStream {
    tokens.iter().cloned().collect()
}

/// Whether the two tokens are the `name!` of a macro call. A keyword, as in `if !(..)`, doesn't
/// count.
pub fn names_macro(name: &TokenTree, bang: &TokenTree) -> bool {
    is_punct(bang, '!') && syn::parse2::<Ident>(name.clone().into()).is_ok()
}

/// Whether an identifier in `tokens`, at any depth, passes `test`.
pub fn any_word(tokens: TokenStream, test: &impl Fn(&Ident) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => any_word(group.stream(), test),
        TokenTree::Ident(word) => test(&word),
        _ => false,
    })
}

pub fn has_word(tokens: TokenStream, word: &str) -> bool {
    any_word(tokens, &|found| found == word)
}

/// Whether code may use a variable: by its name, or from a format string.
pub fn may_use(tokens: TokenStream, variable: &Ident) -> bool {
    let name = syn::ext::IdentExt::unraw(variable);
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => may_use(group.stream(), variable),
        TokenTree::Ident(word) => syn::ext::IdentExt::unraw(&word) == name,
        TokenTree::Literal(literal) => {
            let text = literal.to_string();
            text.contains('{')
                && text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| name == word)
        }
        TokenTree::Punct(_) => false,
    })
}

/// The positions of the tokens that are outside all `<..>`. Use this only on tokens in which `<` is
/// always a bracket and never a comparison, such as a signature.
pub fn outside_angles(tokens: &[TokenTree]) -> impl Iterator<Item = usize> {
    let mut depth = 0;
    (0..tokens.len()).filter(move |&at| {
        let closes = depth > 0 && is_punct(&tokens[at], '>') && !is_joint(&tokens[at - 1], '-');
        depth += usize::from(is_punct(&tokens[at], '<'));
        depth -= usize::from(closes);
        depth == 0 && !closes
    })
}

/// The items of a list of parameters or arguments.
pub fn split_at_commas(tokens: &[TokenTree]) -> Vec<&[TokenTree]> {
    let ends =
        outside_angles(tokens).filter(|&at| is_punct(&tokens[at], ',')).chain([tokens.len()]);
    let mut start = 0;
    let items = ends.map(|end| &tokens[std::mem::replace(&mut start, end + 1)..end]);
    items.filter(|item| !item.is_empty()).collect()
}

/// Splits off the `#[..]` at the start.
pub fn split_attrs(tokens: &[TokenTree]) -> (&[TokenTree], &[TokenTree]) {
    let is_attr = |pair: &&[TokenTree]| {
        is_punct(&pair[0], '#') && group(&pair[1], Delimiter::Bracket).is_some()
    };
    tokens.split_at(2 * tokens.chunks_exact(2).take_while(is_attr).count())
}

/// Splits off the `#![..]` at the start.
pub fn split_inner_attrs(tokens: &[TokenTree]) -> (&[TokenTree], &[TokenTree]) {
    let is_attr = |three: &&[TokenTree]| is_punct(&three[0], '#') && is_punct(&three[1], '!');
    tokens.split_at(3 * tokens.chunks_exact(3).take_while(is_attr).count())
}
