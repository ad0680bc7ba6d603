//! A method that async-trait has already rewritten.
//!
//! ```text
//! fn get<'async_trait>(&self, ..) -> Pin<Box<..>> {
//!     Box::pin(async move {
//!         let __self = self;
//!         let __ret: T = { /* the user's body, where the prologue goes */ };
//!         __ret
//!     })
//! }
//! ```

use crate::body::Body;
use crate::grouping::refill;
use crate::receiver::rename_self;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;
use syn::Signature;

pub struct Boxed {
    /// The function's braces, the parentheses of `Box::pin`, and the async block's braces.
    around: [Group; 3],
    pub body: Group,
}

impl Boxed {
    pub fn find(signature: &Signature, braces: &Group) -> Option<Self> {
        signature.generics.lifetimes().find(|param| param.lifetime.ident == "async_trait")?;
        let call = last_group(braces, Delimiter::Parenthesis)?;
        let future = last_group(&call, Delimiter::Brace)?;
        let body = last_group(&future, Delimiter::Brace)?;
        Some(Self { around: [braces.clone(), call, future], body })
    }

    pub fn with_prologue(self, body: &Body, prologue: TokenStream) -> Group {
        self.rebuild(body.with_prologue(&rename_self(prologue)), |future| future)
    }

    /// `wrap` gives statements that end in the wrapped async block.
    pub fn wrap_future(self, body: &Body, wrap: impl FnOnce(TokenStream) -> TokenStream) -> Group {
        self.rebuild(body.with_prologue(&quote!()), |future| {
            let statements = wrap(future);
            quote!({ #statements })
        })
    }

    fn rebuild(self, body: Group, wrap: impl FnOnce(TokenStream) -> TokenStream) -> Group {
        let [braces, call, future] = &self.around;
        let future = refill(future, replace_last(future, body));
        let call = refill(call, wrap(replace_last(call, future)));
        refill(braces, replace_last(braces, call))
    }
}

fn last_group(outer: &Group, delimiter: Delimiter) -> Option<Group> {
    let groups = outer.stream().into_iter().filter_map(|token| match token {
        TokenTree::Group(group) if group.delimiter() == delimiter => Some(group),
        _ => None,
    });
    groups.last()
}

/// The contents of `outer`, with `new` in place of the last group like it.
fn replace_last(outer: &Group, new: Group) -> TokenStream {
    let mut tokens = Vec::from_iter(outer.stream());
    let is_like = |token: &&mut TokenTree| matches!(token, TokenTree::Group(old) if old.delimiter() == new.delimiter());
    if let Some(old) = tokens.iter_mut().rfind(is_like) {
        *old = new.into();
    }
    tokens.into_iter().collect()
}
