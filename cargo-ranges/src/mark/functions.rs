//! Finds the functions of a file that can have a range.

use super::tokens::{group, has_any, inside, is_punct, is_word};
use proc_macro2::Delimiter::{Brace, Bracket, Parenthesis};
use proc_macro2::{Group, Spacing, TokenTree};
use std::ops::RangeInclusive;

/// Attributes that rule out an item, and all inside it. It has a mark already, or must not have one.
const UNMARKABLE: [&str; 9] = [
    "nvtx_range",
    "naked",
    "panic_handler",
    // Code for a GPU, in cubecl, Rust CUDA, cuda-oxide, krnl and rust-gpu.
    "cube",
    "cuda_module",
    "device",
    "gpu_only",
    "kernel",
    "spirv",
];

/// The attributes that are no macros, or whose macros leave a signature alone.
const INERT: [&str; 13] = [
    "allow",
    "cfg",
    "cold",
    "deny",
    "deprecated",
    "doc",
    "expect",
    "forbid",
    "inline",
    "must_use",
    "rustfmt",
    "track_caller",
    "warn",
];

pub struct Function {
    pub name: String,
    /// The byte at which its first attribute or word begins.
    pub offset: usize,
    pub lines: RangeInclusive<usize>,
    pub body: Vec<TokenTree>,
    /// Whether it is `main`, a test or a benchmark.
    pub is_entry_point: bool,
    /// Whether it is async, and `per_poll` changes nothing else about it.
    pub is_per_poll: bool,
}

/// What comes before a pair of braces, since the end of the last item or statement.
struct Head<'a> {
    all: &'a [TokenTree],
    /// The last word of the path of each attribute, and of each that a `cfg_attr` has.
    attributes: Vec<String>,
    /// What follows those.
    words: &'a [TokenTree],
}

pub fn find(tokens: &[TokenTree], found: &mut Vec<Function>) {
    let mut start = 0;
    for (at, token) in tokens.iter().enumerate() {
        let before = &tokens[start..at];
        match token {
            TokenTree::Group(braces) if braces.delimiter() == Brace && !is_in_generics(before) => {
                let head = Head::read(before);
                if !head.is_off_limits() {
                    found.extend(head.function(braces));
                    find(&inside(braces), found);
                }
                start = at + 1;
            }
            // An inner attribute belongs to no item.
            TokenTree::Group(_) if matches!(before, [hash, _] if is_punct(hash, '#') && is_punct(&before[1], '!')) =>
            {
                start = at + 1;
            }
            _ if is_punct(token, ';') => start = at + 1,
            _ => {}
        }
    }
}

/// Whether a function's signature has a `<` open, so that braces after it are a constant.
fn is_in_generics(head: &[TokenTree]) -> bool {
    let signature =
        head.iter().position(|token| is_word(token, "fn")).map_or(&[][..], |at| &head[at..]);
    let is_arrow = |pair: &[TokenTree]| matches!(&pair[0], TokenTree::Punct(dash) if dash.as_char() == '-' && dash.spacing() == Spacing::Joint);
    let count = |char| {
        signature.windows(2).filter(|pair| is_punct(&pair[1], char) && !is_arrow(pair)).count()
    };
    count('<') > count('>')
}

fn add_attribute_names(attribute: &[TokenTree], names: &mut Vec<String>) {
    let path = attribute
        .iter()
        .take_while(|token| matches!(token, TokenTree::Ident(_)) || is_punct(token, ':'));
    let name = path.last().map(TokenTree::to_string).unwrap_or_default();
    let skipped = match &*name {
        "cfg_attr" => 1,
        "unsafe" => 0,
        _ => return names.push(name),
    };
    let arguments =
        attribute.last().and_then(|last| group(last, Parenthesis)).map(inside).unwrap_or_default();
    let each =
        arguments.split(|token| is_punct(token, ',')).skip(skipped).filter(|one| !one.is_empty());
    each.for_each(|inner| add_attribute_names(inner, names));
}

impl<'a> Head<'a> {
    fn read(all: &'a [TokenTree]) -> Self {
        let mut head = Self { all, attributes: Vec::new(), words: all };
        while let [hash, brackets, rest @ ..] = head.words
            && let Some(brackets) = group(brackets, Bracket).filter(|_| is_punct(hash, '#'))
        {
            add_attribute_names(&inside(brackets), &mut head.attributes);
            head.words = rest;
        }
        head
    }

    fn has_word(&self, word: &str) -> bool {
        self.words.iter().any(|token| is_word(token, word))
    }

    fn is_off_limits(&self) -> bool {
        let is_allocator = self.words.windows(2).any(|pair| {
            is_word(&pair[1], "for") && has_any(&pair[..1], &["GlobalAlloc", "Allocator"])
        });
        // What a macro makes of an attribute isn't known, but `cfg_if!` and its kin hand items on.
        let is_macro = match self.words {
            [.., name, bang] if is_punct(bang, '!') => !name.to_string().starts_with("cfg"),
            _ => self.has_word("macro_rules") || self.has_word("macro"),
        };
        // C may call an `extern` function as a signal handler.
        is_allocator
            || is_macro
            || self.has_word("extern")
                && self.qualifiers().is_none_or(|all| has_any(all, &["extern"]))
            || self.attributes.iter().any(|name| UNMARKABLE.contains(&&**name))
    }

    /// The words before `fn`, if this is the head of a function.
    fn qualifiers(&self) -> Option<&'a [TokenTree]> {
        let at = self.words.iter().position(|token| is_word(token, "fn"))?;
        matches!(self.words.get(at + 1)?, TokenTree::Ident(_)).then_some(&self.words[..at])
    }

    fn function(&self, braces: &Group) -> Option<Function> {
        let qualifiers = self.qualifiers().filter(|all| !has_any(all, &["const"]))?;
        let [_, name, signature @ ..] = &self.words[qualifiers.len()..] else { return None };
        let first = self.all[0].span();
        let has_attribute = |name| self.attributes.iter().any(|own| own == name);
        Some(Function {
            name: name.to_string(),
            offset: first.byte_range().start,
            lines: first.start().line..=braces.span_close().end().line,
            body: inside(braces),
            is_entry_point: is_word(name, "main")
                || has_attribute("test")
                || has_attribute("bench"),
            is_per_poll: has_any(qualifiers, &["async"]) && self.keeps_its_meaning(signature),
        })
    }

    /// With `per_poll`, a closure that is returned as `impl Fn` loses its inference. Above another
    /// macro, what a pattern leaves unbound is dropped later.
    fn keeps_its_meaning(&self, signature: &[TokenTree]) -> bool {
        let mut from_arguments =
            signature.iter().skip_while(|token| group(token, Parenthesis).is_none());
        let arguments = from_arguments
            .next()
            .and_then(|first| group(first, Parenthesis))
            .map(inside)
            .unwrap_or_default();
        let has_pattern = arguments.windows(2).any(|pair| {
            is_punct(&pair[1], ':')
                && (is_word(&pair[0], "_") || matches!(pair[0], TokenTree::Group(_)))
        });
        let has_macro = self.attributes.iter().any(|name| !INERT.contains(&&**name));
        let output = Vec::from_iter(from_arguments.cloned());
        let may_return_closure =
            has_any(&output, &["impl"]) && has_any(&output, &["Fn", "FnMut", "FnOnce"]);
        !(may_return_closure || has_macro && has_pattern)
    }
}
