//! An owned form of [`Values`], for values that need formatting or have to outlive their call.
//!
//! ```
//! use range_backend::Field;
//! use range_sys::owned::OwnedValues;
//!
//! let kept = OwnedValues::with_formatted(&[], &[Field::debug("shape", &(2, 3))], |values| {
//!     OwnedValues::copy_of(&values)
//! });
//! kept.lend(|values| assert_eq!(format!("{:?}", values.fields()), r#"{"shape": Text("(2, 3)")}"#));
//! ```

use crate::heap::SmallVec;
use crate::text::{Part, Text};
use core::fmt::{self, Display};
use core::ops::Range;
use range_backend::{Field, Fields, Integer, Integers, Payload, Value, Values};

/// A list that is longer than [`Value::MAX_INTEGERS`] becomes text, which shows this many items.
const SHOWN_INTEGERS: usize = 100;

/// A name, args, fields and a payload, all truncated to the limits that backends are promised.
#[derive(Default)]
pub struct OwnedValues {
    name: Option<Part>,
    payload: Option<Payload>,
    args: SmallVec<(&'static str, Part), 4>,
    fields: SmallVec<(&'static str, Stored), 8>,
    /// The buffer for the name, the args, and the fields that are text.
    text: Text,
    /// The items of all the fields that are lists, in one buffer for each signedness.
    unsigned: SmallVec<u64, 8>,
    signed: SmallVec<i64, 8>,
}

/// A field's value: a number or a `bool` itself, or else the position of the text or list in a
/// buffer of the [`OwnedValues`].
enum Stored {
    Scalar(Value<'static>),
    Text(Part),
    Unsigned(Range<usize>),
    Signed(Range<usize>),
}

impl OwnedValues {
    /// Formats and truncates `args` and `fields`, and calls `then` with the result. If a formatter
    /// fails, its value keeps what was written until then.
    #[inline]
    pub fn with_formatted<R>(
        args: &[Field<'_>],
        fields: &[Field<'_>],
        then: impl FnOnce(Values<'_>) -> R,
    ) -> R {
        let mut owned = Self::default();
        args.iter().for_each(|arg| owned.add_arg(arg));
        fields.iter().for_each(|field| owned.add_field(field));
        owned.lend(then)
    }

    /// A copy of `values`, without their parent and future.
    #[must_use]
    pub fn copy_of(values: &Values<'_>) -> Self {
        let mut copy = Self { payload: values.payload(), ..Self::default() };
        copy.name = values.name().map(|name| copy.text.push(format_args!("{name}")));
        values.args().for_each(|(name, text)| copy.add_arg(&Field::display(name, &text)));
        values.fields().for_each(|(name, value)| copy.add_field(&Field::new(name, value)));
        copy
    }

    fn add_arg(&mut self, arg: &Field<'_>) {
        self.args.push((arg.name(), self.text.push(format_args!("{arg}"))));
    }

    fn add_field(&mut self, field: &Field<'_>) {
        let stored = match field.value() {
            Some(Value::Unsigned(n)) => Stored::Scalar(Value::Unsigned(n)),
            Some(Value::Signed(n)) => Stored::Scalar(Value::Signed(n)),
            Some(Value::Float(n)) => Stored::Scalar(Value::Float(n)),
            Some(Value::Bool(is_true)) => Stored::Scalar(Value::Bool(is_true)),
            Some(Value::Text(text)) => Stored::Text(self.text.push(format_args!("{text}"))),
            Some(Value::Integers(list)) => self.store_list(list),
            _ => Stored::Text(self.text.push(format_args!("{field}"))),
        };
        self.fields.push((field.name(), stored));
    }

    fn store_list(&mut self, list: Integers<'_>) -> Stored {
        if list.iter().len() > Value::MAX_INTEGERS {
            Stored::Text(self.text.push(format_args!("{}", Abridged(list))))
        } else if list.is_signed() {
            Stored::Signed(self.signed.extend(list.iter().map(|n| n as i64)))
        } else {
            Stored::Unsigned(self.unsigned.extend(list.iter().map(|n| n as u64)))
        }
    }

    /// Calls `then` with these values as borrowed [`Values`], which is the form that a backend
    /// takes.
    #[inline]
    pub fn lend<R>(&self, then: impl FnOnce(Values<'_>) -> R) -> R {
        let mut all = SmallVec::new();
        then(self.borrow_into(&mut all))
    }

    fn borrow_into<'a: 'b, 'b>(&'a self, all: &'b mut SmallVec<Field<'a>, 8>) -> Values<'b> {
        let text = |part: &Part| Value::Text(self.text.get(*part));
        let value = |stored: &Stored| match stored {
            Stored::Scalar(scalar) => *scalar,
            Stored::Text(part) => text(part),
            Stored::Unsigned(items) => {
                Value::Integers(u64::integers(&self.unsigned[items.clone()]))
            }
            Stored::Signed(items) => Value::Integers(i64::integers(&self.signed[items.clone()])),
        };
        let args = all.extend(self.args.iter().map(|(name, part)| Field::new(name, text(part))));
        let fields =
            all.extend(self.fields.iter().map(|(name, stored)| Field::new(name, value(stored))));
        let [args, fields] = [&all[args], &all[fields]]
            .map(|some| Fields::new(some).expect("they were cut as they were added"));
        let values = Values::new().with_args(args).with_fields(fields).with_payload(self.payload);
        match self.name {
            Some(name) => values.with_name(self.text.get_c(name)),
            None => values,
        }
    }
}

/// Displays as `[0, 1, … 900 more]`.
struct Abridged<'a>(Integers<'a>);

impl Display for Abridged<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[")?;
        self.0.iter().take(SHOWN_INTEGERS).try_for_each(|n| write!(f, "{n}, "))?;
        write!(f, "… {} more]", self.0.iter().len() - SHOWN_INTEGERS)
    }
}
