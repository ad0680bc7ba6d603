//! Owned copies of the fields of a span or an event. `tracing` lends the values only during a
//! visit.

use range_core::backend::{self, ReentrancyGuard};
use smallvec::SmallVec;
use std::fmt::{self, Debug, Write};
use tracing_core::Event;
use tracing_core::field::{Field, Visit};

/// About how many bytes of a field's text are kept. range-core truncates text at 4,096 bytes, so
/// there is no use in keeping much more.
const MAX_TEXT: usize = 4200;

#[derive(Default)]
pub struct Values {
    all: SmallVec<[NamedValue; 2]>,
    /// The number of calls of [`update`](Self::update) so far. Each field has the version in which
    /// it was last set.
    pub version: u32,
}

struct NamedValue {
    name: &'static str,
    value: Value,
    version: u32,
}

enum Value {
    Scalar(backend::Value<'static>),
    Text(String),
}

impl Values {
    /// Collects the values that `record` passes to a visitor. If a value's `Debug` implementation
    /// runs marked code, that code opens no range.
    pub fn of(record: impl FnOnce(&mut dyn Visit)) -> Self {
        let (_guard, mut values) = (ReentrancyGuard::enter(), Self::default());
        record(&mut values);
        values
    }

    /// Merges `later` in as a new version. A later value replaces an earlier value of the same
    /// name.
    pub fn update(&mut self, later: Self) {
        self.version = self.version.saturating_add(1);
        for new in later.all {
            let new = NamedValue { version: self.version, ..new };
            match self.all.iter_mut().find(|old| old.name == new.name) {
                Some(old) => *old = new,
                None => self.all.push(new),
            }
        }
    }

    /// Removes a field, and gives its text.
    pub fn take(&mut self, name: &str) -> Option<String> {
        let index = self.all.iter().position(|field| field.name == name)?;
        Some(match self.all.remove(index).value {
            Value::Text(text) => text,
            Value::Scalar(scalar) => scalar.to_string(),
        })
    }

    /// Removes the fields in which the `log` bridge passes a record's metadata.
    pub fn remove_log_metadata(&mut self) {
        self.all.retain(|field| !field.name.starts_with("log."));
    }

    pub fn has(&self, name: &str) -> bool {
        self.all.iter().any(|field| field.name == name)
    }

    /// The fields that were set in `version` or later. Version 0 gives all the fields.
    pub fn since(&self, version: u32) -> SmallVec<[backend::Field<'_>; 4]> {
        let new = self.all.iter().filter(|field| field.version >= version);
        let fields = new.map(|NamedValue { name, value, .. }| match value {
            Value::Scalar(scalar) => backend::Field::new(name, *scalar),
            Value::Text(text) => backend::Field::new(name, backend::Value::Text(text)),
        });
        fields.collect()
    }

    fn add(&mut self, field: &Field, value: Value) {
        self.all.push(NamedValue { name: field.name(), value, version: 0 });
    }

    fn add_scalar(&mut self, field: &Field, scalar: backend::Value<'static>) {
        self.add(field, Value::Scalar(scalar));
    }
}

impl Visit for Values {
    fn record_u64(&mut self, field: &Field, n: u64) {
        self.add_scalar(field, backend::Value::Unsigned(n));
    }

    fn record_i64(&mut self, field: &Field, n: i64) {
        self.add_scalar(field, backend::Value::Signed(n));
    }

    fn record_u128(&mut self, field: &Field, n: u128) {
        self.add_scalar(
            field,
            n.try_into().map_or(backend::Value::Float(n as f64), backend::Value::Unsigned),
        );
    }

    fn record_i128(&mut self, field: &Field, n: i128) {
        self.add_scalar(
            field,
            n.try_into().map_or(backend::Value::Float(n as f64), backend::Value::Signed),
        );
    }

    fn record_f64(&mut self, field: &Field, n: f64) {
        self.add_scalar(field, backend::Value::Float(n));
    }

    fn record_bool(&mut self, field: &Field, is_true: bool) {
        self.add_scalar(field, backend::Value::Bool(is_true));
    }

    fn record_str(&mut self, field: &Field, text: &str) {
        self.record_debug(field, &format_args!("{text}"));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        let mut text = TruncatingWriter::default();
        _ = write!(text, "{value:?}");
        self.add(field, Value::Text(text.kept));
    }
}

/// A writer that keeps about the first [`MAX_TEXT`] bytes. Like range-core, it fails only after a
/// megabyte, because some formatters unwrap their writes.
#[derive(Default)]
struct TruncatingWriter {
    kept: String,
    length: usize,
}

impl Write for TruncatingWriter {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let room = MAX_TEXT.saturating_sub(self.length).min(text.len());
        let end = (room..text.len()).find(|&end| text.is_char_boundary(end)).unwrap_or(text.len());
        self.kept.push_str(&text[..end]);
        self.length = self.length.saturating_add(text.len());
        if self.length > 1 << 20 { Err(fmt::Error) } else { Ok(()) }
    }
}

/// The original target of an event that came from the `log` crate, or `None` for any other event.
/// No other field of the event is formatted.
pub fn log_target(event: &Event<'_>) -> Option<String> {
    struct Target(Option<String>);

    impl Visit for Target {
        fn record_str(&mut self, field: &Field, text: &str) {
            if field.name() == "log.target" {
                self.0 = Some(text.into());
            }
        }

        fn record_debug(&mut self, _: &Field, _: &dyn Debug) {}
    }

    let mut target = Target(None);
    if event.metadata().target() == "log" {
        let _guard = ReentrancyGuard::enter();
        event.record(&mut target);
    }
    target.0
}
