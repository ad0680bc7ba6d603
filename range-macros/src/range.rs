//! The expression that opens one range. Every form is this, bound to a local.
//!
//! ```text
//! __site!(PushPop, Metadata::DEFAULT.with_domain("io"), ..).open_with::<PushPop>(skips, |call| {
//!     if when { call.begin(Some(payload(&xs.len()))) } else { call.decline() }
//! })
//! ```

use crate::metadata::{line, metadata, summary};
use crate::options::{Field, Format, Id, Mode, Name, Options, SkipIf};
use crate::policies::Candidates;
use crate::span::{generated, generated_at};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Expr, ExprReference, Ident, LitStr, Token};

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
            (Lifespan::AnyThread, _) | (_, Some(Mode::StartEnd)) => self.open(quote!(StartEnd)),
            _ => self.open(quote!(PushPop)),
        };
        nest(range, self.timers(lifespan))
    }

    /// A guard for only the metrics, on one thread.
    pub fn timers_alone(&self) -> TokenStream {
        nest(self.no_range(), self.timers(Lifespan::OneThread))
    }

    /// A guard for an async block, and what the function has to bind to `saved` before that block,
    /// if any option reads its arguments.
    pub fn guard_from_saved(&self, saved: &Ident) -> (Option<TokenStream>, TokenStream) {
        let probes = matches!(self.options.skip_if, Some(SkipIf::Policies(_)));
        if self.options.skip || !probes && self.lazy_options().is_none() {
            return (None, self.guard(Lifespan::AnyThread));
        }
        let guard = nest(quote!(#saved.start()), self.timers(Lifespan::AnyThread));
        (Some(self.save(&quote!(StartEnd))), guard)
    }

    /// A guard that the user holds. Its timers are one, or a tuple, so that its type can be written.
    pub fn start_guard(&self) -> TokenStream {
        let private = self.options.private(generated());
        let timers = match &self.timers(Lifespan::AnyThread)[..] {
            [only] => only.clone(),
            timers => quote!((#(#timers),*)),
        };
        let range = self.open(quote!(StartEnd));
        quote!(#private::start_guard(#range, #timers))
    }

    pub fn mark(&self) -> TokenStream {
        self.open(quote!(Mark))
    }

    pub fn sample(&self) -> TokenStream {
        let Options { name, when, payload, .. } = self.options;
        let (site, skips) = (self.site(&quote!(Counter)), self.candidates.skips(self.options));
        let take = match (name, when, payload) {
            // Reading a variable runs no code. A closure that borrowed it would have it stored even
            // while the counter is idle.
            (Some(Name::Literal(_) | Name::Constant(_)), None, Some(number @ Expr::Path(_))) => {
                let sample = self.call(quote!(sample), number);
                quote!(take(#sample))
            }
            _ => {
                let options = self.lazy_options();
                quote!(evaluate(#options))
            }
        };
        let sampler = Ident::new("__nvtx_sampler", generated());
        quote!(if let ::core::option::Option::Some(#sampler) = #site.sampler(#skips) { #sampler.#take; })
    }

    /// What `around_polls` takes.
    pub fn poll_hook(&self) -> TokenStream {
        let (private, saved) = (self.options.private(generated()), self.save(&quote!(PushPop)));
        let range = match self.options {
            Options { skip: true, .. } => self.no_range(),
            Options { may_record: true, .. } => quote!(#private::RecordedPolls(#saved)),
            _ => saved,
        };
        nest(
            range,
            self.options.metrics.iter().flatten().map(|metric| self.timing(metric)).collect(),
        )
    }

    /// Evaluates the options now, for ranges that begin later.
    fn save(&self, form: &TokenStream) -> TokenStream {
        let (site, skips) = (self.site(form), self.candidates.skips(self.options));
        let has_when = self.options.when.is_some();
        match self.lazy_options() {
            Some(lazy) => quote!(#site.save_with(#skips, #has_when, #lazy)),
            None => quote!(#site.save(#skips)),
        }
    }

    fn no_range(&self) -> TokenStream {
        let private = self.options.private(generated());
        quote!(#private::NO_RANGE)
    }

    fn open(&self, form: TokenStream) -> TokenStream {
        let private = self.options.private(generated());
        let (site, skips) = (self.site(&form), self.candidates.skips(self.options));
        match self.lazy_options() {
            Some(lazy) => quote!(#site.open_with::<#private::#form>(#skips, #lazy)),
            None => quote!(#site.open::<#private::#form>(#skips)),
        }
    }

    fn site(&self, form: &TokenStream) -> TokenStream {
        let (root, metadata) = (self.options.root(generated()), metadata(self.options));
        // The catalog lists a range that has an id as that id.
        let is_listed = !matches!(self.options.id, Some(Id::Own(_)));
        let (line, docs) = (line(self.place), is_listed.then(|| summary(self.attrs)).into_iter());
        quote!(#root::__site!(#form, #metadata, #line #(, #docs)*))
    }

    /// The closure that evaluates them, if there are any.
    fn lazy_options(&self) -> Option<TokenStream> {
        let Options { name, args, fields, payload, when, generics, .. } = self.options;
        let (private, call) =
            (self.options.private(generated()), Ident::new("__nvtx_call", generated()));
        let select = match name {
            Some(Name::MaybeConstant(expr)) => {
                let name = borrowed(expr);
                Some(quote!(#call.select_name(#private::NameProbe(#name).text())))
            }
            _ => generics.then(|| quote!(#call.select_type(::core::any::type_name_of_val(&|| ())))),
        };
        let name = name.as_ref().and_then(formatted);
        let number = if self.options.is_counter { quote!(sample) } else { quote!(payload) };
        let payload = payload.as_ref().map(|payload| self.call(number, payload));
        let fields = fields.as_deref().unwrap_or_default();
        let has_text = name.is_some() || args.is_some();
        if !has_text && fields.is_empty() && payload.is_none() && when.is_none() && select.is_none()
        {
            return None;
        }

        let (name, payload) = (optional(name), optional(payload));
        // Only a sized value coerces to `dyn`, so a `str` needs a second reference.
        let args = args.iter().flatten().map(|(_, value)| borrowed(&borrowed(value)));
        let list = field_list(fields, self.options);
        let begin = match (has_text, fields) {
            (true, _) => quote!(#call.begin_with_text(#name, &[#(#args),*], #list, #payload)),
            (false, []) => quote!(#call.begin(#payload)),
            (false, _) => quote!(#call.begin_with_fields(#list, #payload)),
        };
        // In a local, the range ends if dropping the options' temporaries panics.
        let open = Ident::new("__nvtx_open", generated());
        let mut body = quote!(let #open = #begin; #open);
        if let Some(when) = when {
            let wanted = Ident::new("__nvtx_when", generated());
            body = quote! {
                let #wanted: ::core::primitive::bool = #when;
                if #wanted { #body } else { #call.decline() }
            };
        }
        Some(match select {
            Some(select) => quote!(|mut #call| if #select { #body } else { #call.decline() }),
            None => quote!(|#call| { #body }),
        })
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

/// A slice of range-core's `Field`.
pub fn field_list(fields: &[Field], options: &Options) -> TokenStream {
    let fields = fields.iter().map(|Field { name, format, value }| {
        let span = generated_at(value.span());
        let (private, value) = (options.private(span), borrowed(value));
        match format {
            Format::Typed => quote_spanned!(span=> #private::field(#name, #value)),
            Format::Debug => quote_spanned!(span=> #private::Field::debug(#name, &#value)),
            Format::Display => quote_spanned!(span=> #private::Field::display(#name, &#value)),
        }
    });
    quote!(&[#(#fields),*])
}

/// The `format_args!` of a name that may differ from call to call.
fn formatted(name: &Name) -> Option<TokenStream> {
    match name {
        Name::Literal(_) | Name::Constant(_) => None,
        Name::Template(literal) => {
            // Macros such as async-trait rename the token `self`, but can't see it in a string.
            let (text, this) = (literal.value(), Ident::new("self", literal.span()));
            let rename = |piece: &str| {
                piece.replace("{self}", "{__nvtx_self}").replace("{self:", "{__nvtx_self:")
            };
            let renamed = Vec::from_iter(text.split("{{").map(rename)).join("{{");
            if renamed == text {
                return Some(quote!(::core::format_args!(#literal)));
            }
            let literal = LitStr::new(&renamed, literal.span());
            Some(quote!(::core::format_args!(#literal, __nvtx_self = #this)))
        }
        Name::MaybeConstant(expr) | Name::Display(expr) => {
            let name = borrowed(expr);
            Some(quote!(::core::format_args!("{}", #name)))
        }
    }
}

fn optional(value: Option<TokenStream>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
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

pub fn borrowed(expr: &Expr) -> Expr {
    Expr::Reference(ExprReference {
        attrs: Vec::new(),
        and_token: Token![&](generated_at(expr.span())),
        mutability: None,
        expr: Box::new(expr.clone()),
    })
}
