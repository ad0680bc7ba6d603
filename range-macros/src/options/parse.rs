//! Parses a list of options. After a malformed option it goes on to the next, so that one build
//! reports every mistake.

use super::{Id, KEYS, Key, Mode, Options, fields, name, skip_if, value};
use crate::errors::{Errors, nearest};
use crate::grouping;
use proc_macro2::{Span, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Ident, LitStr, Path, Result, Token};

impl Options {
    pub fn parse(tokens: TokenStream, errors: &mut Errors) -> Self {
        let mut options = Self::default();
        if tokens.is_empty() {
            return options;
        }
        let list = |input: ParseStream| {
            while !input.is_empty() {
                let ahead = input.fork();
                match errors.keep(options.parse_one(&ahead)) {
                    Some(()) => input.advance_to(&ahead),
                    None => skip_to_next_option(input)?,
                }
            }
            Ok(())
        };
        let result = list.parse2(grouping::prepare(tokens));
        errors.keep(result);
        options
    }

    fn parse_one(&mut self, input: ParseStream) -> Result<()> {
        let takes_list = input.peek2(syn::token::Paren);
        let (key, span) = key(input)?;
        if self.given(key).is_some() {
            let message = format!("`{}` is given twice; keep one", key.spelling());
            return Err(Error::new(span, message));
        }
        self.given.push((key, span));
        match key {
            Key::Name => self.name = Some(name::parse(input)?),
            Key::Args => self.args = Some(value::args(input)?),
            Key::Fields => self.fields = Some(fields::in_parentheses(input)?),
            Key::Payload => self.payload = Some(value::evaluated(input)?),
            Key::Parent => self.parent = Some(value::evaluated(input)?),
            Key::When => self.when = Some(value::evaluated(input)?),
            Key::Domain => self.domain = Some(value::text(input, key)?),
            Key::Category => self.category = Some(value::text(input, key)?),
            Key::Color => self.color = Some(value::color(input)?),
            Key::SkipIf if takes_list => self.skip_if = Some(skip_if::types(input)?),
            Key::SkipIf => self.skip_if = Some(skip_if::policies(input)?),
            Key::Policy => self.policy = Some(value::one_or_list(input, value::ty)?),
            Key::Generics => self.generics = true,
            Key::Sync => self.sync = true,
            Key::PerPoll => self.mode = Some(Mode::PerPoll),
            Key::StartEnd => self.mode = Some(Mode::StartEnd),
            Key::Id => self.id = Some(Id::Own(value::id(input)?)),
            Key::Metric => self.metrics = Some(value::one_or_list(input, value::evaluated)?),
            Key::Exclude => self.exclude = Some(value::exclude(input)?),
            Key::Skip => self.skip = true,
            Key::Crate => self.krate = Some(crate_path(input)?),
        }
        if !input.is_empty() && input.parse::<Token![,]>().is_err() {
            return Err(input.error("expected `,` between options"));
        }
        Ok(())
    }
}

/// Parses an option's key and its `=`, if it has one, and stops before the value.
fn key(input: ParseStream) -> Result<(Key, Span)> {
    if input.peek(LitStr) {
        return Ok((Key::Name, input.span()));
    }
    let ident = Ident::parse_any(input).map_err(|error| {
        Error::new(error.span(), "expected an option, such as `\"name\"` or `payload = n`")
    })?;
    let Some(&(key, ..)) = KEYS.iter().find(|known| ident == known.1) else {
        return Err(unknown(&ident, input));
    };
    let is_over = |input: ParseStream| input.is_empty() || input.peek(Token![,]);
    let is_well_formed = match key {
        Key::Generics | Key::Sync | Key::PerPoll | Key::StartEnd | Key::Skip => {
            !input.peek(Token![=]) && !input.peek(syn::token::Paren)
        }
        Key::Args | Key::Fields => input.peek(syn::token::Paren),
        Key::SkipIf if input.peek(syn::token::Paren) => true,
        _ => input.parse::<Token![=]>().is_ok() && !is_over(input),
    };
    if !is_well_formed {
        let message = match key.example() {
            flag if ident == flag => format!("`{ident}` takes no value; write it alone"),
            example => format!("write `{ident}` like this: `{example}`"),
        };
        return Err(Error::new(ident.span(), message));
    }
    Ok((key, ident.span()))
}

fn unknown(ident: &Ident, rest: ParseStream) -> Error {
    let word = ident.to_string().to_lowercase();
    let is_alone = rest.is_empty() || rest.peek(Token![,]);
    let is_known = KEYS.iter().any(|known| known.1 == word);
    let is_constant = is_alone && !is_known && *ident == word.to_uppercase();
    let spellings = || KEYS.iter().map(|known| known.1);
    let fix = match nearest(&word, spellings()) {
        _ if rest.peek(Token![!]) => format!("for a name, write `name = {ident}!(..)`"),
        _ if is_constant => format!("for a name, write `name = {ident}`"),
        (known, edits) if edits <= word.len().div_ceil(3) => format!("did you mean `{known}`?"),
        _ if rest.peek(Token![=]) || rest.peek(syn::token::Paren) => {
            format!("the options are `{}`", spellings().collect::<Vec<_>>().join("`, `"))
        }
        _ => format!("for a name, write `\"{ident}\"` or `name = {ident}`"),
    };
    Error::new(ident.span(), format!("unknown option `{ident}`; {fix}"))
}

pub fn crate_path(input: ParseStream) -> Result<Path> {
    let message = "`crate` takes a path without quotes, as in `crate = my_ranges`";
    Path::parse_mod_style(input).map_err(|error| Error::new(error.span(), message))
}

/// Skips the rest of a malformed option. A comma may belong to a value, as in `Pair<A, B>`, so this
/// stops only at a comma that is followed by something that looks like an option.
fn skip_to_next_option(input: ParseStream) -> Result<()> {
    while !input.is_empty() {
        let is_comma = input.peek(Token![,]);
        input.parse::<TokenTree>()?;
        if is_comma && (input.peek2(Token![=]) || key(&input.fork()).is_ok()) {
            break;
        }
    }
    Ok(())
}
