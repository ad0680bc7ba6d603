//! The values that a backend gets for one call, and the token that the backend returns.

use crate::field::Fields;
use crate::value::{Payload, Value};
use core::ffi::CStr;
use core::fmt::{self, Debug};
use core::num::NonZeroU32;

/// The number by which a backend identifies a range or a future that it has begun, such as a tool's
/// id for the range.
///
/// ```
/// assert_eq!(range_backend::Token::default().0, 0);
/// ```
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
pub struct Token(pub u64);

impl Token {
    /// What [`begin_future`](crate::Backend::begin_future) returns for a future that the backend needn't
    /// tell from others, as when it only counts polls.
    ///
    /// range-core then allocates nothing for the future unless that has values, and may leave out its
    /// `end_future`. Any backend may find this token in [`Values::future`].
    pub const UNTRACKED: Self = Self(1 << 55);
}

/// The values of one call's lazy options, which are the options that are evaluated only if a
/// backend listens. The values are borrowed from the caller's stack.
///
/// Text is formatted once, however many backends listen. Each text has at most 4,096 bytes, and no
/// NUL.
///
/// range-core builds the `Values` of each call. To test a backend, build your own with the `with_`
/// methods:
///
/// ```
/// # use range_backend::{Field, Fields, Value, Values};
/// let fields = [Field::new("rows", Value::Unsigned(3))];
/// let values = Values::new().with_name(c"layer 2").with_fields(Fields::new(&fields).unwrap());
/// assert_eq!((values.name(), values.fields().len()), (Some("layer 2"), 1));
/// ```
#[derive(Clone, Default)]
pub struct Values<'a> {
    name: Option<&'a CStr>,
    args: Option<Fields<'a>>,
    fields: Option<Fields<'a>>,
    payload: Option<Payload>,
    parent: Option<Token>,
    /// The future, and the number of this poll of it.
    future: Option<(Token, NonZeroU32)>,
}

impl<'a> Values<'a> {
    /// The name, if it was formatted for this call.
    #[inline]
    #[must_use]
    pub fn name(&self) -> Option<&'a str> {
        self.name?.to_str().ok()
    }

    /// The [name](Self::name) as a C string.
    #[inline(always)]
    #[must_use]
    pub fn c_name(&self) -> Option<&'a CStr> {
        self.name
    }

    /// The names in `args(..)`, each with its `Debug` text.
    #[inline]
    pub fn args(&self) -> impl Iterator<Item = (&'static str, &'a str)> + use<'a> {
        self.args.clone().unwrap_or_default().filter_map(|(name, value)| match value {
            Value::Text(text) => Some((name, text)),
            _ => None,
        })
    }

    /// The number of `payload =`, or the sample of a counter.
    #[inline(always)]
    #[must_use]
    pub fn payload(&self) -> Option<Payload> {
        self.payload
    }

    /// The values of `fields(..)`.
    #[inline]
    pub fn fields(&self) -> Fields<'a> {
        self.fields.clone().unwrap_or_default()
    }

    /// The token of the start/end range or future that `parent =` named. It is `None` unless this
    /// backend began that range or future.
    #[inline]
    #[must_use]
    pub fn parent(&self) -> Option<Token> {
        self.parent
    }

    /// For a poll, the token that [`begin_future`](crate::Backend::begin_future) gave to its future.
    #[inline]
    #[must_use]
    pub fn future(&self) -> Option<Token> {
        self.future.map(|(future, _)| future)
    }

    /// For a poll, how many polls its future has had since the backend heard of it. The count may
    /// stop at 65,535.
    #[inline]
    #[must_use]
    pub fn earlier_polls(&self) -> u32 {
        self.future.map_or(0, |(_, number)| number.get() - 1)
    }

    /// Whether the call has any field or arg.
    #[inline(always)]
    #[must_use]
    pub fn has_fields(&self) -> bool {
        !matches!(self, Self { args: None, fields: None, .. })
    }

    /// Whether the call has no name, payload, field or arg of its own.
    #[inline]
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.name.is_none() && self.payload.is_none() && !self.has_fields()
    }
}

/// The builder.
impl<'a> Values<'a> {
    /// An empty set of values.
    #[inline]
    #[must_use]
    pub const fn new() -> Self {
        Self { name: None, args: None, fields: None, payload: None, parent: None, future: None }
    }

    /// Sets the name, which has to be UTF-8.
    #[inline]
    #[must_use]
    pub fn with_name(self, name: &'a CStr) -> Self {
        Self { name: Some(name), ..self }
    }

    /// Sets the args, whose values have to be text.
    #[inline]
    #[must_use]
    pub fn with_args(self, args: Fields<'a>) -> Self {
        Self { args: Some(args).filter(|args| args.len() > 0), ..self }
    }

    /// Sets the fields.
    #[inline]
    #[must_use]
    pub fn with_fields(self, fields: Fields<'a>) -> Self {
        Self { fields: Some(fields).filter(|fields| fields.len() > 0), ..self }
    }

    /// Sets the payload, or the sample of a counter.
    #[inline]
    #[must_use]
    pub fn with_payload(self, payload: Option<Payload>) -> Self {
        Self { payload, ..self }
    }

    /// Sets the token of the parent.
    #[inline]
    #[must_use]
    pub fn with_parent(self, parent: Option<Token>) -> Self {
        Self { parent, ..self }
    }

    /// Sets the token of the future that the call is a poll of.
    #[inline]
    #[must_use]
    pub fn with_future(self, future: Option<Token>) -> Self {
        Self { future: future.map(|future| (future, NonZeroU32::MIN)), ..self }
    }

    /// Sets [`earlier_polls`](Self::earlier_polls), if the call has a future.
    #[inline]
    #[must_use]
    pub fn with_earlier_polls(self, count: u32) -> Self {
        let number = NonZeroU32::MIN.saturating_add(count);
        Self { future: self.future.map(|(future, _)| (future, number)), ..self }
    }
}

impl Debug for Values<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut values = f.debug_map();
        values.entry(&"name", &self.name()).entry(&"payload", &self.payload);
        values.entries(self.args()).entries(self.fields()).finish()
    }
}
