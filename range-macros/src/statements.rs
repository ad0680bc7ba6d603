//! Finds the statements of a block, whether or not syn can parse them all.

use crate::grouping::{self, protect};
use crate::tokens::{block, is_punct, is_word, names_macro, stream};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::{Block, Expr, Stmt};

/// Parses the statements of a block. A statement that syn can't parse, such as one with a `gen`
/// block, becomes an [`Expr::Verbatim`]. So does a statement with a syntax error, which is left for
/// rustc to report.
pub fn parse(tokens: &[TokenTree]) -> Vec<Stmt> {
    let parse = |tokens: &[TokenTree]| {
        // syn would end `for x in gen { a } { b }` at the first block.
        let is_misread = |three: &[TokenTree]| {
            is_word(&three[0], "gen") && three[1..].iter().all(|token| block(token).is_some())
        };
        let statements = Block::parse_within.parse2(grouping::prepare(stream(tokens)));
        statements.ok().filter(|_| !tokens.windows(3).any(is_misread))
    };
    let verbatim = |tokens| vec![Stmt::Expr(Expr::Verbatim(stream(&protect(tokens))), None)];
    parse(tokens).unwrap_or_else(|| {
        let each = tokens.chunk_by(|last, next| !is_boundary(last, next));
        each.flat_map(|tokens| parse(tokens).unwrap_or_else(|| verbatim(tokens))).collect()
    })
}

fn is_boundary(last: &TokenTree, next: &TokenTree) -> bool {
    let starts_statement = match next {
        TokenTree::Ident(word) => word != "else" && word != "as" && word != "in",
        _ => is_punct(next, '#') || is_punct(next, '\''),
    };
    is_punct(last, ';') || starts_statement && block(last).is_some()
}

/// Whether the last statement parses. The contents of its braces and parentheses are ignored.
pub fn last_statement_parses(tokens: &[TokenTree]) -> bool {
    let last = tokens.rsplit(|token| is_punct(token, ';')).next().unwrap_or_default();
    let outline = last.iter().map(|token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => quote!({}),
        TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis => quote!(()),
        _ => token.to_token_stream(),
    });
    // Most bodies need no parse: only an operator or a keyword can leave something unfinished.
    let is_keyword = |token: &TokenTree| {
        let TokenTree::Ident(word) = token else { return false };
        matches!(
            &*word.to_string(),
            "as" | "else" | "fn" | "for" | "if" | "let" | "match" | "while"
        )
    };
    let is_plain =
        !matches!(last.last(), Some(TokenTree::Punct(_))) && !last.iter().any(is_keyword);
    // A single token counts as complete, because nesting it in braces would trigger
    // `unused_braces`.
    last.len() < 2
        || is_plain
        || Block::parse_within.parse2(grouping::prepare(outline.collect())).is_ok()
}

/// Whether an item, or a macro that may expand to some, starts any of the statements.
pub fn has_items(statements: TokenStream) -> bool {
    let tokens = Vec::from_iter(statements);
    // Whatever comes before a statement ends in `;` or a group: a block, a fragment or an attribute.
    let follows_boundary = |&at: &usize| {
        at == 0 || matches!(tokens[at - 1], TokenTree::Group(_)) || is_punct(&tokens[at - 1], ';')
    };
    starts_with_macro_statement(&tokens)
        || (0..tokens.len()).filter(follows_boundary).any(|at| is_item(&tokens[at..]))
}

pub fn is_item(tokens: &[TokenTree]) -> bool {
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
