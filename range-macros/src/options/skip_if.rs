//! Reads both forms of `skip_if`.

use super::SkipIf;
use super::value::{expr, one_or_list, ty};
use crate::grouping::Ungroup;
use proc_macro2::Span;
use quote::ToTokens;
use std::collections::HashSet;
use syn::parse::{Parse, ParseStream};
use syn::visit_mut::VisitMut;
use syn::{Error, GenericArgument, PathArguments, Result, Token, Type};

/// Parses what follows `skip_if =`: a policy, a list of policies, or a `const` block.
pub fn policies(input: ParseStream) -> Result<SkipIf> {
    fn policy(input: ParseStream) -> Result<Type> {
        let span = input.span();
        let ty = ty(input).ok().filter(|_| input.is_empty() || input.peek(Token![,]));
        let Some(Type::Path(ty)) = ty else {
            let message = "`skip_if =` takes a policy, a list of them, or `const { .. }`; \
                           for other types, write `skip_if(T = f32)`; \
                           for a condition at run time, use `when`";
            return Err(Error::new(span, message));
        };
        if let Some(PathArguments::AngleBracketed(list)) =
            ty.path.segments.last().map(|s| &s.arguments)
            && !list.args.iter().all(|arg| matches!(arg, GenericArgument::Lifetime(_)))
        {
            let message = "a policy's arguments are no part of its identity; \
                           name a policy without any, which this one can extend, \
                           or compare whole types, as in `skip_if(B = NdArray<f32>)`";
            return Err(Error::new_spanned(list, message));
        }
        Ok(Type::Path(ty))
    }

    if input.peek(Token![const]) {
        return expr(input).map(SkipIf::Const);
    }
    one_or_list(input, policy).map(SkipIf::Policies)
}

/// Parses the parenthesised list of `skip_if(B = NdArray, T = [f32, f64])`.
pub fn types(input: ParseStream) -> Result<SkipIf> {
    fn malformed(span: Span) -> Error {
        let message = "`skip_if(..)` compares types, as in `skip_if(T = f32)`; for a policy, write \
                       `skip_if = Seq`; for a condition at run time, use `when`";
        Error::new(span, message)
    }

    struct HasWildcard(bool);

    impl VisitMut for HasWildcard {
        fn visit_type_infer_mut(&mut self, _: &mut syn::TypeInfer) {
            self.0 = true;
        }
    }

    fn one_type(input: ParseStream) -> Result<Type> {
        let mut ty = Type::parse(input).map_err(|error| malformed(error.span()))?;
        Ungroup.visit_type_mut(&mut ty);
        let mut has_wildcard = HasWildcard(false);
        has_wildcard.visit_type_mut(&mut ty);
        if has_wildcard.0 {
            let message =
                "`_` is no wildcard here; list the types, as in `B = [Cpu<f32>, Cpu<f64>]`";
            return Err(Error::new_spanned(ty, message));
        }
        Ok(ty)
    }

    fn condition(input: ParseStream) -> Result<(Type, Vec<Type>)> {
        let span = input.span();
        let ty = one_type(input)?;
        if input.peek(Token![==]) || input.parse::<Token![=]>().is_err() {
            return Err(malformed(span));
        }
        // `[u8; 4]` is one type, and `[u8]` a list.
        let is_array = matches!(input.fork().parse(), Ok(Type::Array(_)));
        let list = if is_array { vec![one_type(input)?] } else { one_or_list(input, one_type)? };
        if input.is_empty() || input.peek(Token![,]) {
            Ok((ty, list))
        } else {
            Err(malformed(span))
        }
    }

    let list;
    let parens = syn::parenthesized!(list in input);
    if list.is_empty() {
        return Err(malformed(parens.span.join()));
    }
    let conditions = Vec::from_iter(list.parse_terminated(condition, Token![,])?);
    let mut seen = HashSet::new();
    match conditions.iter().find(|(ty, _)| !seen.insert(ty.to_token_stream().to_string())) {
        Some((repeated, _)) => {
            let message = "a range is skipped only if every condition holds; \
                           for either of two types, list them, as in `T = [f32, f64]`";
            Err(Error::new_spanned(repeated, message))
        }
        None => Ok(SkipIf::Types(conditions)),
    }
}
