//! `#[nvtx_range]` on an `impl`, `trait` or inline `mod`.
//!
//! ```text
//! #[nvtx_range(domain = "io")]       impl<P> Reader<P> {
//! impl<P> Reader<P> {                    #[nvtx_range("open")]
//!     #[nvtx_range("open")]              #[__nvtx_inherit({<P>} domain = "io")]
//!     fn open() {}                       fn open() {}
//! }                                  }
//! ```
//!
//! The members expand later, after any other attribute on the container, such as async-trait.
//! Whichever of our attributes runs first on a member takes the others, so it gets one range.

use crate::errors::Errors;
use crate::grouping::{self, Ungroup};
use crate::marks::strip_marks;
use crate::options::Options;
use crate::options::check::Form;
use crate::span::generated;
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::VisitMut;
use syn::{Attribute, Generics, ImplItem, Item, TraitItem, parse_quote};

/// What one container passes on.
pub struct Layer {
    pub generics: Generics,
    pub has_self: bool,
    pub declared: Vec<syn::Ident>,
    pub options: TokenStream,
}

impl Layer {
    pub fn parse(tokens: TokenStream) -> Option<Self> {
        let layer = |input: ParseStream| {
            let generics;
            syn::braced!(generics in input);
            let has_self = input.parse::<syn::LitBool>()?.value;
            let words;
            syn::bracketed!(words in input);
            let declared = words
                .parse_terminated(<syn::Ident as syn::ext::IdentExt>::parse_any, syn::Token![,])?
                .into_iter()
                .collect();
            Ok(Self { generics: generics.parse()?, has_self, declared, options: input.parse()? })
        };
        layer.parse2(tokens).ok()
    }

    /// Nearest first.
    pub fn take_all(attrs: &mut Vec<Attribute>) -> Vec<Self> {
        let is_layer = |attr: &mut Attribute| {
            attr.path().segments.last().is_some_and(|last| last.ident == "__nvtx_inherit")
        };
        let layer = |attr: Attribute| Self::parse(attr.meta.require_list().ok()?.tokens.clone());
        attrs.extract_if(.., is_layer).filter_map(layer).collect()
    }
}

pub fn expand(
    own: Option<TokenStream>,
    mut layers: Vec<Layer>,
    tokens: TokenStream,
    errors: &mut Errors,
) -> TokenStream {
    if let Some(options) = own {
        Options::parse(options.clone(), errors).check(Form::Container, errors);
        layers.insert(
            0,
            Layer { generics: Generics::default(), has_self: false, declared: Vec::new(), options },
        );
    }
    // A syntax error is rustc's to report.
    let Ok(mut item) = syn::parse2::<Item>(grouping::prepare(tokens.clone())) else {
        return strip_marks(tokens);
    };
    if let Item::Mod(module) = &item
        && module.content.is_none()
    {
        errors
            .add(module.ident.span(), "a macro can't see into another file; mark the items there");
    }
    if !errors.is_empty() {
        return strip_marks(tokens);
    }
    Ungroup.visit_item_mut(&mut item);

    let (declared, has_self) = (declared(&mut item), !matches!(item, Item::Mod(_)));
    let (mut generics, members) = members(&mut item);
    let parsed = layers.iter().map(|layer| Options::parse(layer.options.clone(), errors));
    let private = parsed
        .into_iter()
        .find(|options| options.krate.is_some())
        .unwrap_or_default()
        .private(generated());
    let attributes: Vec<Attribute> = layers
        .iter()
        .map(|Layer { options, declared: outer, .. }| {
            let generics = std::mem::take(&mut generics);
            parse_quote!(#[#private::__nvtx_inherit({#generics} #has_self [#(#declared,)* #(#outer,)*] #options)])
        })
        .collect();
    for attrs in members {
        attrs.extend(attributes.iter().cloned());
    }
    item.into_token_stream()
}

/// The names of all the generic parameters in a container, and `Self`.
fn declared(item: &mut Item) -> Vec<syn::Ident> {
    struct Params(Vec<syn::Ident>);

    impl VisitMut for Params {
        fn visit_generics_mut(&mut self, generics: &mut Generics) {
            self.0.extend(generics.type_params().map(|param| param.ident.clone()));
            self.0.extend(generics.const_params().map(|param| param.ident.clone()));
        }
    }

    let mut params = Params(vec![syn::Ident::new("Self", generated())]);
    params.visit_item_mut(item);
    params.0.sort();
    params.0.dedup();
    params.0
}

/// The container's generics, and the attributes of each member that can have a range.
fn members(item: &mut Item) -> (Generics, Vec<&mut Vec<Attribute>>) {
    match item {
        Item::Impl(item) => {
            let members = item.items.iter_mut().filter_map(|member| match member {
                ImplItem::Fn(f) if can_have_range(&f.attrs, &f.sig) => Some(&mut f.attrs),
                _ => None,
            });
            (item.generics.clone(), members.collect())
        }
        Item::Trait(item) => {
            let members = item.items.iter_mut().filter_map(|member| match member {
                TraitItem::Fn(f) if f.default.is_some() => Some(&mut f.attrs),
                _ => None,
            });
            (item.generics.clone(), members.collect())
        }
        Item::Mod(syn::ItemMod { content: Some((_, items)), .. }) => {
            let members = items.iter_mut().filter_map(|member| match member {
                Item::Fn(f) if can_have_range(&f.attrs, &f.sig) => Some(&mut f.attrs),
                Item::Impl(item) => Some(&mut item.attrs),
                Item::Trait(item) => Some(&mut item.attrs),
                Item::Mod(item) if item.content.is_some() => Some(&mut item.attrs),
                _ => None,
            });
            (Generics::default(), members.collect())
        }
        _ => Default::default(),
    }
}

fn can_have_range(attrs: &[Attribute], signature: &syn::Signature) -> bool {
    let is_naked =
        |attr: &Attribute| attr.parse_args::<syn::Ident>().is_ok_and(|word| word == "naked");
    signature.constness.is_none() && !attrs.iter().any(is_naked)
}
