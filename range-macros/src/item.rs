//! `#[nvtx_range]` on an item: finds out what the item is, and what it inherits.

use crate::body::split_last_block;
use crate::container::{self, Layer};
use crate::errors::Errors;
use crate::function::{Function, Surroundings};
use crate::grouping;
use crate::marks::strip_marks;
use crate::options::Options;
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::quote;
use syn::Attribute;
use syn::parse::{ParseStream, Parser};

/// Where the attribute that is expanding was written.
pub enum Written {
    Here(TokenStream),
    /// On a container, which passed it on as a [`Layer`].
    Outside(TokenStream),
}

/// On an error the item is emitted beside it, so that editors and later errors still see it.
pub fn expand(written: Written, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let tokens = grouping::open_last_fragment(item.clone());
    let (head, body) = split_last_block(&tokens);
    let attributes = |input: ParseStream| Ok((Attribute::parse_outer(input)?, input.parse()?));
    let Ok((mut attrs, head)) = attributes.parse2(head.iter().cloned().collect()) else {
        return item;
    };
    let head: TokenStream = grouping::prepare(head);

    let mut layers = Layer::take_all(&mut attrs);
    let own = match written {
        Written::Here(options) => Some(options),
        Written::Outside(layer) => {
            layers.splice(..0, Layer::parse(layer));
            None
        }
    };

    let unmarked = quote!(#(#attrs)* #head #body);
    let expanded = match keyword(&head) {
        Some(Keyword::Fn) => {
            let (options, outer) = merge(own, layers, &mut errors);
            let function = Function::parse(attrs, head, body, &mut errors);
            let expanded =
                function.and_then(|function| function.expand(options, &outer, &mut errors));
            expanded.filter(|_| errors.is_empty()).unwrap_or_else(|| strip_marks(unmarked))
        }
        Some(Keyword::Container) => container::expand(own, layers, unmarked, &mut errors),
        None => {
            let span = head.into_iter().next().map_or_else(Span::call_site, |token| token.span());
            let message = "`#[nvtx_range]` goes on a function, `impl`, `trait` or inline `mod`, \
                           or on code inside a marked function; elsewhere, use `nvtx_block!`";
            errors.add(span, message);
            unmarked
        }
    };
    quote!(#errors #expanded)
}

/// A function's options, and the generics of the marked `impl` or `trait` that it is in.
fn merge(
    own: Option<TokenStream>,
    layers: Vec<Layer>,
    errors: &mut Errors,
) -> (Options, Surroundings) {
    let mut options = own.map(|own| Options::parse(own, errors));
    let mut around = Surroundings::default();
    for layer in layers {
        // Its errors were reported where it was written.
        let outer = Options::parse(layer.options, &mut Errors::default());
        match &mut options {
            Some(options) => options.inherit_from_container(&outer),
            None => options = Some(outer.passed_on()),
        }
        around.generics.params.extend(layer.generics.params);
        around.has_self |= layer.has_self;
        around.declared.extend(layer.declared);
    }
    (options.unwrap_or_default(), around)
}

enum Keyword {
    Fn,
    Container,
}

fn keyword(head: &TokenStream) -> Option<Keyword> {
    for token in head.clone() {
        let TokenTree::Ident(word) = token else {
            // `pub(crate)` and an ABI can come first. Punctuation can't.
            if let TokenTree::Punct(_) = token { return None } else { continue }
        };
        match &*word.to_string() {
            "fn" => return Some(Keyword::Fn),
            "impl" | "trait" | "mod" => return Some(Keyword::Container),
            "pub" | "default" | "const" | "async" | "unsafe" | "safe" | "extern" | "auto" => {}
            _ => return None,
        }
    }
    None
}
