//! A block that gets a prologue.
//!
//! ```text
//! { #![inner] a; b }       { #![inner] prologue; a; b }
//! { fn helper() {} a }     { prologue; { fn helper() {} a } }
//! ```
//!
//! Unless it has inner attributes or marked blocks, it is passed on as the stream it came in.
//! That is quick, keeps the grouping of macro fragments, and leaves syntax errors to rustc.

use crate::grouping::{self, Ungroup, is_punct, names_macro, open_last_fragment};
use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::VisitMut;
use syn::{Attribute, Block, token};

pub struct Body {
    pub inner_attrs: Vec<Attribute>,
    pub has_marks: bool,
    statements: TokenStream,
    span: Span,
}

impl Body {
    /// Runs `marks` on the block if there may be marks in it. `None` means a syntax error.
    pub fn new(braces: &Group, marks: &mut impl VisitMut) -> Option<Self> {
        let (statements, span) = (braces.stream(), braces.span());
        let text = statements.to_string();
        let has_marks = text.contains("nvtx_range") || text.contains("nvtx_block");
        // An inner doc comment prints as `//!`.
        let may_have_inner_attrs = text.starts_with(['#', '/']);
        if !has_marks && !may_have_inner_attrs {
            let body = Self { inner_attrs: Vec::new(), has_marks, statements, span };
            // New braces have one span for both ends. rustc would report an error at the closing
            // one a second time, in another place, so a body that ends badly keeps its own.
            let is_whole = text.ends_with(';') || ends_well(body.statements.clone());
            return Some(if is_whole {
                body
            } else {
                Self { statements: quote!(#braces), ..body }
            });
        }
        let contents =
            |input: ParseStream| Ok((Attribute::parse_inner(input)?, Block::parse_within(input)?));
        let (inner_attrs, stmts) = contents.parse2(grouping::prepare(statements)).ok()?;
        let mut block = Block { brace_token: token::Brace(span), stmts };
        Ungroup.visit_block_mut(&mut block);
        marks.visit_block_mut(&mut block);
        Some(Self { inner_attrs, has_marks, ..Self::of_block(&block) })
    }

    pub fn of_block(Block { brace_token, stmts }: &Block) -> Self {
        let (statements, span) = (quote!(#(#stmts)*), brace_token.span.join());
        Self { inner_attrs: Vec::new(), has_marks: false, statements, span }
    }

    /// What goes between the braces.
    pub fn contents(&self, prologue: &TokenStream) -> TokenStream {
        let Self { inner_attrs, statements, span, .. } = self;
        // Beside the prologue, an item could take over a name in the options, and would trip
        // clippy's `items_after_statements`.
        let nested = (!prologue.is_empty() && has_items(statements.clone()))
            .then(|| braces(*span, statements.clone()).into_token_stream());
        let statements = nested.as_ref().unwrap_or(statements);
        quote!(#(#inner_attrs)* #prologue #statements)
    }

    /// The braces keep their span, which decides the edition's rules for temporaries.
    pub fn with_prologue(&self, prologue: &TokenStream) -> Group {
        braces(self.span, self.contents(prologue))
    }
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

/// Whether the last statement parses, leaving out what is in its brackets.
fn ends_well(statements: TokenStream) -> bool {
    let tokens = Vec::from_iter(statements);
    let last = tokens.rsplit(|token| is_punct(token, ';')).next().unwrap_or_default();
    let outline = last.iter().map(|token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => quote!({}),
        TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis => quote!(()),
        _ => token.to_token_stream(),
    });
    // One token is a statement, and nesting it would trip `unused_braces`.
    last.len() < 2 || Block::parse_within.parse2(grouping::prepare(outline.collect())).is_ok()
}

/// Whether an item, or a macro that may expand to some, starts any of the statements.
fn has_items(statements: TokenStream) -> bool {
    let tokens = Vec::from_iter(statements);
    // Whatever comes before a statement ends in `;` or a group: a block, a fragment or an attribute.
    let follows_boundary = |&at: &usize| {
        at == 0 || matches!(tokens[at - 1], TokenTree::Group(_)) || is_punct(&tokens[at - 1], ';')
    };
    starts_with_macro_statement(&tokens)
        || (0..tokens.len()).filter(follows_boundary).any(|at| is_item(&tokens[at..]))
}

fn is_item(tokens: &[TokenTree]) -> bool {
    match tokens {
        [TokenTree::Group(fragment), ..] => {
            fragment.delimiter() == Delimiter::None && has_items(fragment.stream())
        }
        [TokenTree::Ident(first), second, ..] => match &*first.to_string() {
            "enum" | "extern" | "fn" | "impl" | "macro_rules" | "mod" | "pub" | "static"
            | "struct" | "trait" | "type" | "use" => true,
            "async" | "const" | "union" | "unsafe" => {
                matches!(second, TokenTree::Ident(word) if word != "move")
            }
            _ => false,
        },
        _ => false,
    }
}

fn starts_with_macro_statement(tokens: &[TokenTree]) -> bool {
    match tokens {
        [TokenTree::Ident(_), colon, _, rest @ ..] if is_punct(colon, ':') => {
            starts_with_macro_statement(rest)
        }
        [name, bang, TokenTree::Group(_), next, ..] => {
            names_macro(name, bang)
                && (matches!(next, TokenTree::Ident(word) if word != "as")
                    || is_punct(next, ';')
                    || is_punct(next, '#'))
        }
        _ => false,
    }
}
