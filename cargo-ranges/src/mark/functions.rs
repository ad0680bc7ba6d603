//! Finds the functions of a file that can have a range.

use super::tokens::{group, has_any, inside, is_punct, is_word, statements};
use proc_macro2::Delimiter::{Brace, Bracket, Parenthesis};
use proc_macro2::{Group, Spacing, TokenTree};
use std::cell::OnceCell;
use std::ops::RangeInclusive;
use syn::parse::Parser;
use syn::{Block, Stmt};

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
const INERT: [&str; 19] = [
    "allow",
    "bench",
    "ignore",
    "no_mangle",
    "should_panic",
    "target_feature",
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
    "test",
    "track_caller",
    "warn",
];

pub struct Function {
    pub name: String,
    /// The path of its module, and its own path with its type or the functions around it.
    pub module: String,
    pub path: String,
    /// The byte at which its first attribute or word begins, and that at which its statements do.
    pub offset: usize,
    pub body_start: usize,
    /// The line of its name.
    pub line: usize,
    pub lines: RangeInclusive<usize>,
    pub body: Vec<TokenTree>,
    parsed: OnceCell<Vec<Stmt>>,
    pub has_receiver: bool,
    /// Whether it is `main`, a test or a benchmark.
    pub is_entry_point: bool,
    pub is_async: bool,
    /// Whether its signature has a return type.
    pub has_output: bool,
    pub form: Form,
}

/// How a function is marked.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// By a statement at the start of its body.
    Statement,
    /// By `#[nvtx_range]`, which knows what other macros may make of a function.
    Attribute,
    /// By the attribute with `per_poll`. The function is async, and that changes nothing else about it.
    PerPoll,
}

impl Function {
    /// The statements of its body, or none if syn can't parse them.
    pub fn statements(&self) -> &[Stmt] {
        let parse = || Block::parse_within.parse2(self.body.iter().cloned().collect());
        self.parsed.get_or_init(|| parse().unwrap_or_default())
    }
}

/// Where some tokens are: the path of their module, and that of the item around them.
#[derive(Clone)]
struct Place {
    module: String,
    item: String,
}

/// What comes before a pair of braces, since the end of the last item or statement.
struct Head<'a> {
    all: &'a [TokenTree],
    /// The last word of the path of each attribute, and of each that a `cfg_attr` has.
    attributes: Vec<String>,
    /// What follows those.
    words: &'a [TokenTree],
}

/// The functions in the tokens of a module.
pub fn find(tokens: &[TokenTree], module: String) -> Vec<Function> {
    let mut found = Vec::new();
    search(tokens, &Place { item: module.clone(), module }, &mut found);
    found
}

fn search(tokens: &[TokenTree], place: &Place, found: &mut Vec<Function>) {
    let mut start = 0;
    for (at, token) in tokens.iter().enumerate() {
        let before = &tokens[start..at];
        match token {
            TokenTree::Group(braces) if braces.delimiter() == Brace && !is_in_generics(before) => {
                let head = Head::read(before);
                if !head.is_off_limits() {
                    let inner = head.inner_place(place);
                    found.extend(head.function(braces, &inner));
                    search(&inside(braces), &inner, found);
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

/// The name of the type in what follows `impl`, which is the last word outside angle brackets.
fn implementing_type(words: &[TokenTree]) -> Option<&TokenTree> {
    let mut depth = 0;
    let outside = words.iter().take_while(|token| !is_word(token, "where")).filter(|token| {
        depth = (depth + i32::from(is_punct(token, '<')) - i32::from(is_punct(token, '>'))).max(0);
        depth == 0 && matches!(token, TokenTree::Ident(_))
    });
    outside.last()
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
            [.., TokenTree::Ident(name), bang] if is_punct(bang, '!') && name != "for" => {
                !name.to_string().starts_with("cfg")
            }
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

    /// The place of the tokens in the braces that follow.
    fn inner_place(&self, outer: &Place) -> Place {
        let keyword = self.words.iter().position(|token| {
            has_any(std::slice::from_ref(token), &["fn", "impl", "mod", "trait"])
        });
        let name = keyword.and_then(|at| match is_word(&self.words[at], "impl") {
            true => implementing_type(&self.words[at + 1..]),
            false => self.words.get(at + 1),
        });
        let Some(name) = name else { return outer.clone() };
        let item = format!("{}::{}", outer.item, name.to_string().trim_start_matches("r#"));
        Place { module: if self.has_word("mod") { &item } else { &outer.module }.clone(), item }
    }

    fn function(&self, braces: &Group, place: &Place) -> Option<Function> {
        let qualifiers = self.qualifiers().filter(|all| !has_any(all, &["const"]))?;
        let [_, name, signature @ ..] = &self.words[qualifiers.len()..] else { return None };
        let first = self.all[0].span();
        let has_attribute = |name| self.attributes.iter().any(|own| own == name);
        let (is_async, (body, body_start)) = (has_any(qualifiers, &["async"]), statements(braces));
        Some(Function {
            name: name.to_string(),
            module: place.module.clone(),
            path: place.item.clone(),
            offset: first.byte_range().start,
            body_start,
            line: name.span().start().line,
            lines: first.start().line..=braces.span_close().end().line,
            body,
            parsed: OnceCell::new(),
            has_receiver: has_any(signature, &["self"]),
            is_entry_point: is_word(name, "main")
                || has_attribute("test")
                || has_attribute("bench"),
            is_async,
            has_output: signature
                .iter()
                .skip_while(|token| group(token, Parenthesis).is_none())
                .take_while(|token| !is_word(token, "where"))
                .any(|token| is_punct(token, '-')),
            form: match (is_async, self.has_macro()) {
                (true, _) if self.keeps_its_meaning(signature) => Form::PerPoll,
                (false, false) => Form::Statement,
                _ => Form::Attribute,
            },
        })
    }

    fn has_macro(&self) -> bool {
        self.attributes.iter().any(|name| !INERT.contains(&&**name))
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
        // `test` may be the last word of a macro's path, such as `tokio::test`.
        let has_macro = self.has_macro() || self.attributes.iter().any(|name| name == "test");
        let output = Vec::from_iter(from_arguments.cloned());
        let may_return_closure =
            has_any(&output, &["impl"]) && has_any(&output, &["Fn", "FnMut", "FnOnce"]);
        !(may_return_closure || has_macro && has_pattern)
    }
}
