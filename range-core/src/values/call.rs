//! What belongs to one call of a range.

use super::fields::Fields;
use crate::metadata::Metadata;
use crate::payload::Payload;

/// The values of the lazy options for one call.
///
/// Text is formatted once, however many backends listen. Each piece of it is at most 4,096 bytes,
/// and has no NUL.
#[derive(Clone, Copy, Debug)]
pub struct Values<'a> {
    pub(crate) payload: Option<Payload>,
    /// `None` with a constant name, no args and no fields.
    pub(crate) details: Option<&'a Details<'a>>,
}

/// What only some calls have. Behind one pointer, it costs the others nothing.
#[derive(Debug)]
pub(crate) struct Details<'a> {
    pub site: &'static Metadata,
    /// The name and then each arg, with a NUL after every one. A constant name is left blank, and
    /// with no args either, this is empty.
    pub parts: &'a str,
    pub fields: Fields<'a>,
}

impl<'a> Values<'a> {
    pub(crate) const NONE: Self = Self { payload: None, details: None };

    /// The name, if it was formatted for this call.
    #[inline]
    #[must_use]
    pub fn name(&self) -> Option<&'a str> {
        self.details.filter(|call| call.site.is_template())?.parts.split_terminator('\0').next()
    }

    /// The names in `args(..)`, each with its `Debug` text.
    #[inline]
    pub fn args(&self) -> impl Iterator<Item = (&'static str, &'a str)> + use<'a> {
        let (names, parts) =
            self.details.map_or((&[][..], ""), |call| (call.site.arg_names(), call.parts));
        names.iter().copied().zip(parts.split_terminator('\0').skip(1))
    }

    /// The number of `payload =`, or the sample of a counter.
    #[inline]
    #[must_use]
    pub fn payload(&self) -> Option<Payload> {
        self.payload
    }

    /// The values of `fields(..)`.
    #[inline]
    pub fn fields(&self) -> Fields<'a> {
        self.details.map_or(Fields::NONE, |call| call.fields.clone())
    }

    /// Whether the site's metadata says all there is to say.
    #[inline]
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.details.is_none() && self.payload.is_none()
    }
}
