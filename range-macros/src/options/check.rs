//! Checks that options suit the form that they are on, and don't conflict with each other.

use super::{Key, Options, SkipIf};
use crate::errors::Errors;
use crate::signature::Signature;
use syn::Type;
use syn::spanned::Spanned;

/// The kind of code or macro that a list of options is on.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// A function, block, closure or other code that runs straight through.
    Code,
    /// An `async fn` or an async block.
    Future,
    /// An `impl`, `trait` or `mod`.
    Container,
    Scope,
    Start,
    Mark,
    Counter,
    Id,
}

/// Options that exclude each other. Each row has an option, the options that conflict with it, and
/// the reason.
const CONFLICTS: [(Key, &[Key], &str); 4] = {
    use Key::*;
    [
        (Id, &[Name, Domain, Category, Color, Generics], "the id decides it"),
        (Name, &[Generics], "`generics` only changes the default name"),
        (PerPoll, &[StartEnd], "`per_poll` makes push/pop ranges"),
        (
            Skip,
            &[Name, Args, Fields, Payload, When, Parent, Color, Generics, Id],
            "`skip` leaves no range",
        ),
    ]
};

/// The error message for the option `key` on `form`, without the option's name, or `None` if the
/// option is allowed there.
fn objection(form: Form, key: Key) -> Option<&'static str> {
    use Key::*;
    Some(match (form, key) {
        (Form::Id, Name | Domain | Category | Color | Crate) => return None,
        (Form::Id, _) => "is not part of an id; put it where the id is used",
        (Form::Counter, Name | Payload | Domain | When | SkipIf | Policy | Crate) => return None,
        (Form::Counter, _) => "is not for a counter, which takes `domain`, `when` and `skip_if`",
        (Form::Container, Name | Id) => {
            "would merge all these functions into one range; put it on one of them"
        }
        (Form::Mark, Metric | Exclude | StartEnd | PerPoll | Sync) => {
            "needs a duration, and a mark has none; use `nvtx_scope!`"
        }
        (Form::Mark, Parent) => "is for a range, and a mark is in no report; remove it",
        (Form::Start, StartEnd) => "is what `nvtx_start!` always does; remove it",
        (Form::Scope | Form::Start | Form::Mark, Skip) => {
            "leaves this macro nothing to do; remove the macro"
        }
        (Form::Code | Form::Scope | Form::Start, PerPoll) => {
            "needs an `async fn` or an async block; for another future, use `.in_nvtx_range(&ID)`"
        }
        _ => return None,
    })
}

impl Options {
    /// Checks the options that were written here, as opposed to inherited. Call this after
    /// inheriting, because `exclude` may rely on an inherited `metric`.
    pub fn check(&self, form: Form, errors: &mut Errors) {
        for &(key, span) in &self.given {
            let conflict = CONFLICTS
                .iter()
                .find(|(other, keys, _)| keys.contains(&key) && self.given(*other).is_some());
            let name = key.spelling();
            if let Some(objection) = objection(form, key) {
                errors.add(span, format!("`{name}` {objection}"));
            } else if let Some((other, _, why)) = conflict {
                let other = other.spelling();
                errors.add(span, format!("`{name}` cannot go with `{other}`: {why}; remove one"));
            } else if key == Key::Exclude && form != Form::Container && self.given_no_metric() {
                errors.add(span, "`exclude` subtracts from a metric; add `metric = ..`");
            }
        }
    }

    fn given_no_metric(&self) -> bool {
        self.metrics.is_none() && self.given(Key::Metric).is_none()
    }

    /// Reports a `policy =` that no `skip_if` uses. Call this only for code with no marked blocks
    /// inside, because those could inherit the option and use it.
    pub fn check_policy_is_used(&self, errors: &mut Errors) {
        let is_used = matches!(self.skip_if, Some(SkipIf::Policies(_)))
            || self.skip_if.is_none() && self.given(Key::SkipIf).is_some();
        if let Some(span) = self.given(Key::Policy).filter(|_| !is_used) {
            errors.add(span, "`policy` only says what `skip_if` compares; add `skip_if = Seq`");
        }
    }

    /// Reports `skip_if(device = Cpu)` where `device` is an argument instead of a type.
    pub fn check_types_are_no_variables(&self, signature: &Signature, errors: &mut Errors) {
        let Some(SkipIf::Types(conditions)) = &self.skip_if else { return };
        let word =
            |ty: &Type| if let Type::Path(ty) = ty { ty.path.get_ident().cloned() } else { None };
        for word in conditions.iter().filter_map(|(ty, _)| word(ty)) {
            if signature.variables().contains(&word) {
                let message = format!(
                    "`{word}` is a value, and `skip_if(..)` compares types, as in `skip_if(T = f32)`; \
                     for a condition at run time, use `when`"
                );
                errors.add(word.span(), message);
            }
        }
    }

    /// Reports a `skip_if = ..` that lacks `policy =`. A function-like macro needs both, because it
    /// can't see the function's signature.
    pub fn check_policy_is_named(&self, errors: &mut Errors) {
        if let (Some(SkipIf::Policies(_)), None) = (&self.skip_if, self.given(Key::Policy))
            && let Some(span) = self.given(Key::SkipIf)
        {
            errors.add(span, "this macro can't see the function's signature; add `policy = P`");
        }
    }

    /// Reports `exclude`, which works only on one thread. Call this for a range that may end on
    /// another thread.
    pub fn check_wall_time(&self, errors: &mut Errors) {
        if let (Some(exclude), Some(_)) = (&self.exclude, &self.metrics) {
            let message = "`exclude` follows one thread, and this range can leave it; \
                           remove it, or put `per_poll` on an `async fn` or async block";
            errors.add(self.given(Key::Exclude).unwrap_or(exclude.span()), message);
        }
    }
}
