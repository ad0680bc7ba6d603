//! Leads each `nvtx_record!` to the nearest range around it.
//!
//! ```text
//! nvtx_record!(rows = 3);            let __nvtx_range0 = &/* the range */;
//!                                    nvtx_record!(*__nvtx_range0; rows = 3);
//! ```
//!
//! Through the reference, a `move` closure can record without taking the guard.

use crate::grouping::refill;
use crate::options::{Mode, Options};
use crate::span::generated;
use crate::tokens::{has_word, is_punct, is_word, stream};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};

pub const RECORD: &str = "nvtx_record";

pub fn may_record(code: &impl ToTokens) -> bool {
    has_word(code.to_token_stream(), RECORD)
}

/// How code names a range that it records on.
#[derive(Clone)]
pub struct Nearest {
    pub local: Ident,
    /// The place of the range, with the path of range-core: what goes before the fields.
    prefix: TokenStream,
    /// The way from the guard to the range, past the timers. `None` under `per_poll`.
    path: Option<TokenStream>,
}

impl Nearest {
    /// `None` if nothing records on this range. `number` tells it from others in the function.
    pub fn new(options: &Options, is_per_poll: bool, number: usize) -> Option<Self> {
        let local = format_ident!("__nvtx_range{number}", span = generated());
        let (private, krate) = (options.private(generated()), options.krate.iter());
        let is_per_poll = is_per_poll && options.mode == Some(Mode::PerPoll);
        let place = if is_per_poll { quote!(#private::CurrentPoll) } else { quote!(*#local) };
        let path = options.metrics.iter().flatten().map(|_| quote!(.1)).collect();
        let prefix = quote!(#place; #(crate = #krate,)*);
        (options.may_record && !options.skip).then(|| Self {
            local,
            prefix,
            path: (!is_per_poll).then_some(path),
        })
    }

    /// For code that has an error: its records go nowhere, and add no errors of their own.
    pub fn silence(code: TokenStream) -> TokenStream {
        let private = Options::default().private(generated());
        let (local, prefix) = (format_ident!("unused"), quote!(#private::LeftOut;));
        Self { local, prefix, path: None }.lead_all(code)
    }

    /// The variable that has to be bound to the range. `None` under `per_poll`, which needs none.
    pub fn target(&self) -> Option<&Ident> {
        self.path.as_ref().map(|_| &self.local)
    }

    /// The statement that binds the [`target`](Self::target), where `guard` is a value with the timers in it.
    pub fn bind(&self, guard: &impl ToTokens) -> Option<TokenStream> {
        let local = &self.local;
        self.path.as_ref().map(|path| quote!(let #local = &#guard #path;))
    }

    /// An expression for the range.
    pub fn place(&self) -> TokenStream {
        self.prefix.clone().into_iter().take_while(|token| !is_punct(token, ';')).collect()
    }

    /// Whether `range` is what [`place`](Self::place) gives for a variable.
    pub fn is_place(range: &impl ToTokens) -> bool {
        let tokens = Vec::from_iter(range.to_token_stream());
        matches!(&tokens[..], [_, TokenTree::Ident(local)] if local.to_string().starts_with("__nvtx_range"))
    }

    /// The input of an `nvtx_record!`, with this range before it unless it names one.
    pub fn lead(&self, input: TokenStream) -> TokenStream {
        let prefix =
            (!input.clone().into_iter().any(|token| is_punct(&token, ';'))).then_some(&self.prefix);
        quote!(#prefix #input)
    }

    /// The same for each `nvtx_record!` in code that is only tokens. `nvtx_block!` sees to its own.
    pub fn lead_all(&self, code: TokenStream) -> TokenStream {
        if !may_record(&code) {
            return code;
        }
        let mut tokens = Vec::from_iter(code);
        for at in 0..tokens.len() {
            let TokenTree::Group(group) = &tokens[at] else { continue };
            let is_input_of =
                |name| at > 1 && is_word(&tokens[at - 2], name) && is_punct(&tokens[at - 1], '!');
            if is_input_of(RECORD) {
                tokens[at] = refill(group, self.lead(group.stream())).into();
            } else if !is_input_of("nvtx_block") && may_record(group) {
                tokens[at] = refill(group, self.lead_all(group.stream())).into();
            }
        }
        stream(&tokens)
    }
}
