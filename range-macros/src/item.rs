//! `#[nvtx_range]` on an item, and on all the members of an `impl`, `trait` or inline `mod`.
//!
//! ```text
//! #[nvtx_range(domain = "io")]       impl Reader {
//! impl Reader {                          fn open() { /* the range "open", in "io" */ }
//!     #[nvtx_range("open")]              fn read() { /* its range, in "io" */ }
//!     fn open() {}                   }
//!     fn read() {}
//! }
//! ```
//!
//! The outermost mark expands the whole item at once, including the marks on its members, which it
//! removes. So it sees the code as written, and a later macro sees only functions that already have
//! their prologue.

use crate::attrs::{self, cfgs, has_macro, is_device_code, naked_if};
use crate::errors::Errors;
use crate::function::Function;
use crate::grouping::refill;
use crate::marks::{Mark, empty_uses, strip_marks, take_marks_or};
use crate::nearest::Nearest;
use crate::options::check::Form;
use crate::options::{Options, SkipIf};
use crate::outline::{Item, Keyword, items};
use crate::scope::Scope;
use crate::signature::{Generics, Signature};
use crate::tokens::{is_word, split_inner_attrs, stream};
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Attribute, parse_quote};

/// Expands `#[nvtx_range(options)]` on `item`. `alias` is the name that the attribute was invoked
/// by.
pub fn expand(options: TokenStream, item: TokenStream, alias: &str) -> TokenStream {
    let mut own = Some(options);
    let items = items(&Vec::from_iter(item)).into_iter();
    items.map(|item| expand_item(item, own.take(), &Scope::default(), alias)).collect()
}

/// Expands one item. `own` is the options of the attribute that rustc is expanding, if it is on
/// this item.
///
/// A macro can't evaluate the condition of a `cfg_attr`. So if a mark or `naked` is inside one,
/// this emits a copy of the item for each combination of conditions, under the matching `#[cfg]`.
fn expand_item(item: Item, own: Option<TokenStream>, scope: &Scope, alias: &str) -> TokenStream {
    let mut attrs = match attrs::parse(&item.attrs) {
        Ok(attrs) => attrs,
        Err(error) => {
            return [error.into_compile_error(), item.into_token_stream()].into_iter().collect();
        }
    };
    let marks = take_marks_or(alias, &mut attrs);
    let condition_of = |Mark { conditions, .. }: &Mark| {
        (!conditions.is_empty()).then(|| quote!(all(#(#conditions),*)))
    };
    let naked = naked_if(&attrs);
    let conditions =
        Vec::from_iter(naked.iter().cloned().chain(marks.iter().filter_map(condition_of)));

    let copies = (0..1 << conditions.len()).map(|case: usize| {
        let mut holds = (0..).map(|index| case >> index & 1 == 1);
        let cfgs = conditions.iter().zip(holds.clone()).map(|(condition, holds)| match holds {
            true => parse_quote!(#[cfg(#condition)]),
            false => parse_quote!(#[cfg(not(#condition))]),
        });
        let attrs = cfgs.chain(attrs.iter().cloned()).collect();
        let is_naked = naked.is_some() && holds.next() == Some(true);
        let marks =
            marks.iter().filter(|mark| mark.conditions.is_empty() || holds.next() == Some(true));
        Marked {
            item: &item,
            attrs,
            own: own.clone(),
            marks: marks.collect(),
            is_naked,
            scope,
            alias,
        }
        .expand()
    });
    copies.collect()
}

/// An item, with the marks that apply to it.
struct Marked<'a> {
    item: &'a Item,
    /// The item's attributes, without the marks.
    attrs: Vec<Attribute>,
    /// The options of the attribute that rustc is expanding, if it is on this item.
    own: Option<TokenStream>,
    marks: Vec<&'a Mark>,
    is_naked: bool,
    scope: &'a Scope,
    alias: &'a str,
}

impl Marked<'_> {
    /// Expands the item. On an error the item is still emitted, without ranges, so that editors and
    /// the code that uses the item still see it.
    fn expand(&self) -> TokenStream {
        let mut errors = Errors::default();
        let written = self.own.iter().chain(self.marks.iter().map(|mark| &mark.options));
        let options =
            Vec::from_iter(written.map(|options| Options::parse(options.clone(), &mut errors)));
        let expanded = match self.item.keyword() {
            // A container's mark applies only to members that run on the host, not on a GPU.
            _ if options.is_empty() && is_device_code(&self.attrs, &self.item.head) => None,
            (Keyword::Fn, at) => self.function(at, options, &mut errors),
            (Keyword::Other, _) if options.is_empty() => None,
            (Keyword::Other, _) => {
                let message = "`#[nvtx_range]` goes on a function, `impl`, `trait` or inline `mod`, \
                               or on code inside a marked function; elsewhere, use `nvtx_block!`";
                errors.add(
                    self.item.head.first().map_or_else(Span::call_site, TokenTree::span),
                    message,
                );
                None
            }
            _ => self.container(options, &mut errors),
        };
        let (attrs, cfgs) = (&self.attrs, cfgs(&self.attrs));
        let (head, braces) = (stream(&self.item.head), &self.item.braces);
        let item = match expanded {
            _ if !errors.is_empty() => Nearest::discard_records(strip_marks(quote!(#head #braces))),
            Some(expanded) => expanded,
            None => quote!(#head #braces),
        };
        let errors = errors.under(&cfgs);
        quote!(#errors #(#attrs)* #item)
    }

    /// Expands a function. Returns `None` if the function is to stay as it is.
    fn function(
        &self,
        keyword_at: usize,
        own: Vec<Options>,
        errors: &mut Errors,
    ) -> Option<TokenStream> {
        let keyword = self.item.head[keyword_at].span();
        let Some(signature) = Signature::read(self.item.head.clone(), keyword_at) else {
            errors.add(keyword, "a range needs a function with a name and a list of arguments");
            return None;
        };
        let obstacle = match (signature.qualifier("const"), &self.item.braces) {
            (Some(word), _) => Some((
                word.span(),
                "a `const fn` cannot have a range; remove `const`, or mark its callers",
            )),
            (_, None) => Some((
                signature.name.span(),
                "this function has no body to put a range in; mark its implementations",
            )),
            _ => self
                .is_naked
                .then_some((keyword, "a naked function cannot have a range; mark its callers")),
        };
        if let Some((span, message)) = obstacle {
            // This is an error only if the function has its own mark. A container's mark passes
            // over the members that can't have a range.
            if !own.is_empty() {
                errors.add(span, message);
            }
            return None;
        }

        let has_later_macro = self.scope.has_later_macro || has_macro(&self.attrs);
        let mut own = own.into_iter();
        let first = self.scope.options_for(own.next(), &signature.generics);
        // Each further mark gives a range of its own, and inherits nothing.
        let others = Vec::from_iter(
            own.map(|own| Scope::default().options_for(Some(own), &signature.generics)),
        );
        let mut function = Function {
            attrs: &self.attrs,
            signature,
            braces: self.item.braces.clone()?,
            outer: self.scope.generics.as_ref(),
            has_later_macro,
            preamble: empty_uses(self.marks.iter().copied()),
            marks: 0,
        };
        [first].into_iter().chain(others).for_each(|options| function.add_range(options, errors));
        Some(function.into_token_stream())
    }

    fn container(&self, own: Vec<Options>, errors: &mut Errors) -> Option<TokenStream> {
        own.iter().for_each(|options| options.check(Form::Container, errors));
        let Some(braces) = &self.item.braces else {
            if let (false, [.., name, _]) = (own.is_empty(), &self.item.head[..]) {
                errors
                    .add(name.span(), "a macro can't see into another file; mark the items there");
            }
            return None;
        };
        if !errors.is_empty() {
            return None;
        }
        let mut scope = self.scope.clone();
        if own.iter().any(|options| matches!(options.skip_if, Some(SkipIf::Types(_)))) {
            declare_generics(self.item, &mut scope.declared);
        }
        scope.layers.splice(..0, own);
        scope.generics = generics_of(self.item);
        scope.has_later_macro |= has_macro(&self.attrs);

        let (inner_attrs, members) = members(braces);
        let members =
            members.into_iter().map(|member| expand_item(member, None, &scope, self.alias));
        let (head, braces) =
            (stream(&self.item.head), refill(braces, quote!(#inner_attrs #(#members)*)));
        let (cfgs, uses) = (cfgs(&self.attrs), empty_uses(self.marks.iter().copied()));
        let uses = (!uses.is_empty()).then(|| quote!(#cfgs const _: () = { #uses };));
        Some(quote!(#head #braces #uses))
    }
}

/// The inner attributes of a container, and its members.
fn members(braces: &Group) -> (TokenStream, Vec<Item>) {
    let contents = Vec::from_iter(braces.stream());
    let (inner_attrs, rest) = split_inner_attrs(&contents);
    (stream(inner_attrs), items(rest))
}

/// The generics of a function, `impl` or `trait`.
fn generics_of(item: &Item) -> Option<Generics> {
    let (Keyword::Fn | Keyword::ImplOrTrait, at) = item.keyword() else { return None };
    let after_name = at + if is_word(&item.head[at], "impl") { 1 } else { 2 };
    Some(Generics::read(item.head.get(after_name..)?).0)
}

/// Adds to `names` the type and const parameters of `item` and of everything in it.
fn declare_generics(item: &Item, names: &mut Vec<Ident>) {
    names.extend(generics_of(item).iter().flat_map(Generics::names).cloned());
    if let (Keyword::ImplOrTrait | Keyword::Mod, Some(braces)) = (item.keyword().0, &item.braces) {
        members(braces).1.iter().for_each(|member| declare_generics(member, names));
    }
}
