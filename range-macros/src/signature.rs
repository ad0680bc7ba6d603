//! A function's signature, read no further than a range needs.

use crate::attrs::{self, cfgs};
use crate::grouping::{self, refill};
use crate::tokens::{
    group, is_joint, is_punct, is_word, outside_angles, split_at_commas, split_attrs, stream,
};
use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Pat, PatIdent};

/// The generic parameters of an item.
#[derive(Clone, Default)]
pub struct Generics {
    pub lifetimes: Vec<Ident>,
    /// The type parameters, each after its `cfg` attributes.
    pub types: Vec<(TokenStream, Ident)>,
    pub consts: Vec<Ident>,
    /// Whether there is a `?Sized` among their bounds.
    pub has_unsized: bool,
}

impl Generics {
    /// Reads the `<..>` at the start of `tokens`, if there is one. Also returns its length in
    /// tokens.
    pub fn read(tokens: &[TokenTree]) -> (Self, usize) {
        let mut generics = Self {
            has_unsized: tokens.iter().any(|token| is_punct(token, '?')),
            ..Self::default()
        };
        let len = outside_angles(tokens).next().unwrap_or(tokens.len());
        for param in split_at_commas(tokens.get(1..len.saturating_sub(1)).unwrap_or_default()) {
            let (attrs, param) = split_attrs(param);
            let param = Vec::from_iter(param.iter().take(2).cloned().flat_map(open_fragment));
            match &param[..] {
                [tick, TokenTree::Ident(name), ..] if is_punct(tick, '\'') => {
                    generics.lifetimes.push(name.clone())
                }
                [word, TokenTree::Ident(name), ..] if is_word(word, "const") => {
                    generics.consts.push(name.clone())
                }
                [TokenTree::Ident(name), ..] => {
                    generics
                        .types
                        .push((cfgs(&attrs::parse(attrs).unwrap_or_default()), name.clone()));
                }
                _ => {}
            }
        }
        (generics, len)
    }

    /// The type and const parameters.
    pub fn names(&self) -> impl Iterator<Item = &Ident> {
        self.types.iter().map(|(_, name)| name).chain(&self.consts)
    }
}

fn open_fragment(token: TokenTree) -> TokenStream {
    group(&token, Delimiter::None).map_or_else(|| token.to_token_stream(), |inside| inside.stream())
}

pub struct Signature {
    /// Everything from the visibility to the `where` clause.
    tokens: Vec<TokenTree>,
    keyword_at: usize,
    args_at: usize,
    pub name: Ident,
    pub generics: Generics,
}

#[derive(Clone)]
pub struct Arg {
    pub attrs: Vec<Attribute>,
    pub kind: ArgKind,
}

#[derive(Clone)]
pub enum ArgKind {
    /// A receiver: its `self` token, and all the tokens of the argument.
    Receiver(Ident, TokenStream),
    Typed(Box<Pat>, TokenStream),
    /// A type alone, as a trait may have in edition 2015.
    Unnamed(TokenStream),
}

impl Signature {
    /// Reads a signature. `keyword_at` is the position of `fn`. Returns `None` if no name and
    /// argument list follow it.
    pub fn read(tokens: Vec<TokenTree>, keyword_at: usize) -> Option<Self> {
        let TokenTree::Ident(name) = tokens.get(keyword_at + 1)?.clone() else { return None };
        let (generics, len) = Generics::read(&tokens[keyword_at + 2..]);
        let args_at = keyword_at + 2 + len;
        group(tokens.get(args_at)?, Delimiter::Parenthesis)?;
        Some(Self { tokens, keyword_at, args_at, name, generics })
    }

    /// A word before `fn`, such as `async`.
    pub fn qualifier(&self, word: &str) -> Option<&TokenTree> {
        self.tokens[..self.keyword_at].iter().find(|token| is_word(token, word))
    }

    pub fn args(&self) -> Vec<Arg> {
        let list =
            group(&self.tokens[self.args_at], Delimiter::Parenthesis).map(|list| list.stream());
        let list = Vec::from_iter(grouping::prepare(list.unwrap_or_default()));
        split_at_commas(&list).into_iter().map(Arg::read).collect()
    }

    /// The variables that the arguments bind, `self` included.
    pub fn variables(&self) -> Vec<Ident> {
        let mut variables = Vec::new();
        for arg in self.args() {
            match arg.kind {
                ArgKind::Typed(mut pattern, _) => {
                    for_each_binding(&mut pattern, |binding| variables.push(binding.ident.clone()))
                }
                ArgKind::Receiver(this, _) => variables.push(this),
                ArgKind::Unnamed(_) => {}
            }
        }
        variables
    }

    pub fn set_args(&mut self, args: &[Arg]) {
        if let TokenTree::Group(list) = &mut self.tokens[self.args_at] {
            *list = refill(list, quote!(#(#args),*));
        }
    }

    /// The position of the `where` clause, or of the end.
    fn where_at(&self) -> usize {
        self.tokens.iter().position(|token| is_word(token, "where")).unwrap_or(self.tokens.len())
    }

    pub fn return_type(&self) -> Option<TokenStream> {
        self.tokens.get(self.args_at + 3..self.where_at()).map(stream)
    }

    /// Makes an `async fn` a plain one that returns this type.
    pub fn desugar(&mut self, return_type: &TokenStream) {
        self.tokens.splice(self.args_at + 1..self.where_at(), quote!(-> #return_type));
        if let Some(at) =
            self.tokens[..self.keyword_at].iter().position(|token| is_word(token, "async"))
        {
            self.tokens.remove(at);
            (self.keyword_at, self.args_at) = (self.keyword_at - 1, self.args_at - 1);
        }
    }
}

impl ToTokens for Signature {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.tokens.iter().cloned());
    }
}

impl Arg {
    fn read(tokens: &[TokenTree]) -> Self {
        let (attrs, tokens) = split_attrs(tokens);
        let is_colon = |&at: &usize| {
            let is_path = |at: usize| {
                is_joint(&tokens[at], ':')
                    && tokens.get(at + 1).is_some_and(|next| is_punct(next, ':'))
            };
            is_punct(&tokens[at], ':') && !is_path(at) && !(at > 0 && is_path(at - 1))
        };
        let colon = outside_angles(tokens).find(is_colon);
        let pattern = &tokens[..colon.unwrap_or(tokens.len())];
        let last = pattern.last().cloned().and_then(|last| open_fragment(last).into_iter().last());
        let kind = match (last, colon) {
            (Some(TokenTree::Ident(word)), _) if word == "self" => {
                ArgKind::Receiver(word, stream(tokens))
            }
            (_, Some(colon)) => {
                let pattern = Pat::parse_single
                    .parse2(stream(pattern))
                    .unwrap_or_else(|_| Pat::Verbatim(stream(pattern)));
                ArgKind::Typed(Box::new(pattern), stream(&tokens[colon + 1..]))
            }
            (_, None) => ArgKind::Unnamed(stream(tokens)),
        };
        Self { attrs: attrs::parse(attrs).unwrap_or_default(), kind }
    }
}

impl ToTokens for Arg {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let attrs = &self.attrs;
        tokens.extend(match &self.kind {
            ArgKind::Typed(pattern, ty) => quote!(#(#attrs)* #pattern: #ty),
            ArgKind::Receiver(_, all) | ArgKind::Unnamed(all) => quote!(#(#attrs)* #all),
        });
    }
}

pub fn for_each_binding(pattern: &mut Pat, visit: impl FnMut(&mut PatIdent)) {
    struct Bindings<F>(F);

    impl<F: FnMut(&mut PatIdent)> VisitMut for Bindings<F> {
        fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
            self.0(binding);
            visit_mut::visit_pat_ident_mut(self, binding);
        }
    }

    Bindings(visit).visit_pat_mut(pattern);
}
