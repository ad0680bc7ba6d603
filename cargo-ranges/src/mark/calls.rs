//! Finds the calls in a function's body.

use super::tokens::{group, inside, is_punct, is_word};
use proc_macro2::{Delimiter, Group, TokenTree};

/// Keywords that a bracket may follow.
const KEYWORDS: [&str; 10] =
    ["break", "else", "fn", "if", "in", "let", "match", "move", "mut", "return"];

/// A call of a function, a method or a macro.
pub struct Call {
    pub name: String,
    pub owner: Owner,
    pub has_arguments: bool,
}

/// What comes before a call's name.
pub enum Owner {
    None,
    /// `self.` or `Self::`
    Own,
    /// Any other receiver, with its name if it is a variable or a field
    Value(Option<String>),
    /// A range in brackets, as in `(0..10).contains(&n)`
    Range,
    /// The word before `::`
    Path(String),
}

pub fn find(tokens: &[TokenTree]) -> Vec<Call> {
    let mut calls = Vec::new();
    search(tokens, &mut calls);
    calls
}

fn search(tokens: &[TokenTree], calls: &mut Vec<Call>) {
    for (at, token) in tokens.iter().enumerate() {
        let (before, after) = (&tokens[..at], &tokens[at + 1..]);
        match token {
            TokenTree::Group(inner) => {
                // What is called is the value of an expression, as in `(self.hook)()` or `TABLE[op](state)`.
                let is_value = |last: &TokenTree| matches!(last, TokenTree::Group(last) if last.delimiter() != Delimiter::Brace);
                if inner.delimiter() == Delimiter::Parenthesis
                    && before.last().is_some_and(is_value)
                {
                    calls.push(Call {
                        name: String::new(),
                        owner: Owner::None,
                        has_arguments: true,
                    });
                }
                search(&inside(inner), calls);
            }
            TokenTree::Ident(name) if !KEYWORDS.iter().any(|keyword| name == keyword) => {
                let has_arguments = match after {
                    [bang, TokenTree::Group(_), ..] if is_punct(bang, '!') => true,
                    [colon, _, angle, ..] if is_punct(colon, ':') && is_punct(angle, '<') => true,
                    [first, ..] => match group(first, Delimiter::Parenthesis) {
                        Some(arguments) => !arguments.stream().is_empty(),
                        None => continue,
                    },
                    [] => continue,
                };
                calls.push(Call { name: name.to_string(), owner: owner(before), has_arguments });
            }
            _ => {}
        }
    }
}

fn owner(before: &[TokenTree]) -> Owner {
    match before {
        [.., word, dot] if is_word(word, "self") && is_punct(dot, '.') => Owner::Own,
        [.., TokenTree::Ident(word), dot] if is_punct(dot, '.') => {
            Owner::Value(Some(word.to_string()))
        }
        [.., TokenTree::Group(inner), dot]
            if is_punct(dot, '.') && is_range(inner) && !is_called(&before[..before.len() - 2]) =>
        {
            Owner::Range
        }
        [.., before, dot] if is_punct(dot, '.') && !is_punct(before, '.') => Owner::Value(None),
        [.., word, a, b] if is_punct(a, ':') && is_punct(b, ':') => {
            if is_word(word, "Self") {
                Owner::Own
            } else {
                Owner::Path(word.to_string())
            }
        }
        _ => Owner::None,
    }
}

fn is_range(brackets: &Group) -> bool {
    let has_dots =
        inside(brackets).windows(2).any(|pair| pair.iter().all(|one| is_punct(one, '.')));
    has_dots && brackets.delimiter() == Delimiter::Parenthesis
}

/// Whether brackets after these tokens would be the arguments of a call.
fn is_called(before: &[TokenTree]) -> bool {
    matches!(before.last(), Some(TokenTree::Ident(word)) if !KEYWORDS.iter().any(|keyword| word == keyword))
}
