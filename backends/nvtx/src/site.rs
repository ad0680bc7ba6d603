//! What the backend keeps of a site, and the NVTX calls that it makes for it.
//!
//! NVTX's return values say nothing useful, so nothing here reads them, except for ids and handles.

use crate::abi::{Event, Handle};
use crate::blobs::with_blobs;
use crate::handles::Handles;
use crate::schemas::Schemas;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use range_backend::support::joined::Joined;
use range_backend::support::map::Map;
use range_backend::support::text::{leak, leak_c_str, with_c_str};
use range_backend::{Fields, Kind, Metadata, Payload, RawCalls, Values, hash};

/// The most names of one site's counters. A formatted name could fill the tool with them.
const MOST_COUNTERS: usize = 10_000;

/// The backend's data for one site.
pub struct Site {
    pub(crate) metadata: &'static Metadata,
    handles: &'static Handles,
    domain: Handle,
    /// The event of a call that has no values.
    event: Event<'static>,
    /// Whether the tool wanted the domain when the site was registered. If not, each call asks again.
    was_enabled: bool,
    schemas: Schemas,
    /// The counter's id for each name, and apart for integers and floats.
    counters: Map<(&'static str, bool, u64)>,
    counter_count: AtomicUsize,
}

impl Site {
    pub(crate) fn new(handles: &'static Handles, metadata: &'static Metadata) -> Self {
        let domain = handles.domain(metadata.domain());
        // Only a registered string starts a capture. The tool would keep every formatted one.
        let name = (!metadata.is_template()).then(|| handles.string(domain, metadata.name()));
        let category = metadata.category().map_or(0, |name| handles.category(domain, name));
        let event = Event::new(category, metadata.color());
        let event = match name.filter(|name| *name != Handle::NULL) {
            Some(name) => event.with_registered(name),
            None => event.with_text(leak_c_str(&metadata.name())),
        };
        let site = Self {
            metadata,
            handles,
            domain,
            event,
            was_enabled: false,
            schemas: Schemas::new(&handles.extensions, domain),
            counters: Map::new(),
            counter_count: AtomicUsize::new(0),
        };
        Self { was_enabled: site.is_enabled(), ..site }
    }

    pub(crate) fn is_enabled(&self) -> bool {
        let ask = self.handles.extensions.is_domain_enabled;
        self.was_enabled || ask.is_none_or(|is_enabled| is_enabled(self.domain) != 0)
    }

    pub(crate) fn is_push_pop(&self) -> bool {
        self.metadata.kind() == Kind::PushPop
    }

    pub(crate) fn raw_calls(&'static self) -> Option<RawCalls> {
        let calls = self.handles.tool.raw_calls(self.is_push_pop(), self.domain, self.event);
        calls.filter(|_| self.was_enabled)
    }

    /// Begins a range, and gives its id if it is start/end.
    pub(crate) fn begin(&self, values: &Values<'_>) -> u64 {
        let send = |event: &Event<'_>| {
            if !self.is_push_pop() {
                return self.handles.tool.start(self.domain, event);
            }
            self.handles.tool.push(self.domain, event);
            0
        };
        if values.has_fields() {
            self.with_event(values, values.fields(), values.payload(), &send)
        } else {
            send(&self.named(values).with_payload(values.payload()))
        }
    }

    fn named<'a>(&self, call: &'a Values<'_>) -> Event<'a> {
        call.c_name().map_or(self.event, |name| self.event.with_text(name))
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

    /// `None` if the tool doesn't take these fields. The range is then still open.
    pub(crate) fn pop_with(&self, fields: Fields<'_>) -> Option<()> {
        let pop = self.handles.extensions.pop_with?;
        with_blobs(&self.schemas, fields, None, |blobs| {
            // SAFETY: the pointer and the length are those of one slice.
            _ = unsafe { pop(self.domain, blobs.as_ptr(), blobs.len()) }
        })
    }

    /// Marks an instant that has the name and the args of `call`.
    pub(crate) fn mark(&self, call: &Values<'_>, fields: Fields<'_>, payload: Option<Payload>) {
        self.with_event(call, fields, payload, &|event| {
            self.handles.tool.mark(self.domain, event);
            0
        });
    }

    /// Hands `send` an event that has the name and the args of `call`.
    fn with_event(
        &self,
        call: &Values<'_>,
        fields: Fields<'_>,
        payload: Option<Payload>,
        send: &dyn Fn(&Event<'_>) -> u64,
    ) -> u64 {
        let joined = |fields| Joined { name: self.metadata.name(), call, fields, last: None };
        let send_with_values = |event: Event<'_>| {
            if fields.clone().next().is_none() {
                return send(&event.with_payload(payload));
            }
            let sent = with_blobs(&self.schemas, fields.clone(), payload, |blobs| {
                send(&event.with_blobs(blobs))
            });
            // A tool that has no extensions gets the fields as text.
            sent.unwrap_or_else(|| {
                with_c_str(&joined(Some(fields.clone())), |text| {
                    send(&event.with_text(text).with_payload(payload))
                })
            })
        };
        if call.args().next().is_some() {
            return with_c_str(&joined(None), |text| send_with_values(self.event.with_text(text)));
        }
        send_with_values(self.named(call))
    }

    /// Sends the sample of a counter. `None` if the tool doesn't take it.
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

    fn counter(&self, name: &str, is_float: bool) -> Option<u64> {
        let is_own = |known: &(&str, bool, u64)| known.0 == name && known.1 == is_float;
        if self.counter_count.load(Relaxed) >= MOST_COUNTERS {
            return self.counters.find(hash(name), is_own).map(|known| known.2);
        }
        let new = || {
            self.counter_count.fetch_add(1, Relaxed);
            let name = leak(&name);
            (name, is_float, self.handles.counter(self.domain, name, is_float))
        };
        Some(self.counters.find_or_add(hash(name), is_own, new).2)
    }
}
