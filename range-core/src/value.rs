//! What belongs to one call of a range.

use crate::metadata::Metadata;
use crate::payload::Payload;

/// The values of the lazy options for one call.
///
/// Text is formatted once, however many backends listen. Each piece of it is at most 4,096 bytes,
/// and has no NUL.
#[derive(Clone, Copy, Debug)]
pub struct Values<'a> {
    pub(crate) payload: Option<Payload>,
    /// `None` with a constant name and no args.
    pub(crate) formatted: Option<&'a Formatted<'a>>,
}

/// The text of one call.
#[derive(Debug)]
pub(crate) struct Formatted<'a> {
    pub site: &'static Metadata,
    /// The name and then each arg, with a NUL after every one. A constant name is left blank.
    pub parts: &'a str,
}

impl<'a> Values<'a> {
    pub(crate) const NONE: Self = Self { payload: None, formatted: None };

    /// The name, if it was formatted for this call.
    #[inline]
    #[must_use]
    pub fn name(&self) -> Option<&'a str> {
        self.formatted.filter(|text| text.site.is_template())?.parts.split('\0').next()
    }

    /// The names in `args(..)`, each with its `Debug` text.
    #[inline]
    pub fn args(&self) -> impl Iterator<Item = (&'static str, &'a str)> + use<'a> {
        let (names, parts) =
            self.formatted.map_or((&[][..], ""), |text| (text.site.arg_names(), text.parts));
        names.iter().copied().zip(parts.split('\0').skip(1))
    }

    /// The number of `payload =`.
    #[inline]
    #[must_use]
    pub fn payload(&self) -> Option<Payload> {
        self.payload
    }

    /// How many bytes the name and the args take, at most.
    #[inline]
    #[must_use]
    pub fn text_len(&self) -> usize {
        self.formatted.map_or(0, |text| text.parts.len())
    }

    /// Whether the site's metadata says all there is to say.
    #[inline]
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.formatted.is_none() && self.payload.is_none()
    }
}
