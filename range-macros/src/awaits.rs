//! Says whether code can suspend, in which case its range must be start/end.

use crate::grouping::names_macro;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;

/// What is known of the code around a block.
#[derive(Clone, Copy, PartialEq)]
pub enum Context {
    Sync,
    Async,
    /// A macro outside a marked function.
    Unknown,
}

/// Macros that hide no `.await` of their own.
const PLAIN: &str = "assert assert_eq assert_ne cfg concat dbg debug_assert debug_assert_eq \
    debug_assert_ne eprint eprintln format format_args matches panic pin print println stringify \
    todo unimplemented unreachable vec write writeln nvtx_block nvtx_mark nvtx_scope nvtx_start";

/// Macros of tokio and futures that are only of use in async code.
const AWAITING: &str = "join try_join select select_biased pending poll";

impl Context {
    pub fn of(is_async: bool) -> Self {
        if is_async { Self::Async } else { Self::Sync }
    }

    pub fn may_suspend(self, code: &impl ToTokens) -> bool {
        self != Self::Sync && self.scan(code.to_token_stream())
    }

    fn scan(self, tokens: TokenStream) -> bool {
        let tokens = Vec::from_iter(tokens);
        (1..=tokens.len()).any(|end| match &tokens[..end] {
            [.., TokenTree::Ident(word)] => word == "await",
            // An async block's awaits are its own.
            [.., TokenTree::Ident(word), TokenTree::Group(_)] if word == "async" => false,
            [.., TokenTree::Ident(word), TokenTree::Ident(_), TokenTree::Group(_)]
                if word == "async" =>
            {
                false
            }
            [.., name, bang, TokenTree::Group(_)]
                if names_macro(name, bang) && self.may_hide_await(&name.to_string()) =>
            {
                true
            }
            [.., TokenTree::Group(group)] => self.scan(group.stream()),
            _ => false,
        })
    }

    fn may_hide_await(self, name: &str) -> bool {
        let is_in = |list: &str| list.split(' ').any(|known| known == name);
        match self {
            Self::Async => !is_in(PLAIN),
            _ => is_in(AWAITING),
        }
    }
}
