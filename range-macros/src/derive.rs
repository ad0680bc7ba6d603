//! `#[derive(Policy)]`.
//!
//! ```text
//! #[policy(extends = Seq)]      impl Policy for Pinned { type __Declared = Self; .. }
//! struct Pinned;                impl Declared for Pinned { const LINEAGE = /* its id, Seq's */; }
//!                               impl Nameable for Pinned { .. }
//! ```

use crate::errors::Errors;
use crate::options::Options;
use crate::options::parse::crate_path;
use crate::span::{generated, generated_at};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, Path, Result, Token, Type, parse_quote};

#[derive(Default)]
struct Settings {
    extends: Option<Type>,
    krate: Option<Path>,
}

impl Settings {
    fn read(&mut self, input: &DeriveInput) -> Result<()> {
        for attr in input.attrs.iter().filter(|attr| attr.path().is_ident("policy")) {
            attr.parse_nested_meta(|meta| {
                let is_repeated = if meta.path.is_ident("extends") {
                    if meta.input.peek2(syn::token::Bracket) {
                        return Err(meta.error("a policy extends one other; name the nearest"));
                    }
                    self.extends.replace(meta.value()?.parse()?).is_some()
                } else if meta.path.is_ident("crate") {
                    meta.input.parse::<Token![=]>()?;
                    self.krate.replace(crate_path(meta.input)?).is_some()
                } else {
                    return Err(
                        meta.error("unknown option; write `extends = Seq` or `crate = path`")
                    );
                };
                if is_repeated {
                    Err(meta.error("this option is given twice; keep one"))
                } else {
                    Ok(())
                }
            })?;
        }
        let is_itself = |parent: &mut Type| matches!(parent, Type::Path(ty) if ty.path.is_ident(&input.ident) || ty.path.is_ident("Self"));
        match self.extends.take_if(is_itself) {
            Some(parent) => {
                Err(Error::new_spanned(parent, "a policy cannot extend itself; remove this"))
            }
            None => Ok(()),
        }
    }
}

pub fn expand(input: TokenStream) -> TokenStream {
    let input: DeriveInput = match syn::parse2(input) {
        Ok(input) => input,
        Err(error) => return error.into_compile_error(),
    };
    let (mut settings, mut errors) = (Settings::default(), Errors::default());
    errors.keep(settings.read(&input));
    let mut options = Options::default();
    options.krate = settings.krate;
    let (root, private) = (options.root(generated()), options.private(generated()));

    let DeriveInput { ident, mut generics, .. } = input;
    let is_generic = generics.type_params().count() + generics.const_params().count() > 0;
    let parent = match &settings.extends {
        None => quote!(::core::option::Option::None),
        Some(parent) => {
            if is_generic {
                generics.make_where_clause().predicates.push(parse_quote!(#parent: #root::Policy));
            }
            let span = generated_at(parent.span());
            quote_spanned!(span=> ::core::option::Option::Some(#private::lineage_of::<#parent>()))
        }
    };
    // The position tells apart two policies of one name in different functions.
    let position = quote_spanned!(ident.span()=> __nvtx_line!(), ":", __nvtx_column!());
    let name = format!(" {} {ident} ", std::env::var("CARGO_PKG_VERSION").unwrap_or_default());
    let identity = quote!({
        use ::core::{column as __nvtx_column, line as __nvtx_line};
        #private::hash(::core::concat!(::core::module_path!(), #name, #position))
    });

    let (params, arguments, bounds) = generics.split_for_impl();
    let lineage = quote!(<Self as #private::Declared>::LINEAGE);
    let nameable = (!is_generic).then(|| {
        quote! {
            #[automatically_derived]
            #[diagnostic::do_not_recommend]
            impl #params #private::Nameable for #ident #arguments #bounds {
                const LINEAGE: &'static #private::Lineage = #lineage;
            }
        }
    });
    quote! {
        #errors
        #[automatically_derived]
        #[diagnostic::do_not_recommend]
        impl #params #root::Policy for #ident #arguments #bounds {
            type __Declared = Self;

            #[inline(always)]
            fn __lineage(&self) -> &'static #private::Lineage {
                #lineage
            }
        }

        #[automatically_derived]
        impl #params #private::Declared for #ident #arguments #bounds {
            const LINEAGE: &'static #private::Lineage = &#private::Lineage::new(#identity, #parent);
        }

        #nameable
    }
}
