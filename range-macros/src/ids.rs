//! `nvtx_ids!`.
//!
//! ```text
//! /// Docs.                          /// Docs.
//! pub static READ = "read";          pub static READ: RangeId = new_id(module_path!(), look);
//! ```

use crate::errors::Errors;
use crate::options::check::Form;
use crate::options::{Key, Name, Options};
use crate::range::{docs, generated, is_blank, listing, look};
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Error, Ident, Result, Token, Visibility};

pub fn expand(input: TokenStream) -> TokenStream {
    let (mut ids, mut errors) = (TokenStream::new(), Errors::default());
    let all = |input: ParseStream| {
        while !input.is_empty() {
            ids.extend(id(input, &mut errors).map_err(|error| {
                Error::new(error.span(), "expected an id, as in `pub static READ = \"read\";`")
            })?);
        }
        Ok(())
    };
    let result = all.parse2(input);
    errors.keep(result);
    quote!(#errors #ids)
}

fn id(input: ParseStream, errors: &mut Errors) -> Result<TokenStream> {
    let attrs = Attribute::parse_outer(input)?;
    let visibility: Visibility = input.parse()?;
    let keyword: Token![static] = input.parse()?;
    let ident: Ident = input.parse()?;
    input.parse::<Token![=]>()?;
    let mut options = TokenStream::new();
    while !input.is_empty() && !input.peek(Token![;]) {
        input.parse::<TokenTree>()?.to_tokens(&mut options);
    }
    let semicolon: Token![;] = input.parse()?;

    let options = Options::parse(options, errors);
    options.check(Form::Id, errors);
    match (&options.name, options.given(Key::Name)) {
        (Some(Name::Constant(_)), _) | (None, Some(_)) => {}
        (_, span) => {
            let message = "an id needs a constant name, as in `static READ = \"read\";`";
            errors.add(span.unwrap_or(ident.span()), message);
        }
    }
    if docs(&attrs).all(is_blank) {
        let message =
            format!("`{ident}` has no doc comment; add one that says what the range means");
        errors.add(ident.span(), message);
    }

    let (root, look, listing) =
        (options.root(generated()), look(&options), listing(ident.span(), &attrs));
    Ok(quote! {
        #(#attrs)*
        #visibility #keyword #ident: #root::RangeId = {
            #root::__list!(#look, is_id: true, #listing);
            #root::__private::new_id(::core::module_path!(), #look)
        } #semicolon
    })
}
