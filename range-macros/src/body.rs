//! A block that gets a prologue.
//!
//! ```text
//! { #![inner] a; b }       { #![inner] prologue; a; b }
//! { fn helper() {} a }     { prologue; { fn helper() {} a } }
//! ```
//!
//! A block with no inner attributes and no marks is not parsed, and its token stream is passed on
//! unchanged. That is fast, keeps the grouping of macro fragments, and leaves syntax errors to
//! rustc.

use crate::grouping::{self, Ungroup, open_last_fragment};
use crate::statements::{self, has_items, last_statement_parses};
use crate::tokens::{is_punct, split_inner_attrs, stream};
use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::visit_mut::VisitMut;
use syn::{Attribute, Block, Expr, Stmt, token};

pub struct Body {
    pub inner_attrs: Vec<Attribute>,
    pub statements: TokenStream,
    span: Span,
}

impl Body {
    /// A block with no marks to expand.
    pub fn plain(braces: &Group) -> Self {
        Self::new(braces, None::<&mut Ungroup>)
    }

    /// Reads a block. If there is a visitor `marks`, the block is parsed and the visitor expands
    /// the marks in it.
    pub fn new(braces: &Group, marks: Option<&mut impl VisitMut>) -> Self {
        let (statements, span) = (braces.stream(), braces.span());
        let tokens = Vec::from_iter(statements.clone());
        let has_inner_attrs =
            matches!(&tokens[..], [hash, bang, ..] if is_punct(hash, '#') && is_punct(bang, '!'));
        if marks.is_none() && !has_inner_attrs {
            // Generated braces have one span for both ends. rustc would report a syntax error at
            // the closing brace a second time, in another place. So a body whose last statement is
            // incomplete keeps its original braces, as a nested block.
            let statements =
                if last_statement_parses(&tokens) { statements } else { quote!(#braces) };
            return Self { inner_attrs: Vec::new(), statements, span };
        }
        let (inner_attrs, rest) = split_inner_attrs(&tokens);
        let (inner_attrs, rest) = match Attribute::parse_inner.parse2(stream(inner_attrs)) {
            Ok(inner_attrs) => (inner_attrs, rest),
            Err(_) => (Vec::new(), &tokens[..]),
        };
        let stmts = statements::parse(rest);
        let mut block = Block { brace_token: token::Brace(span), stmts };
        Ungroup.visit_block_mut(&mut block);
        marks.into_iter().for_each(|marks| marks.visit_block_mut(&mut block));
        Self { inner_attrs, ..Self::of_block(&block) }
    }

    pub fn of_block(Block { brace_token, stmts }: &Block) -> Self {
        let (statements, span) = (quote!(#(#stmts)*), brace_token.span.join());
        Self { inner_attrs: Vec::new(), statements, span }
    }

    /// What goes between the braces.
    pub fn contents(&self, prologue: &TokenStream) -> TokenStream {
        let Self { inner_attrs, statements, span, .. } = self;
        // An item in the same block as the prologue could shadow a name in the options, and would
        // trigger clippy's `items_after_statements`. So such statements get a nested block.
        let nested = (!prologue.is_empty() && has_items(statements.clone()))
            .then(|| braces(*span, statements.clone()).into_token_stream());
        let statements = nested.as_ref().unwrap_or(statements);
        quote!(#(#inner_attrs)* #prologue #statements)
    }

    /// The block with `prologue` at its top. The braces keep their span, because its edition
    /// decides when the block's temporaries are dropped.
    pub fn with_prologue(&self, prologue: &TokenStream) -> Group {
        braces(self.span, self.contents(prologue))
    }
}

/// Puts a prologue in a block that has been parsed.
pub fn prepend(block: &mut Block, prologue: &TokenStream) {
    let contents = Body::of_block(block).contents(prologue);
    block.stmts = vec![Stmt::Expr(Expr::Verbatim(contents), None)];
}

pub fn braces(span: Span, contents: TokenStream) -> Group {
    grouping::regroup(Delimiter::Brace, span, contents)
}

/// Splits off the last token, if it is a block.
pub fn split_last_block(tokens: &[TokenTree]) -> (&[TokenTree], Option<&Group>) {
    match tokens {
        [head @ .., TokenTree::Group(last)] if last.delimiter() == Delimiter::Brace => {
            (head, Some(last))
        }
        _ => (tokens, None),
    }
}

/// Splits the input of `nvtx_block!` into its options and its block.
pub fn split_block(input: TokenStream) -> Option<(TokenStream, Group)> {
    let mut tokens = Vec::from_iter(input);
    tokens.pop_if(|last| is_punct(last, ','));
    let tokens = open_last_fragment(tokens.into_iter().collect());
    let (options, braces) = split_last_block(&tokens);
    let is_separate = options.last().is_none_or(|last: &TokenTree| is_punct(last, ','));
    Some((options.iter().cloned().collect(), braces.filter(|_| is_separate)?.clone()))
}
