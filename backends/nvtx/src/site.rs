//! The backend's data for each site, and the NVTX calls that it makes for the site.
//!
//! NVTX's return values say nothing useful, so nothing here reads them, except for ids and handles.

use crate::abi::{Event, Handle};
use crate::blobs::{with_blobs, with_number_blobs};
use crate::extension_abi::Blob;
use crate::handles::Handles;
use crate::schemas::Schemas;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use range_backend::{Fields, Kind, Metadata, Payload, Token, Values, hash};
use range_sys::joined::Joined;
use range_sys::map::Map;
use range_sys::text::{leak, leak_c_str, with_c_str};

/// The maximum number of counters that one site registers. A site with a formatted name could
/// otherwise fill the tool's memory with counters.
const MAX_COUNTERS: usize = 10_000;

pub const NO_VALUES: &Values<'_> = &Values::new();

/// The backend's data for one site.
pub struct Site {
    pub(crate) metadata: &'static Metadata,
    handles: &'static Handles,
    pub(crate) domain: Handle,
    /// The event of a call that has no values.
    event: Event<'static>,
    /// Whether the domain was enabled when the tool was first asked. If not, each call asks again.
    was_enabled: bool,
    schemas: Schemas,
    /// The site's counters, as `(name, is_float, id)`. A counter has one type, so a name has
    /// separate counters for integers and for floats.
    counters: Map<(&'static str, bool, u64)>,
    counter_count: AtomicUsize,
}

impl Site {
    pub(crate) fn new(handles: &'static Handles, metadata: &'static Metadata) -> Self {
        let domain = handles.domain(metadata.domain());
        // Nsight can start a capture only at a range whose name is a registered string. Formatted
        // names are not registered, because the tool would keep every one of them.
        let name = (!metadata.is_template()).then(|| handles.string(domain, metadata.name()));
        let category = metadata.category().map_or(0, |name| handles.category(domain, name));
        let event = Event::new(category, metadata.color());
        let event = match name.filter(|name| *name != Handle::NULL) {
            Some(name) => event.with_registered(name),
            None => event.with_text(leak_c_str(&metadata.name())),
        };
        Self {
            metadata,
            handles,
            domain,
            event,
            was_enabled: handles.was_enabled(metadata.domain()),
            schemas: Schemas::new(&handles.extensions, domain, metadata.field_names()),
            counters: Map::new(),
            counter_count: AtomicUsize::new(0),
        }
    }

    pub(crate) fn is_enabled(&self) -> bool {
        self.was_enabled || self.handles.is_enabled(self.domain)
    }

    pub(crate) fn is_push_pop(&self) -> bool {
        self.metadata.kind() == Kind::PushPop
    }

    /// Begins a range. Returns the tool's id for a start/end range, and zero for a push/pop range.
    pub(crate) fn begin(&self, values: &Values<'_>) -> u64 {
        let send = |event: &Event<'_>| match self.is_push_pop() {
            true => (self.handles.tool.push(self.domain, event), Token(0)).1,
            false => Token(self.handles.tool.start(self.domain, event)),
        };
        self.with_event(values, send).0
    }

    pub(crate) fn end(&self, id: u64) {
        if self.is_push_pop() {
            self.handles.tool.pop(self.domain);
        } else {
            self.handles.tool.end(self.domain, id);
        }
    }

    pub(crate) fn can_pop_with_fields(&self) -> bool {
        self.is_push_pop() && self.handles.extensions.pop_with.is_some()
    }

    /// Pops the range, and attaches `fields` to the pop. Returns `None`, and leaves the range open,
    /// if the tool doesn't accept these fields.
    pub(crate) fn pop_with(&self, fields: Fields<'_>) -> Option<()> {
        let pop = self.handles.extensions.pop_with?;
        with_blobs(&self.schemas, fields, None, |blobs| {
            // SAFETY: the pointer and the length are those of one slice.
            _ = unsafe { pop(self.domain, blobs.as_ptr(), blobs.len()) }
        })
    }

    pub(crate) fn mark(&self, values: &Values<'_>) {
        self.with_event(values, |event| self.send_mark(event));
    }

    /// Sends `fields`, which were recorded after a range began, on a mark. The mark has the name
    /// and the args of `call`, with which the range began.
    pub(crate) fn mark_recorded(&self, call: &Values<'_>, fields: Fields<'_>) {
        let values = &call.clone().with_fields(fields).with_payload(None);
        self.with_any_fields(values, &|event| self.send_mark(event));
    }

    fn send_mark(&self, event: &Event<'_>) -> Token {
        self.handles.tool.mark(self.domain, event);
        Token(0)
    }

    /// Builds the event for a call that has these values, and passes the event to `send`.
    #[inline(always)]
    pub(crate) fn with_event(
        &self,
        values: &Values<'_>,
        send: impl Fn(&Event<'_>) -> Token,
    ) -> Token {
        if values.has_fields() {
            return self.with_fields(values, send);
        }
        if let Some(number) = values.payload() {
            return send(&self.named_event(values).with_payload(number));
        }
        match values.c_name() {
            Some(name) => send(&self.event.with_text(name)),
            None => send(&self.event),
        }
    }

    /// The site's event, with the call's formatted name if there is one.
    #[inline]
    fn named_event<'a>(&self, call: &Values<'a>) -> Event<'a> {
        call.c_name().map_or(self.event, |name| self.event.with_text(name))
    }

    /// The part of [`with_event`](Self::with_event) for a call that has args or fields. The fields
    /// have to be those that the site declares, if it declares any, because the fast path for
    /// numbers finds their schemas by position.
    #[inline(never)]
    fn with_fields(&self, values: &Values<'_>, send: impl Fn(&Event<'_>) -> Token) -> Token {
        if values.args().next().is_none() && values.payload().is_none() {
            let send = |blobs: &[Blob<'_>]| send(&self.named_event(values).with_blobs(blobs));
            if let Some(token) = with_number_blobs(&self.schemas, values.fields(), send) {
                return token;
            }
        }
        self.with_any_fields(values, &{ send })
    }

    /// Like [`with_fields`](Self::with_fields), but finds schemas by name, so any fields will do.
    /// Args become part of the event's text.
    #[inline(never)]
    fn with_any_fields(&self, values: &Values<'_>, send: &dyn Fn(&Event<'_>) -> Token) -> Token {
        let (fields, payload) = (values.fields(), values.payload());
        let send_blobs = |blobs: &[Blob<'_>]| match values.args().next() {
            None => send(&self.named_event(values).with_blobs(blobs)),
            Some(_) => self.with_text(values, None, &|event| send(&event.with_blobs(blobs))),
        };
        let sent =
            (fields.len() > 0).then(|| with_blobs(&self.schemas, fields, payload, send_blobs));
        // If the fields can't be sent as blobs, as when the tool has no extensions, they become
        // part of the text too.
        sent.flatten().unwrap_or_else(|| {
            let send = |event: &Event<'_>| send(&payload.map_or(*event, |n| event.with_payload(n)));
            self.with_text(values, Some(values.fields()), &send)
        })
    }

    /// Passes `send` an event whose text has the name and the args of `call`, and then `fields`.
    #[inline(never)]
    fn with_text(
        &self,
        call: &Values<'_>,
        fields: Option<Fields<'_>>,
        send: &dyn Fn(&Event<'_>) -> Token,
    ) -> Token {
        let text = Joined { name: self.metadata.name(), call, fields, last: None };
        with_c_str(format_args!("{text}"), |text| send(&self.event.with_text(text)))
    }

    /// Sends a sample of the counter `name`. Returns `None` if the tool doesn't accept it, or if
    /// the counter would be one too many for this site.
    pub(crate) fn sample(&self, name: &str, number: Payload) -> Option<()> {
        let sample_integer = self.handles.extensions.sample_i64?;
        let sample_float = self.handles.extensions.sample_f64?;
        let integer_or_float = match number {
            Payload::Unsigned(n) => i64::try_from(n).map_err(|_| n as f64),
            Payload::Signed(n) => Ok(n),
            Payload::Float(n) => Err(n),
        };
        let id = self.counter(name, integer_or_float.is_err()).filter(|&id| id != 0)?;
        match integer_or_float {
            Ok(integer) => sample_integer(self.domain, id, integer),
            Err(float) => sample_float(self.domain, id, float),
        }
        Some(())
    }

    /// The id of a counter, which is registered on first use. Returns `None` for a new counter once
    /// the site has [`MAX_COUNTERS`].
    fn counter(&self, name: &str, is_float: bool) -> Option<u64> {
        let is_match = |known: &(&str, bool, u64)| known.0 == name && known.1 == is_float;
        if self.counter_count.load(Relaxed) >= MAX_COUNTERS {
            return self.counters.find(hash(name), is_match).map(|known| known.2);
        }
        let new = || {
            self.counter_count.fetch_add(1, Relaxed);
            let name = leak(&name);
            (name, is_float, self.handles.counter(self.domain, name, is_float))
        };
        Some(self.counters.find_or_add(hash(name), is_match, new).2)
    }
}
