//! The spans of generated tokens.

use proc_macro2::Span;

/// The span for generated tokens. The user's code can't see local variables that have this span,
/// and lints ignore such tokens.
pub fn generated() -> Span {
    Span::mixed_site()
}

/// Like [`generated`], but errors in the tokens point at `span` in the user's code.
pub fn generated_at(span: Span) -> Span {
    generated().located_at(span)
}
