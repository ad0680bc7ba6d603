//! What the backend keeps of a site, and the event that it makes of each call.

use super::abi::{self, Event, Handle};
use super::blobs::{BLOBS, MOST_FIELDS, with_blobs, write_familiar};
use super::counters::Counters;
use super::extension_abi::Blob;
use super::schemas::Schemas;
use super::{api, extensions, handles};
use crate::backends::joined::with_joined;
use crate::form::Kind;
use crate::metadata::Metadata;
use crate::payload::Payload;
use crate::values::{Details, Values};
use core::ffi::{c_char, c_void};
use core::{iter, ptr};

pub struct Site {
    /// The event of a call that has no values.
    pub event: Event,
    pub domain: Handle,
    /// Whether its ranges are a plain push and pop, or a plain start and end. If they are neither,
    /// their tokens lead to a [`Pending`](super::pending::Pending).
    pub pushes: bool,
    pub starts: bool,
    pub metadata: &'static Metadata,
    pub schemas: Schemas,
    pub counters: Counters,
    /// Whether the tool wanted the domain when the site was registered. If not, each call asks again.
    pub was_enabled: bool,
}

pub fn is_enabled(domain: Handle) -> bool {
    // SAFETY: the domain is null or the tool's own.
    extensions::is_domain_enabled().is_none_or(|is_enabled| unsafe { is_enabled(domain) } != 0)
}

impl Site {
    pub fn new(metadata: &'static Metadata) -> Self {
        let (domain, name) = (metadata.domain(), metadata.name());
        // Only a registered string starts a capture. The tool would keep every formatted one.
        let handle = (!metadata.is_template()).then(|| handles::string(domain, name).0);
        let (message_type, message) = match handle.filter(|handle| !handle.is_null()) {
            Some(handle) => (abi::MESSAGE_REGISTERED, handle.cast_const()),
            None => (abi::MESSAGE_ASCII, handles::c_string(name).cast()),
        };
        let event = Event {
            version: abi::VERSION,
            size: size_of::<Event>() as u16,
            category: metadata.category().map_or(0, |name| handles::category(domain, name)),
            color_type: abi::COLOR_ARGB,
            color: 0xFF00_0000 | metadata.color(),
            payload_type: abi::PAYLOAD_NONE,
            blob_count: 0,
            payload: 0,
            message_type,
            message,
        };
        let has_text = metadata.is_template() || !metadata.arg_names().is_empty();
        let is_push_pop = metadata.kind() == Kind::PushPop;
        let is_plain =
            !metadata.may_record || !(has_text || is_push_pop && extensions::pop_with().is_some());
        let (pushes, starts) = (is_plain && is_push_pop, is_plain && !is_push_pop);
        let (domain, schemas, counters) =
            (handles::domain(domain), Schemas::new(), Counters::new());
        Self {
            event,
            domain,
            pushes,
            starts,
            metadata,
            schemas,
            counters,
            was_enabled: is_enabled(domain),
        }
    }

    /// Hands `send` a pointer to the event for one call.
    #[inline]
    pub fn with_event<R>(&self, values: &Values<'_>, send: impl SendEvent<R>) -> R {
        if let Some(details) = values.details {
            return self.with_details(values, details, send);
        }
        match values.payload {
            None => send(self, ptr::from_ref(&self.event).cast()),
            payload => self.finish(self.event, payload, send),
        }
    }

    #[inline]
    fn with_details<R>(
        &self,
        values: &Values<'_>,
        details: &Details<'_>,
        send: impl SendEvent<R>,
    ) -> R {
        match details.fields.len() {
            0 => self.with_text(values, details, send),
            _ => self.with_familiar_fields(values, details, send),
        }
    }

    #[inline(never)]
    fn with_familiar_fields<R>(
        &self,
        values: &Values<'_>,
        details: &Details<'_>,
        send: impl SendEvent<R>,
    ) -> R {
        let fields = details.fields.list;
        let mut blobs = BLOBS;
        if details.parts.is_empty()
            && values.payload.is_none()
            && write_familiar(&self.schemas, fields, &mut blobs)
        {
            return self.finish_with_blobs(self.event, blobs.as_ptr().cast(), fields.len(), send);
        }
        self.with_any_fields(values, details, send)
    }

    #[inline(never)]
    fn with_text<R>(
        &self,
        values: &Values<'_>,
        details: &Details<'_>,
        send: impl SendEvent<R>,
    ) -> R {
        self.with_name(values, details, |name| self.finish(self.named(name), values.payload, send))
    }

    #[inline(never)]
    fn with_any_fields<R>(
        &self,
        values: &Values<'_>,
        details: &Details<'_>,
        send: impl SendEvent<R>,
    ) -> R {
        if details.parts.is_empty() {
            return self.with_fields(self.event, values, send);
        }
        self.with_name(values, details, |name| self.with_fields(self.named(name), values, send))
    }

    /// Hands `then` the name with the args after it.
    #[inline]
    fn with_name<R>(
        &self,
        values: &Values<'_>,
        details: &Details<'_>,
        then: impl FnOnce(*const c_char) -> R,
    ) -> R {
        // With no args, the only part is the name, which ends in a NUL already.
        if details.site.arg_names().is_empty() {
            return then(details.parts.as_ptr().cast());
        }
        with_joined(
            values.name().unwrap_or(self.metadata.name()),
            values.args(),
            iter::empty(),
            then,
        )
    }

    /// Blobs take the place of the event's number, so a payload goes as a field.
    fn with_fields<R>(&self, event: Event, values: &Values<'_>, send: impl SendEvent<R>) -> R {
        let send_blobs = |blobs, count| self.finish_with_blobs(event, blobs, count, send);
        let (schemas, fields) = ((self.domain, &self.schemas), values.fields());
        let sent = match values.payload {
            _ if fields.len() > MOST_FIELDS => None,
            None => with_blobs(schemas, fields, send_blobs),
            Some(number) => {
                with_blobs(schemas, fields.chain([("payload", number.into())]), send_blobs)
            }
        };
        sent.unwrap_or_else(|| self.with_fields_as_text(values, send))
    }

    #[cold]
    fn with_fields_as_text<R>(&self, values: &Values<'_>, send: impl SendEvent<R>) -> R {
        let name = values.name().unwrap_or(self.metadata.name());
        with_joined(name, values.args(), values.fields(), |text| {
            self.finish(self.named(text), values.payload, send)
        })
    }

    #[inline]
    fn named(&self, name: *const c_char) -> Event {
        Event { message_type: abi::MESSAGE_ASCII, message: name.cast(), ..self.event }
    }

    #[inline]
    fn finish<R>(&self, mut event: Event, payload: Option<Payload>, send: impl SendEvent<R>) -> R {
        if let Some(payload) = payload {
            (event.payload_type, event.payload) = match payload {
                Payload::Unsigned(n) => (abi::PAYLOAD_U64, n),
                Payload::Signed(n) => (abi::PAYLOAD_I64, n.cast_unsigned()),
                Payload::Float(n) => (abi::PAYLOAD_F64, n.to_bits()),
            };
        }
        send(self, ptr::from_ref(&event).cast())
    }

    #[inline]
    fn finish_with_blobs<R>(
        &self,
        mut event: Event,
        blobs: *const Blob,
        count: usize,
        send: impl SendEvent<R>,
    ) -> R {
        (event.payload_type, event.blob_count) = (abi::PAYLOAD_BLOBS, count as i32);
        event.payload = blobs.expose_provenance() as u64;
        send(self, ptr::from_ref(&event).cast())
    }

    /// Marks an instant that has the site's name, colour and category, and these values.
    #[inline(never)]
    pub fn mark(&self, values: &Values<'_>) {
        // SAFETY: the domain is null or the tool's own, and the event outlives the call.
        self.with_event(values, |site: &Self, event| unsafe { api::mark(site.domain.0, event) });
    }
}

/// The NVTX call that takes a site's event.
pub trait SendEvent<R>: Fn(&Site, *const c_void) -> R + Copy {}

impl<R, F: Fn(&Site, *const c_void) -> R + Copy> SendEvent<R> for F {}
