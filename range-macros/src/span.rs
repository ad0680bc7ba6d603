//! The spans of generated tokens.

use proc_macro2::Span;

/// The span of our own tokens: the user's code can't see such locals, and lints pass over them.
pub fn generated() -> Span {
    Span::mixed_site()
}

/// The same, for tokens whose errors should point at the user's.
pub fn generated_at(span: Span) -> Span {
    generated().located_at(span)
}
