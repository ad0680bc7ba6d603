//! Says whether code can suspend, in which case its range must be start/end.

use crate::tokens::{block, is_joint, is_punct, is_word, names_macro, outside_angles};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;

/// What is known of the code around a block.
#[derive(Clone, Copy, PartialEq)]
pub enum Context {
    Sync,
    Async,
    /// The code may be sync or async, as for a macro call outside a marked function.
    Unknown,
}

/// Macros that are known not to expand to an `.await`.
const PLAIN: &str = "assert assert_eq assert_ne cfg concat dbg debug_assert debug_assert_eq \
    debug_assert_ne eprint eprintln format format_args matches panic pin print println stringify \
    todo unimplemented unreachable vec write writeln nvtx_block nvtx_counter nvtx_mark \
    nvtx_record nvtx_scope nvtx_start";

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
        let mut at = 0;
        while at < tokens.len() {
            let suspends = match &tokens[..=at] {
                [.., word] if is_word(word, "async") => {
                    at += async_code_length(&tokens[at..]) - 1;
                    false
                }
                [.., TokenTree::Ident(word)] => word == "await",
                [.., name, bang, TokenTree::Group(_)]
                    if names_macro(name, bang) && self.may_hide_await(&name.to_string()) =>
                {
                    true
                }
                [.., TokenTree::Group(group)] => self.scan(group.stream()),
                _ => false,
            };
            if suspends {
                return true;
            }
            at += 1;
        }
        false
    }

    fn may_hide_await(self, name: &str) -> bool {
        let is_in = |list: &str| list.split(' ').any(|known| known == name);
        match self {
            Self::Async => !is_in(PLAIN),
            _ => is_in(AWAITING),
        }
    }
}

/// The length in tokens of the async block, function or closure that `tokens` start with. The scan
/// skips it, because an `.await` inside it doesn't suspend the code around it.
fn async_code_length(tokens: &[TokenTree]) -> usize {
    let head = tokens.iter().take_while(|token| matches!(token, TokenTree::Ident(_))).count();
    if !tokens.get(head).is_some_and(|token| is_punct(token, '|')) {
        let ends = |token: &TokenTree| block(token).is_some() || is_punct(token, ';');
        return tokens.iter().position(ends).map_or(1, |at| at + 1);
    }
    // A closure's body runs to the next comma that is in no `::<..>`, or to the statement's end.
    let bar = tokens[head + 1..].iter().position(|token| is_punct(token, '|'));
    let mut at = bar.map_or(head, |bar| head + 1 + bar);
    while at < tokens.len() && !is_punct(&tokens[at], ',') && !is_punct(&tokens[at], ';') {
        let opens_types = is_punct(&tokens[at], '<') && is_joint(&tokens[at - 2], ':');
        at += opens_types.then(|| outside_angles(&tokens[at..]).next()).flatten().unwrap_or(1);
    }
    at
}
