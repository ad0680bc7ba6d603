//! `nvtx_ids!`.
//!
//! ```text
//! /// Docs.                          /// Docs.
//! pub static READ = "read";          pub static READ: RangeId = new_id(declaration, site);
//! ```

use crate::attrs::{docs, is_blank};
use crate::declaration::{declaration, line, summary};
use crate::errors::Errors;
use crate::options::check::Form;
use crate::options::{Key, Name, Options};
use crate::span::generated;
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Error, Ident, LitStr, Result, Token, Visibility};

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
    // The first option is the name, whatever its form.
    let is_named = input.peek(LitStr) || input.peek2(Token![=]) || input.peek(Token![;]);
    let mut options = if is_named { quote!() } else { quote_spanned!(input.span()=> name =) };
    while !input.is_empty() && !input.peek(Token![;]) {
        input.parse::<TokenTree>()?.to_tokens(&mut options);
    }
    let semicolon: Token![;] = input.parse()?;

    let mut options = Options::parse(options, errors);
    // A static has no variables or generic parameters in scope, so the name must be a constant.
    if let Some(Name::MaybeConstant(expr)) = options.name {
        options.name = Some(Name::Constant(expr));
    }
    options.check(Form::Id, errors);
    match (&options.name, options.given(Key::Name)) {
        (Some(Name::Literal(_) | Name::Constant(_)), _) | (None, Some(_)) => {}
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

    let root = options.root(generated());
    let declaration = declaration(&options);
    let line = line(ident.span());
    let docs = summary(&attrs);
    Ok(quote! {
        #(#attrs)*
        #visibility #keyword #ident: #root::RangeId = {
            #root::__list!(#declaration, is_id: true, #line, #docs);
            #root::__private::new_id(#declaration, #root::__site!(PushPop, #declaration, #line))
        } #semicolon
    })
}
