//! The NVTX backend.
//!
//! NVTX's return values don't tell a tool from none, so nothing here reads them, except to hand
//! ids and handles back.

mod handles;
mod shortcut;

pub use shortcut::Shortcut;

use super::backend::{Backend, Label, Range};
use super::board;
use crate::Payload;
use nvtx_sys::{
    ColorType, EventAttributes, MessageType, MessageValue, PayloadType, PayloadValue, ffi,
};
use std::sync::OnceLock;

pub const BACKEND: Option<&dyn Backend> = Some(&Nvtx);

/// A label as NVTX takes it. It is set under the board's lock, so no `fork` finds it half made.
pub type Cache = OnceLock<Prepared>;

pub struct Prepared {
    domain: ffi::nvtxDomainHandle_t,
    attributes: EventAttributes,
}

// SAFETY: its pointers are NVTX handles, which any thread may use, or text that never changes.
unsafe impl Send for Prepared {}
// SAFETY: as for `Send`.
unsafe impl Sync for Prepared {}

#[inline(always)]
fn prepared(label: &Label) -> &Prepared {
    #[cold]
    fn first_use(label: &Label) -> &Prepared {
        board::exclusive(|| label.nvtx.get_or_init(|| prepare(label)))
    }
    label.nvtx.get().unwrap_or_else(|| first_use(label))
}

fn prepare(label: &Label) -> Prepared {
    let domain = handles::domain(label.domain);
    // `nsys -c nvtx` starts a capture only on a registered string. A tool gives a null handle in a
    // domain that it excludes, or if it doesn't register strings at all.
    let (text, handle) = handles::string(label, domain);
    let (message_type, message) = if handle.is_null() {
        (MessageType::NVTX_MESSAGE_TYPE_ASCII, MessageValue { ascii: text })
    } else {
        (MessageType::NVTX_MESSAGE_TYPE_REGISTERED, MessageValue { registered: handle })
    };
    let attributes = EventAttributes {
        version: nvtx_sys::NVTX_VERSION as u16,
        size: nvtx_sys::NVTX_EVENT_ATTRIBUTES_SIZE as u16,
        category: handles::category(label, domain),
        colorType: ColorType::NVTX_COLOR_ARGB.into(),
        color: 0xFF00_0000 | label.color,
        payloadType: PayloadType::NVTX_PAYLOAD_UNKNOWN.into(),
        reserved0: 0,
        payload: PayloadValue { ullValue: 0 },
        messageType: message_type.into(),
        message,
    };
    Prepared { domain, attributes }
}

type Call<R> = unsafe extern "C" fn(ffi::nvtxDomainHandle_t, *const EventAttributes) -> R;

#[inline(always)]
fn send<R>(call: Call<R>, range: &Range<'_>) -> R {
    let Prepared { domain, attributes } = prepared(range.label);
    let detailed;
    let attributes = if range.is_plain() {
        attributes
    } else {
        detailed = with_details(*attributes, range);
        &detailed
    };
    // SAFETY: the domain is null or NVTX's own, and the attributes and their text outlive the call.
    unsafe { call(*domain, attributes) }
}

#[inline(always)]
fn with_details(mut attributes: EventAttributes, range: &Range<'_>) -> EventAttributes {
    if let Some(message) = range.message {
        // The `A` form carries UTF-8 unchanged.
        attributes.messageType = MessageType::NVTX_MESSAGE_TYPE_ASCII.into();
        attributes.message.ascii = message.text.with_nul().as_ptr().cast();
    }
    if let Some(payload) = range.payload {
        let (payload_type, value) = match payload {
            Payload::Unsigned(n) => {
                (PayloadType::NVTX_PAYLOAD_TYPE_UNSIGNED_INT64, PayloadValue { ullValue: n })
            }
            Payload::Signed(n) => {
                (PayloadType::NVTX_PAYLOAD_TYPE_INT64, PayloadValue { llValue: n })
            }
            Payload::Float(n) => {
                (PayloadType::NVTX_PAYLOAD_TYPE_DOUBLE, PayloadValue { dValue: n })
            }
        };
        (attributes.payloadType, attributes.payload) = (payload_type.into(), value);
    }
    attributes
}

struct Nvtx;

impl Backend for Nvtx {
    #[inline(always)]
    fn wants(&self) -> bool {
        true
    }

    #[inline(always)]
    fn push(&self, range: &Range<'_>) {
        send(ffi::nvtxDomainRangePushEx, range);
    }

    #[inline(always)]
    fn pop(&self, site: &'static Label) {
        // SAFETY: the domain is null or NVTX's own.
        unsafe { ffi::nvtxDomainRangePop(prepared(site).domain) };
    }

    #[inline(always)]
    fn start(&self, range: &Range<'_>) -> u64 {
        send(ffi::nvtxDomainRangeStartEx, range)
    }

    #[inline(always)]
    fn end(&self, site: &'static Label, id: u64) {
        // SAFETY: the domain is null or NVTX's own, and `start` got the id in it.
        unsafe { ffi::nvtxDomainRangeEnd(prepared(site).domain, id) };
    }

    #[inline(always)]
    fn mark(&self, range: &Range<'_>) {
        send(ffi::nvtxDomainMarkEx, range);
    }
}
