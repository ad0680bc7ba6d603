//! Turns one mark's options into its site, the closure of its lazy options, and its timers.
//!
//! ```text
//! domain = "io",           __site!(PushPop, Declaration::DEFAULT.with_domain("io"), ..)
//! when = is_big,           |opener| if is_big { opener.begin(None, &[], &[], Some(payload(&n))) }
//! payload = n
//! ```

use crate::declaration::{declaration, line, summary};
use crate::guard::{Gate, Guard, Start, nest};
use crate::options::{Field, Format, Id, Mode, Name, Options, SkipIf};
use crate::policies::Candidates;
use crate::span::{generated, generated_at};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Expr, ExprReference, Ident, LitStr, Token};

/// Whether a guard stays on the thread that made it.
#[derive(Clone, Copy, PartialEq)]
pub enum Lifespan {
    OneThread,
    /// The guard may change threads, because it is held across an `.await` or given to the user.
    AnyThread,
}

/// The inputs from which the code of one range is generated.
pub struct Range<'a> {
    pub options: &'a Options,
    pub candidates: &'a Candidates,
    /// The span whose line is reported as the site's line.
    pub place: Span,
    /// The attributes of the marked code, whose doc comment goes in the catalog.
    pub attrs: &'a [Attribute],
}

impl Range<'_> {
    /// A guard for the range and its metrics.
    pub fn guard(&self, lifespan: Lifespan) -> Guard {
        let start = match (lifespan, self.options.mode) {
            _ if self.options.skip => Start::Never,
            (Lifespan::AnyThread, _) | (_, Some(Mode::StartEnd)) => {
                Start::Gated(self.gate(quote!(StartEnd)))
            }
            _ => Start::Gated(self.gate(quote!(PushPop))),
        };
        self.with_timers(start, lifespan)
    }

    /// A guard for only the metrics, on one thread.
    pub fn timers_alone(&self) -> Guard {
        self.with_timers(Start::Never, Lifespan::OneThread)
    }

    /// Returns the guard for an async block that a function returns, after an optional expression.
    ///
    /// If any option may read the function's arguments, that expression evaluates the options, and
    /// the function has to bind it to `saved` before the block.
    pub fn guard_from_saved(&self, saved: &Ident) -> (Option<TokenStream>, Guard) {
        let probes = matches!(self.options.skip_if, Some(SkipIf::Policies(_)));
        if self.options.skip || !probes && self.lazy_options().is_none() {
            return (None, self.guard(Lifespan::AnyThread));
        }
        let guard = self.with_timers(Start::Value(quote!(#saved.start())), Lifespan::AnyThread);
        (Some(self.save(&quote!(StartEnd))), guard)
    }

    fn with_timers(&self, start: Start, lifespan: Lifespan) -> Guard {
        Guard { start, timers: self.timers(lifespan), private: self.options.private(generated()) }
    }

    /// An expression for the `StartGuard` of `nvtx_start!`. Its timers are a single timer or a flat
    /// tuple, so that the user can write out its type.
    pub fn start_guard(&self) -> TokenStream {
        let guard = self.guard(Lifespan::AnyThread);
        let timers = match &guard.timers[..] {
            [only] => only.clone(),
            timers => quote!((#(#timers),*)),
        };
        let private = &guard.private;
        let range = guard.range();
        quote!(#private::start_guard(#range, #timers))
    }

    /// An expression that marks an instant, or samples a counter.
    pub fn instant(&self) -> TokenStream {
        let form = if self.options.is_counter { quote!(Counter) } else { quote!(Mark) };
        self.gate(form).branch(|open| quote!(let _ = #open;), &quote!())
    }

    /// An expression for the hook that range-core's `around_polls` runs around each poll.
    pub fn poll_hook(&self) -> TokenStream {
        let private = self.options.private(generated());
        let saved = self.save(&quote!(PushPop));
        let range = match self.options {
            Options { skip: true, .. } => quote!(#private::NO_RANGE),
            Options { may_record: true, .. } => quote!(#private::RecordedPolls(#saved)),
            _ => quote!(#private::Polls(#saved)),
        };
        let metrics = self.options.metrics.iter().flatten();
        nest(range, &Vec::from_iter(metrics.map(|metric| self.timing(metric))))
    }

    /// An expression that evaluates the options at once, and saves them for ranges that begin
    /// later.
    fn save(&self, form: &TokenStream) -> TokenStream {
        let site = self.site(form);
        let skips = self.candidates.skips(self.options);
        let has_when = self.options.when.is_some();
        match self.lazy_options() {
            Some(lazy) => quote!(#site.save_with(#skips, #has_when, #lazy)),
            None => quote!(#site.save(#skips)),
        }
    }

    fn gate(&self, form: TokenStream) -> Gate {
        let private = self.options.private(generated());
        let skips = self.options.skip_if.iter().map(|_| self.candidates.skips(self.options));
        Gate {
            condition: quote_spanned!(generated()=> #private::IS_LIVE #(&& !(#skips))*),
            may_skip: self.options.skip_if.is_some(),
            site: self.site(&form),
            open: match self.lazy_options() {
                Some(lazy) => quote!(open_with::<#private::#form>(#lazy)),
                None => quote!(open::<#private::#form>()),
            },
        }
    }

    fn site(&self, form: &TokenStream) -> TokenStream {
        let root = self.options.root(generated());
        let declaration = declaration(self.options);
        let line = line(self.place);
        // A range with `id =` gets no catalog entry of its own, because the id already has one.
        let is_listed = !matches!(self.options.id, Some(Id::Own(_)));
        let docs = is_listed.then(|| summary(self.attrs)).into_iter();
        quote!(#root::__site!(#form, #declaration, #line #(, #docs)*))
    }

    /// The closure that evaluates the lazy options, if there are any.
    fn lazy_options(&self) -> Option<TokenStream> {
        let Options { name, args, fields, payload, when, parent, generics, .. } = self.options;
        let private = self.options.private(generated());
        let opener = Ident::new("__nvtx_opener", generated());
        let select = match name {
            Some(Name::MaybeConstant(expr)) => {
                let name = borrowed(expr);
                Some(quote!(#opener.select_name(#private::NameProbe(#name).text())))
            }
            _ => {
                generics.then(|| quote!(#opener.select_type(::core::any::type_name_of_val(&|| ()))))
            }
        };
        let name = name.as_ref().and_then(formatted);
        let number = if self.options.is_counter { quote!(sample) } else { quote!(payload) };
        let payload = payload.as_ref().map(|payload| self.call(number, payload));
        let args = Vec::from_iter(args.iter().flatten().map(|(name, value)| {
            let name = name.to_string();
            // Only a sized value coerces to `dyn`, so a `str` needs a second reference.
            let value = borrowed(&borrowed(value));
            quote!(#private::Field::debug(#name, #value))
        }));
        let fields = fields.iter().flatten().map(|field| field_value(field, self.options));
        let fields = Vec::from_iter(fields);
        let has_values = name.is_some() || args.len() + fields.len() > 0 || payload.is_some();
        if !has_values && parent.is_none() && when.is_none() && select.is_none() {
            return None;
        }

        let name = optional(name);
        let payload = optional(payload);
        let parent = parent.iter().map(|parent| self.call(quote!(Parent::id), parent));
        let mut body = quote!(#opener #(.with_parent(#parent))*.begin(#name, &[#(#args),*], &[#(#fields),*], #payload););
        if let Some(when) = when {
            let wanted = Ident::new("__nvtx_when", generated());
            body = quote!(let #wanted: ::core::primitive::bool = #when; if #wanted { #body });
        }
        Some(match select {
            Some(select) => quote!(|mut #opener| if #select { #body }),
            None => quote!(|#opener| { #body }),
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

/// An expression for range-core's `Field`.
pub fn field_value(Field { name, format, value }: &Field, options: &Options) -> TokenStream {
    let span = generated_at(value.span());
    let private = options.private(span);
    let value = borrowed(value);
    match format {
        Format::Typed => quote_spanned!(span=> #private::field(#name, #value)),
        Format::Debug => quote_spanned!(span=> #private::Field::debug(#name, &#value)),
        Format::Display => quote_spanned!(span=> #private::Field::display(#name, &#value)),
    }
}

/// The `format_args!` of a name that may differ from call to call.
fn formatted(name: &Name) -> Option<TokenStream> {
    match name {
        Name::Literal(_) | Name::Constant(_) => None,
        Name::Template(literal) => {
            // Macros such as async-trait rename the token `self`, but can't see it in a string. So
            // `{self}` becomes a named argument, whose value is a `self` token.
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

pub fn borrowed(expr: &Expr) -> Expr {
    Expr::Reference(ExprReference {
        attrs: Vec::new(),
        and_token: Token![&](generated_at(expr.span())),
        mutability: None,
        expr: Box::new(expr.clone()),
    })
}
