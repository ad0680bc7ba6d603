//! Generates the constant expression for range-core's `Declaration` of a site.
//!
//! ```text
//! "load", domain = "io"       Declaration::DEFAULT.with_name("load").with_domain("io")
//! ```

use crate::attrs::{docs, is_blank};
use crate::options::{Id, Name, Options};
use crate::span::{generated, generated_at};
use crate::tokens::is_named;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Expr, ExprMacro, Ident, LitStr, Stmt};

pub fn declaration(options: &Options) -> TokenStream {
    let private = options.private(generated());
    let mut declaration = match &options.id {
        None => quote!(#private::Declaration::DEFAULT),
        Some(Id::Own(id)) => quote!(#private::declaration_of(&#id)),
        Some(Id::Enclosing(id)) => quote!(#private::declaration_of(&#id).inherited()),
    };
    declaration.extend(options.name.as_ref().map(|name| with_name(name, &private)));
    let has_default_name = options.name.is_none() && !matches!(options.id, Some(Id::Own(_)));
    if let Some(name) = options.function_name.as_ref().filter(|_| has_default_name) {
        let name = name.to_string();
        declaration.extend(quote!(.in_function(#name)));
    }
    if options.generics || matches!(options.name, Some(Name::MaybeConstant(_))) {
        declaration.extend(quote!(.with_instances()));
    }
    declaration.extend(options.sync.then(|| quote!(.with_sync())));
    declaration.extend(options.may_record.then(|| quote!(.with_records())));
    if let Some(fields) = &options.fields {
        let names = fields.iter().map(|field| &field.name);
        declaration.extend(quote!(.with_field_names(&[#(#names),*].as_slice())));
    }
    for (method, value) in [
        ("with_domain", &options.domain),
        ("with_category", &options.category),
        ("with_color", &options.color),
    ] {
        // The call gets the value's span, so that a failed assertion in it points at the value.
        declaration.extend(value.as_ref().map(|value| {
            let method = Ident::new(method, value.span());
            quote_spanned!(value.span()=> .#method(#value))
        }));
    }
    declaration
}

/// The call that gives a declaration this name.
fn with_name(name: &Name, private: &TokenStream) -> TokenStream {
    let out = Ident::new("__nvtx_name", generated());
    let with_template = |template: &dyn ToTokens, source: TokenStream| quote!(.with_template(#template, #private::NameSource::#source));
    let (expr, write) = match name {
        Name::Literal(text) => return quote!(.with_name(#text)),
        Name::Template(text) => return with_template(text, quote!(Metadata)),
        Name::Constant(expr) => (expr, Some(quote!(::core::write!(#out, "{}", #expr)))),
        Name::MaybeConstant(expr) => (expr, probe(expr, &out, private)),
        Name::Display(expr) => (expr, None),
    };
    let source = format!("{{{}}}", expr.to_token_stream());
    match (write, format_string(expr)) {
        (Some(write), _) => with_template(&source, quote!(Expression(|#out| #write))),
        (None, Some(text)) => with_template(&text, quote!(FormatArgs(&#source))),
        (None, None) => with_template(&source, quote!(Metadata)),
    }
}

/// The format string of a `format_args!` or `format!`. Returns `None` if the string has a NUL, or
/// has no letter and so would not tell the site from others.
fn format_string(expr: &Expr) -> Option<String> {
    let Expr::Macro(ExprMacro { mac: call, .. }) = expr else { return None };
    let first = call.tokens.clone().into_iter().next()?.into_token_stream();
    let text = syn::parse2::<LitStr>(first).ok()?.value();
    let formats = is_named(&call.path, "format_args") || is_named(&call.path, "format");
    (formats && text.contains(char::is_alphabetic) && !text.contains('\0')).then_some(text)
}

/// Code that writes the value of the path `expr` to `out` if that value is a `&str`. The code has
/// to compile inside a static, so this returns `None` for a path that may depend on a generic
/// parameter.
///
/// A static can't mention a variable or a generic parameter, and a macro can't tell those from a
/// constant. So a single identifier is looked up among the module's items with a glob import. If
/// the module has no such item, the identifier resolves to a dummy constant, which is not a `&str`:
///
/// ```text
/// const STEP: u8 = 0;
/// { use self::*; NameProbe(&STEP).write(out) }
/// ```
fn probe(expr: &Expr, out: &Ident, private: &TokenStream) -> Option<TokenStream> {
    if let Expr::Const(constant) = expr
        && let [Stmt::Expr(value, None)] = &constant.block.stmts[..]
    {
        return probe(value, out, private);
    }
    let Expr::Path(syn::ExprPath { qself: None, path, .. }) = expr else { return None };
    if let Some(word) = path.get_ident() {
        let mut word = word.clone();
        word.set_span(generated_at(word.span()));
        return Some(quote_spanned!(generated()=> {
            const #word: ::core::primitive::u8 = 0;
            let _ = #word;
            {
                use self::*;
                #private::NameProbe(&#word).write(#out)
            }
        }));
    }
    let is_module = |segment: &syn::PathSegment| {
        segment.arguments.is_none() && !segment.ident.to_string().starts_with(char::is_uppercase)
    };
    let is_item = path.segments.iter().rev().skip(1).all(is_module);
    is_item.then(|| quote!(#private::NameProbe(&#path).write(#out)))
}

/// An expression for the line number of `place`.
///
/// The call of `line!` needs the user's span. With that span, `::core::line` would resolve
/// differently in edition 2015, so the macro is imported with this crate's span first.
pub fn line(place: Span) -> TokenStream {
    let call = quote_spanned!(place=> __nvtx_line!());
    quote!({ use ::core::line as __nvtx_line; #call })
}

/// The first paragraph of the docs, for the catalog.
pub fn summary(attrs: &[Attribute]) -> TokenStream {
    let docs = docs(attrs).skip_while(|doc| is_blank(doc)).take_while(|doc| !is_blank(doc));
    quote!([#(#docs),*])
}
