//! Connects each `nvtx_record!` to the nearest range around it, by inserting that range at the
//! start of the macro's input.
//!
//! ```text
//! nvtx_record!(rows = 3);            let __nvtx_range0 = &/* the range */;
//!                                    nvtx_record!(*__nvtx_range0; rows = 3);
//! ```
//!
//! The variable is a reference, so that a `move` closure can record without taking the guard.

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

/// How an `nvtx_record!` refers to the range that it adds fields to.
#[derive(Clone)]
pub struct Nearest {
    pub local: Ident,
    /// The tokens to insert before the fields: an expression for the range, a `;`, and any
    /// `crate = path`.
    prefix: TokenStream,
    /// The tuple field accesses, such as `.1.1`, that lead from the guard past its timers to the
    /// range. `None` under `per_poll`.
    path: Option<TokenStream>,
}

impl Nearest {
    /// Returns `None` if nothing records on this range. `number` makes the variable's name unique
    /// within the function.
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

    /// Makes each `nvtx_record!` in `code` discard its fields. This is for code that already has an
    /// error, where those calls would otherwise add errors about a missing range.
    pub fn discard_records(code: TokenStream) -> TokenStream {
        let private = Options::default().private(generated());
        let (local, prefix) = (format_ident!("unused"), quote!(#private::LeftOut;));
        Self { local, prefix, path: None }.prefix_all(code)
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

    /// Inserts this range at the start of the input of an `nvtx_record!`, unless the input already
    /// names a guard.
    pub fn prefix_input(&self, input: TokenStream) -> TokenStream {
        let prefix =
            (!input.clone().into_iter().any(|token| is_punct(&token, ';'))).then_some(&self.prefix);
        quote!(#prefix #input)
    }

    /// Applies [`prefix_input`](Self::prefix_input) to each `nvtx_record!` in unparsed code. Calls
    /// inside an `nvtx_block!` are left for that macro, which has a nearer range.
    pub fn prefix_all(&self, code: TokenStream) -> TokenStream {
        if !may_record(&code) {
            return code;
        }
        let mut tokens = Vec::from_iter(code);
        for at in 0..tokens.len() {
            let TokenTree::Group(group) = &tokens[at] else { continue };
            let is_input_of =
                |name| at > 1 && is_word(&tokens[at - 2], name) && is_punct(&tokens[at - 1], '!');
            if is_input_of(RECORD) {
                tokens[at] = refill(group, self.prefix_input(group.stream())).into();
            } else if !is_input_of("nvtx_block") && may_record(group) {
                tokens[at] = refill(group, self.prefix_all(group.stream())).into();
            }
        }
        stream(&tokens)
    }
}
