//! Turns sites and their values into NVTX calls.
//!
//! NVTX's return values don't tell a tool from none, so nothing here reads them, except to hand
//! ids and handles back.

use super::abi::{self, Event, Handle};
use super::{api, handles};
use crate::form::Kind;
use crate::metadata::Metadata;
use crate::payload::Payload;
use crate::seam::{Backend, Direct, Token};
use crate::support::text::{STORAGE, Text};
use crate::value::{Formatted, Values};
use core::ffi::c_void;
use core::fmt::Write;
use core::ptr;

pub struct Nvtx;

pub static NVTX: Nvtx = Nvtx;

pub struct Site {
    /// The event of a call that has no values.
    event: Event,
    domain: Handle,
    is_push_pop: bool,
}

impl Backend for Nvtx {
    type Site = Site;

    fn register(&self, metadata: &'static Metadata) -> Option<Site> {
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
            reserved: 0,
            payload: 0,
            message_type,
            message,
        };
        let is_push_pop = metadata.kind() == Kind::PushPop;
        Some(Site { domain: handles::domain(domain), event, is_push_pop })
    }

    #[inline]
    fn begin(&self, site: &Site, values: &Values<'_>) -> Token {
        // SAFETY: the domain is null or the tool's own, and the event outlives the call.
        unsafe {
            if site.is_push_pop {
                site.with_event(values, |site, event| {
                    api::push(site.domain.0, event);
                    Token::default()
                })
            } else {
                site.with_event(values, |site, event| Token(api::start(site.domain.0, event)))
            }
        }
    }

    #[inline]
    fn end(&self, site: &Site, Token(id): Token) {
        // SAFETY: the domain is null or the tool's own, and `start` got the id in it.
        unsafe {
            if site.is_push_pop {
                api::pop(site.domain.0);
            } else {
                api::end(site.domain.0, id);
            }
        }
    }

    #[inline(never)]
    fn mark(&self, site: &Site, values: &Values<'_>) {
        // SAFETY: the domain is null or the tool's own, and the event outlives the call.
        site.with_event(values, |site, event| unsafe { api::mark(site.domain.0, event) });
    }

    fn forked(&self) {
        handles::forget_all();
    }

    fn direct(&self, site: &Site) -> Option<Direct> {
        // SAFETY: the domain is null or the tool's own, and the event's message lives for ever.
        Some(unsafe { Direct::new(api::push, api::pop, site.domain.0, site.event) })
    }
}

impl Site {
    /// Hands `send` a pointer to the event for one call.
    #[inline]
    fn with_event<R>(&self, values: &Values<'_>, send: impl Fn(&Self, *const c_void) -> R) -> R {
        if let Some(formatted) = values.formatted {
            return self.with_text(values, formatted, send);
        }
        let Some(payload) = values.payload else {
            return send(self, ptr::from_ref(&self.event).cast());
        };
        let mut event = self.event;
        set_payload(&mut event, payload);
        send(self, ptr::from_ref(&event).cast())
    }

    #[inline(never)]
    fn with_text<R>(
        &self,
        values: &Values<'_>,
        &Formatted { site, parts }: &Formatted<'_>,
        send: impl Fn(&Self, *const c_void) -> R,
    ) -> R {
        let send = |text: &str| {
            let mut event = self.event;
            (event.message_type, event.message) = (abi::MESSAGE_ASCII, text.as_ptr().cast());
            values.payload.inspect(|&payload| set_payload(&mut event, payload));
            send(self, ptr::from_ref(&event).cast())
        };
        // With no args, the only part is the name, which ends in a NUL already.
        if site.arg_names().is_empty() { send(parts) } else { with_joined(site, values, send) }
    }
}

/// Hands `then` the text `name (rows=3, path="a")`, with a NUL after it.
#[inline(never)]
fn with_joined<R>(site: &Metadata, values: &Values<'_>, then: impl FnOnce(&str) -> R) -> R {
    let mut storage = STORAGE;
    let mut text = Text::new(&mut storage);
    join(site, values, &mut text);
    then(text.as_str())
}

#[inline(never)]
fn join(site: &Metadata, values: &Values<'_>, text: &mut Text<'_>) {
    _ = text.write_str(values.name().unwrap_or(site.name()));
    for (index, (name, value)) in values.args().enumerate() {
        let pieces = [if index == 0 { " (" } else { ", " }, name, "=", value];
        _ = pieces.iter().try_for_each(|piece| text.write_str(piece));
    }
    _ = text.write_str(")");
    text.end_part();
}

#[inline]
fn set_payload(event: &mut Event, payload: Payload) {
    (event.payload_type, event.payload) = match payload {
        Payload::Unsigned(n) => (abi::PAYLOAD_U64, n),
        Payload::Signed(n) => (abi::PAYLOAD_I64, n.cast_unsigned()),
        Payload::Float(n) => (abi::PAYLOAD_F64, n.to_bits()),
    };
}
