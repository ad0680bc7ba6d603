//! Marks on and in a statement that syn can't parse.
//!
//! A guard can go around the whole statement without parsing it, and each block inside the
//! statement is parsed separately. A mark anywhere else in the statement is an error.

use crate::errors::Errors;
use crate::grouping::{protect, refill};
use crate::marks::{may_have_marks, strip_marks, take_marks};
use crate::tokens::{is_joint, is_punct, names_macro, split_attrs, stream};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::spanned::Spanned;

/// Whether `tokens`, the contents of some braces, are the arms of a `match` or the fields of a
/// struct, and not statements.
fn is_list(tokens: &[TokenTree]) -> bool {
    let is_field = matches!(split_attrs(tokens).1, [TokenTree::Ident(_), colon, ..] if is_punct(colon, ':') && !is_joint(colon, ':'));
    is_field || tokens.windows(2).any(|pair| is_joint(&pair[0], '=') && is_punct(&pair[1], '>'))
}

/// Replaces each outermost block that may have marks with the result of `visit`.
pub fn visit_blocks(tokens: &[TokenTree], visit: &mut impl FnMut(&Group) -> Group) -> TokenStream {
    let tokens = protect(tokens);
    let visited = tokens.iter().enumerate().map(|(at, token)| {
        let TokenTree::Group(group) = token else { return token.clone() };
        let is_macro_input = at > 1 && names_macro(&tokens[at - 2], &tokens[at - 1]);
        if is_macro_input || !may_have_marks(group.stream()) {
            return token.clone();
        }
        let inside = Vec::from_iter(group.stream());
        match group.delimiter() {
            Delimiter::Brace if !is_list(&inside) => visit(group).into(),
            _ => refill(group, visit_blocks(&inside, visit)).into(),
        }
    });
    visited.collect()
}

/// Reports the first mark that [`visit_blocks`] would not reach. If there is one, this also removes
/// every mark from `tokens`.
pub fn reject_stray_marks(tokens: Vec<TokenTree>, errors: &mut Errors) -> Vec<TokenTree> {
    fn find(tokens: &[TokenTree]) -> Option<proc_macro2::Span> {
        (0..tokens.len()).find_map(|at| match &tokens[at] {
            TokenTree::Group(group) => {
                let inside = Vec::from_iter(group.stream());
                (group.delimiter() != Delimiter::Brace || is_list(&inside))
                    .then(|| find(&inside))?
            }
            _ => {
                let mut attrs = crate::attrs::parse(split_attrs(&tokens[at..]).0).ok()?;
                take_marks(&mut attrs).first().map(|mark| mark.path.span())
            }
        })
    }
    let Some(span) = find(&tokens) else { return tokens };
    let message = "this statement has syntax that `#[nvtx_range]` can't read; \
                   mark the whole statement, or use `nvtx_block!` here";
    errors.add(span, message);
    Vec::from_iter(strip_marks(stream(&tokens)))
}
