//! Finds the calls in a function's body.

use super::tokens::{group, inside, is_punct, is_word};
use proc_macro2::{Delimiter, TokenTree};

/// Keywords that a bracket may follow.
const KEYWORDS: [&str; 10] =
    ["break", "else", "fn", "if", "in", "let", "match", "move", "mut", "return"];

/// A call of a function, a method or a macro.
pub struct Call {
    pub name: String,
    pub owner: Owner,
    pub has_arguments: bool,
    /// Whether nothing is done with its result, as far as the braces around it show.
    pub is_last: bool,
}

/// What comes before a call's name.
#[derive(PartialEq)]
pub enum Owner {
    None,
    /// `self.` or `Self::`
    Own,
    /// Any other receiver
    Value,
    /// The word before `::`
    Path(String),
}

pub fn find(tokens: &[TokenTree]) -> Vec<Call> {
    let mut calls = Vec::new();
    search(tokens, true, &mut calls);
    calls
}

fn search(tokens: &[TokenTree], may_be_last: bool, calls: &mut Vec<Call>) {
    for (at, token) in tokens.iter().enumerate() {
        let (before, after) = (&tokens[..at], &tokens[at + 1..]);
        match token {
            TokenTree::Group(inner) => {
                search(&inside(inner), may_be_last && inner.delimiter() == Delimiter::Brace, calls)
            }
            TokenTree::Ident(name) if !KEYWORDS.iter().any(|keyword| name == keyword) => {
                let (has_arguments, rest) = match after {
                    [bang, TokenTree::Group(_), ..] if is_punct(bang, '!') => (true, after),
                    [colon, _, angle, ..] if is_punct(colon, ':') && is_punct(angle, '<') => {
                        (true, after)
                    }
                    [first, rest @ ..] => match group(first, Delimiter::Parenthesis) {
                        Some(arguments) => (!arguments.stream().is_empty(), rest),
                        None => continue,
                    },
                    [] => continue,
                };
                let (owner, before) = split_owner(before);
                let is_last = may_be_last && is_whole_value(before, rest);
                calls.push(Call { name: name.to_string(), owner, has_arguments, is_last });
            }
            _ => {}
        }
    }
}

/// Also gives what comes before the owner.
fn split_owner(tokens: &[TokenTree]) -> (Owner, &[TokenTree]) {
    match tokens {
        [before @ .., word, dot] if is_word(word, "self") && is_punct(dot, '.') => {
            (Owner::Own, before)
        }
        [.., before, dot] if is_punct(dot, '.') && !is_punct(before, '.') => (Owner::Value, tokens),
        [before @ .., word, a, b] if is_punct(a, ':') && is_punct(b, ':') => {
            (if is_word(word, "Self") { Owner::Own } else { Owner::Path(word.to_string()) }, before)
        }
        _ => (Owner::None, tokens),
    }
}

/// Whether what lies between these is all of a block's value, of a match arm, or of a `return`.
fn is_whole_value(before: &[TokenTree], after: &[TokenTree]) -> bool {
    let ends_with = |char| after.first().is_none_or(|next| is_punct(next, char));
    match before {
        [.., word] if is_word(word, "return") => ends_with(';') || ends_with(','),
        [.., a, b] if is_punct(a, '=') && is_punct(b, '>') => ends_with(','),
        [.., last] => {
            (is_punct(last, ';') || group(last, Delimiter::Brace).is_some()) && after.is_empty()
        }
        [] => after.is_empty(),
    }
}
