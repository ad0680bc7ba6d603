//! The expression that opens one range. Every form is this, bound to a local.
//!
//! ```text
//! __site!(Look::PLAIN.domain("io"), ..).open_with::<Pushed>(skips, |emit| {
//!     if when { emit(&Details { payload: Some(payload(&xs.len())), ..Details::NONE }) }
//! })
//! ```

use crate::options::{Id, Mode, Name, Options};
use crate::policies::Candidates;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Expr, ExprLit, ExprReference, Ident, Lit, Meta, Token};

/// The span of our own tokens: the user's code can't see such locals, and lints pass over them.
pub fn generated() -> Span {
    Span::mixed_site()
}

/// The same, for tokens whose errors should point at the user's.
pub fn generated_at(span: Span) -> Span {
    generated().located_at(span)
}

/// How long a guard may live.
#[derive(Clone, Copy, PartialEq)]
pub enum Lifespan {
    OneThread,
    /// Across an `.await`, or in the user's hands.
    AnyThread,
}

pub struct Range<'a> {
    pub options: &'a Options,
    pub candidates: &'a Candidates,
    /// Where the catalog says it is.
    pub place: Span,
    pub attrs: &'a [Attribute],
}

impl Range<'_> {
    /// A guard for the range and its metrics.
    pub fn guard(&self, lifespan: Lifespan) -> TokenStream {
        let range = match (lifespan, self.options.mode) {
            _ if self.options.skip => self.no_range(),
            (Lifespan::AnyThread, _) | (_, Some(Mode::StartEnd)) => self.open(quote!(Started)),
            _ => self.open(quote!(Pushed)),
        };
        nest(range, self.timers(lifespan))
    }

    /// A guard that the user holds.
    pub fn start_guard(&self) -> TokenStream {
        let private = self.options.private(generated());
        let timers = nest(quote!(()), self.timers(Lifespan::AnyThread));
        let range = self.open(quote!(Started));
        quote!(#private::start_guard(#range, #timers))
    }

    pub fn mark(&self) -> TokenStream {
        self.open(quote!(Marked))
    }

    /// What `around_polls` takes.
    pub fn poll_hook(&self) -> TokenStream {
        let (site, skips) = (self.site(), self.candidates.skips(self.options));
        let has_when = self.options.when.is_some();
        let range = match self.lazy_options() {
            _ if self.options.skip => self.no_range(),
            Some(lazy) => quote!(#site.per_poll_with(#skips, #has_when, #lazy)),
            None => quote!(#site.per_poll(#skips)),
        };
        nest(
            range,
            self.options.metrics.iter().flatten().map(|metric| self.timing(metric)).collect(),
        )
    }

    fn no_range(&self) -> TokenStream {
        let private = self.options.private(generated());
        quote!(#private::NO_RANGE)
    }

    fn open(&self, kind: TokenStream) -> TokenStream {
        let private = self.options.private(generated());
        let (site, skips) = (self.site(), self.candidates.skips(self.options));
        match self.lazy_options() {
            Some(lazy) => quote!(#site.open_with::<#private::#kind>(#skips, #lazy)),
            None => quote!(#site.open::<#private::#kind>(#skips)),
        }
    }

    fn site(&self) -> TokenStream {
        let (root, look) = (self.options.root(generated()), look(self.options));
        if let Some(Id::Own(_)) = self.options.id {
            return quote!(#root::__site!(#look));
        }
        let listing = listing(self.place, self.attrs);
        quote!(#root::__site!(#look, #listing))
    }

    fn lazy_options(&self) -> Option<TokenStream> {
        let Options { name, args, payload, when, generics, .. } = self.options;
        let private = self.options.private(generated());
        let some = quote!(::core::option::Option::Some);
        let mut fields = Vec::new();
        match name {
            Some(Name::Template(literal)) => {
                // As an argument of its own, `self` can be renamed for async-trait.
                let this = literal.value().replace("{{", "");
                let has_self = this.contains("{self}") || this.contains("{self:");
                let this = has_self.then(|| quote_spanned!(literal.span()=> , self = self));
                fields.push(quote!(name: #some(::core::format_args!(#literal #this))));
            }
            Some(Name::Display(expr)) => {
                let name = borrowed(expr);
                fields.push(quote!(name: #some(::core::format_args!("{}", #name))));
            }
            _ => {}
        }
        if *generics {
            fields.push(quote!(instance: #some(::core::any::type_name_of_val(&|| ()))));
        }
        if let Some(args) = args {
            let names = args.iter().map(|(name, _)| name.to_string());
            // Only a sized value coerces to `dyn`, so a `str` needs a second reference.
            let values = args.iter().map(|(_, value)| borrowed(&borrowed(value)));
            fields.push(quote!(arg_names: &[#(#names),*], arg_values: &[#(#values),*]));
        }
        if let Some(payload) = payload {
            let payload = self.call(quote!(payload), payload);
            fields.push(quote!(payload: #some(#payload)));
        }
        if fields.is_empty() && when.is_none() {
            return None;
        }
        let emit = Ident::new("__nvtx_emit", generated());
        let call = quote!(#emit(&#private::Details { #(#fields,)* ..#private::Details::NONE }););
        let Some(when) = when else {
            return Some(quote!(|#emit| { #call }));
        };
        let wanted = Ident::new("__nvtx_when", generated());
        Some(quote!(|#emit| {
            let #wanted: ::core::primitive::bool = #when;
            if #wanted { #call }
        }))
    }

    fn timers(&self, lifespan: Lifespan) -> Vec<TokenStream> {
        let timer = |metric| match lifespan {
            Lifespan::AnyThread => self.call(quote!(wall_timer), metric),
            Lifespan::OneThread => {
                let timing = self.timing(metric);
                quote!(#timing.start())
            }
        };
        self.options.metrics.iter().flatten().map(timer).collect()
    }

    fn timing(&self, metric: &Expr) -> TokenStream {
        let timing = self.call(quote!(Timing::of), metric);
        let exclude = self.options.exclude.iter().map(borrowed);
        quote!(#timing #(.excluding(#exclude))*)
    }

    /// Passes a reference to `argument` to one of range-core's functions.
    fn call(&self, function: TokenStream, argument: &Expr) -> TokenStream {
        let span = generated_at(argument.span());
        let (private, argument) = (self.options.private(span), borrowed(argument));
        quote_spanned!(span=> #private::#function(#argument))
    }
}

/// `(b, (a, first))`, evaluated from the inside out. A tuple drops its fields in order, so what
/// began last ends first.
fn nest(first: TokenStream, rest: Vec<TokenStream>) -> TokenStream {
    if rest.is_empty() {
        return first;
    }
    let all = Ident::new("__nvtx_guards", generated());
    quote!({
        let #all = #first;
        #(let #all = (#rest, #all);)*
        #all
    })
}

fn borrowed(expr: &Expr) -> Expr {
    Expr::Reference(ExprReference {
        attrs: Vec::new(),
        and_token: Token![&](generated_at(expr.span())),
        mutability: None,
        expr: Box::new(expr.clone()),
    })
}

/// The constant options.
pub fn look(options: &Options) -> TokenStream {
    let private = options.private(generated());
    let mut look = match &options.id {
        None => quote!(#private::Look::PLAIN),
        Some(Id::Own(id)) => quote!(#private::Look::of(&#id)),
        Some(Id::Enclosing(id)) => quote!(#private::Look::of(&#id).inherited()),
    };
    look.extend(options.name.as_ref().map(|name| match name {
        Name::Constant(text) => quote!(.name(#private::Name::Constant(#text))),
        Name::Template(text) => quote!(.name(#private::Name::Formatted(#text))),
        Name::Display(expr) => {
            let text = format!("{{{}}}", expr.to_token_stream());
            quote!(.name(#private::Name::Formatted(#text)))
        }
    }));
    let constants =
        [("domain", &options.domain), ("category", &options.category), ("color", &options.color)];
    for (method, value) in constants {
        // With the value's own span, a failed assertion points at it.
        look.extend(value.as_ref().map(|value| {
            let method = Ident::new(method, value.span());
            quote_spanned!(value.span()=> .#method(#value))
        }));
    }
    look
}

/// The line and the start of the docs, for the catalog.
pub fn listing(place: Span, attrs: &[Attribute]) -> TokenStream {
    let docs = docs(attrs).skip_while(|doc| is_blank(doc)).take_while(|doc| !is_blank(doc));
    let line = quote_spanned!(place=> ::core::line!());
    quote!(#line, [#(#docs),*])
}

pub fn docs(attrs: &[Attribute]) -> impl Iterator<Item = &Expr> {
    attrs.iter().filter_map(|attr| match &attr.meta {
        Meta::NameValue(doc) if doc.path.is_ident("doc") => Some(&doc.value),
        _ => None,
    })
}

pub fn is_blank(doc: &Expr) -> bool {
    matches!(doc, Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) if text.value().trim().is_empty())
}
