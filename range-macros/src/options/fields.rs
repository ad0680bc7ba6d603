//! Reads the list of `fields(..)` or `nvtx_record!`.

use super::{Field, Format, value};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{Error, Expr, Ident, LitStr, Result, Token, parse_quote};

/// The limit on fields, which is as many as fit in the largest event that Nsight accepts.
const MAX_FIELDS: usize = 32;

pub fn in_parentheses(input: ParseStream) -> Result<Vec<Field>> {
    let contents;
    syn::parenthesized!(contents in input);
    checked(contents.parse_terminated(field, Token![,])?.into_iter().collect())
}

pub fn checked(fields: Vec<Field>) -> Result<Vec<Field>> {
    if let Some(extra) = fields.get(MAX_FIELDS) {
        let message =
            format!("at most {MAX_FIELDS} fields fit; group some, as in `size = ?(w, h)`");
        return Err(Error::new(extra.name.span(), message));
    }
    for (index, Field { name, .. }) in fields.iter().enumerate() {
        if fields[..index].iter().any(|earlier| earlier.name.value() == name.value()) {
            let message = format!("`{}` is given twice; rename one", name.value());
            return Err(Error::new(name.span(), message));
        }
    }
    Ok(fields)
}

/// Parses `name = value`, or a variable alone. The value may follow a `?` or a `%`.
pub fn field(input: ParseStream) -> Result<Field> {
    let (span, alone) = (input.span(), format(input)?);
    let unnamed = || Error::new(span, "give this a name, as in `rows = xs.len()`");
    let variable = Ident::parse_any(input).map_err(|_| unnamed())?;
    let name = LitStr::new(&variable.unraw().to_string(), variable.span());
    if input.is_empty() || input.peek(Token![,]) {
        return Ok(Field { name, format: alone, value: Expr::Verbatim(parse_quote!(#variable)) });
    }
    if input.peek(Token![==]) || input.parse::<Token![=]>().is_err() {
        return Err(unnamed());
    }
    if alone != Format::Typed {
        return Err(Error::new(span, "put this before the value, as in `path = ?path`"));
    }
    Ok(Field { name, format: format(input)?, value: value::evaluated(input)? })
}

fn format(input: ParseStream) -> Result<Format> {
    Ok(if input.parse::<Option<Token![?]>>()?.is_some() {
        Format::Debug
    } else if input.parse::<Option<Token![%]>>()?.is_some() {
        Format::Display
    } else {
        Format::Typed
    })
}
