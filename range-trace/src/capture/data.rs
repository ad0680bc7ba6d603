//! What a capture gives a test.

use range_core::Payload;
use range_core::backend::Kind;
use range_report::Printable;
use range_report::event::Value;
use std::fmt::{self, Display};

/// What [`capture`](crate::capture()) or [`capture_all`](crate::capture_all) saw. It displays as an
/// indented tree for each thread.
///
/// ```
/// use range_core::{nvtx_block, nvtx_mark};
///
/// let seen = range_trace::capture(|| nvtx_block!("outer", { nvtx_mark!("inner", payload = 7) }));
/// assert_eq!(seen.to_string(), "outer\n  inner = 7\n");
/// assert_eq!(seen.ranges()[1].depth, 1);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Capture {
    pub(super) ranges: Vec<Captured>,
    pub(super) samples: Vec<Sample>,
}

/// One range or mark in a [`Capture`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Captured {
    /// The name, without the `args`.
    pub name: String,
    /// Push/pop, start/end or a mark.
    pub kind: Kind,
    /// How many of the capture's push/pop ranges were open around it, on its thread.
    pub depth: usize,
    /// The thread that opened it. The capturing one is 0, and the others are numbered as they appear.
    pub thread: usize,
    /// `None` is NVTX's global domain.
    pub domain: Option<&'static str>,
    /// The category, if it has one.
    pub category: Option<&'static str>,
    /// `0xRRGGBB`.
    pub color: u32,
    /// The payload, if it has one.
    pub payload: Option<Payload>,
    /// The names in `args(..)`, each with its `Debug` text.
    pub args: Vec<(&'static str, String)>,
    /// The values of `fields(..)`, and then those of `nvtx_record!`.
    pub fields: Vec<(&'static str, Value)>,
    /// Whether it closed before the capture ended, on a thread that the capture sees. A mark always has.
    pub is_closed: bool,
}

impl Captured {
    /// The value of the field with this name.
    #[must_use]
    pub fn field(&self, name: &str) -> Option<&Value> {
        self.fields.iter().find(|field| field.0 == name).map(|field| &field.1)
    }
}

/// One sample of a counter in a [`Capture`].
///
/// ```
/// let seen = range_trace::capture(|| range_core::nvtx_counter!("queue depth", 3_u8));
/// assert_eq!(seen.samples()[0].value, range_trace::Payload::Unsigned(3));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sample {
    /// The counter's name.
    pub name: String,
    /// `None` is NVTX's global domain.
    pub domain: Option<&'static str>,
    /// The number.
    pub value: Payload,
}

impl Capture {
    /// The names, in opening order.
    #[must_use]
    pub fn names(&self) -> Vec<&str> {
        self.ranges.iter().map(|range| range.name.as_str()).collect()
    }

    /// The ranges and marks, in opening order.
    #[must_use]
    pub fn ranges(&self) -> &[Captured] {
        &self.ranges
    }

    /// The samples of all counters, in order.
    #[must_use]
    pub fn samples(&self) -> &[Sample] {
        &self.samples
    }
}

impl Display for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut ranges = Vec::from_iter(&self.ranges);
        ranges.sort_by_key(|range| range.thread);
        let mut shown = 0;
        for Captured { name, depth, thread, args, fields, payload, .. } in ranges {
            if std::mem::replace(&mut shown, *thread) != *thread {
                writeln!(f, "[thread {thread}]")?;
            }
            write!(f, "{}{}", "  ".repeat(*depth), Printable(name))?;
            if !args.is_empty() {
                let args: Vec<_> =
                    args.iter().map(|(name, value)| format!("{name}={value}")).collect();
                write!(f, " ({})", Printable(&args.join(", ")))?;
            }
            if !fields.is_empty() {
                let fields =
                    Vec::from_iter(fields.iter().map(|(name, value)| format!("{name}={value}")));
                write!(f, " {{{}}}", Printable(&fields.join(", ")))?;
            }
            if let Some(payload) = payload {
                write!(f, " = {payload}")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
