//! Values that are recorded on a range after it has begun.
//!
//! Nsight takes them with the pop of a range whose push had no payload, so those wait here until
//! then. It takes none at the end of a start/end range. All others go on a mark with the range's name.

use super::blobs::{MOST_FIELDS, with_blobs};
use super::site::Site;
use super::{api, extensions};
use crate::backend_trait::Token;
use crate::field::Value;
use crate::form::Kind;
use crate::support::heap::{self, HeapStr};
use crate::values::{Details, Fields, Kept, Values};
use core::cell::RefCell;
use core::ptr::{self, NonNull};

/// What an open range keeps for the sake of such values.
pub struct Pending {
    /// That of a start/end range.
    id: u64,
    /// The name and the args, as [`Details::parts`] has them.
    parts: Option<HeapStr>,
    /// One field in each. It is `None` unless the pop can carry them, so only one thread borrows it.
    waiting: Option<RefCell<[Option<Kept>; MOST_FIELDS]>>,
}

/// The token of a push/pop range that needs no `Pending`.
const NOTHING_KEPT: Token = Token(0);

impl Pending {
    #[cold]
    pub fn begin(site: &Site, values: &Values<'_>) -> Token {
        let is_push_pop = site.metadata.kind() == Kind::PushPop;
        // SAFETY: the domain is null or the tool's own, and the event outlives the call.
        let id = site.with_event(values, |site: &Site, event| unsafe {
            if is_push_pop {
                api::push(site.domain.0, event) as u64
            } else {
                api::start(site.domain.0, event)
            }
        });
        let has_no_payload = values.payload.is_none() && values.fields().len() == 0;
        let can_wait = is_push_pop && has_no_payload && extensions::pop_with().is_some();
        let parts = values.details.map(|details| details.parts).filter(|parts| !parts.is_empty());
        if is_push_pop && !can_wait && parts.is_none() {
            return NOTHING_KEPT;
        }
        let pending =
            Self { id, parts: parts.map(HeapStr::new), waiting: can_wait.then(RefCell::default) };
        Token(heap::put(pending).as_ptr().expose_provenance() as u64)
    }

    fn block(Token(address): Token) -> NonNull<Self> {
        NonNull::new(ptr::with_exposed_provenance_mut(address as usize)).expect("`put` gave it")
    }

    /// # Safety
    ///
    /// The token is from [`begin`](Self::begin), and its range is open.
    pub unsafe fn record(site: &Site, token: Token, fields: Fields<'_>) {
        if token == NOTHING_KEPT {
            return mark(site, "", fields);
        }
        // SAFETY: as the caller promised.
        let pending = unsafe { Self::block(token).as_ref() };
        for field in fields.clone().singly() {
            if pending.wait(site, field).is_none() {
                return mark(site, pending.parts.as_deref().unwrap_or(""), fields);
            }
        }
    }

    /// Keeps one field for the pop, in place of any of its name. `None` if it can't.
    fn wait(&self, site: &Site, field: Fields<'_>) -> Option<()> {
        let mut waiting = self.waiting.as_ref()?.borrow_mut();
        let (name, _) = field.clone().next()?;
        let is_free =
            |slot: &&mut Option<Kept>| slot.as_ref().and_then(only).is_none_or(|old| old.0 == name);
        *waiting.iter_mut().find(is_free)? =
            Some(Kept::new(&Details { site: site.metadata, parts: "", fields: field }));
        Some(())
    }

    /// # Safety
    ///
    /// The token is from [`begin`](Self::begin), and is not used again.
    #[cold]
    pub unsafe fn end(site: &Site, token: Token) {
        if token == NOTHING_KEPT {
            // SAFETY: the domain is null or the tool's own.
            unsafe { api::pop(site.domain.0) };
            return;
        }
        // SAFETY: as the caller promised.
        let Self { id, parts, waiting } = unsafe { heap::take(Self::block(token)) };
        let waiting = waiting.map(RefCell::into_inner).unwrap_or_default();
        let waiting = &waiting[..waiting.iter().flatten().count()];
        if let (Some(pop_with), false) = (extensions::pop_with(), waiting.is_empty()) {
            // SAFETY: the domain is null or the tool's own, and the blobs outlive the call.
            let pop = |blobs, count| unsafe { pop_with(site.domain, blobs, count) };
            let fields = waiting.iter().filter_map(|kept| only(kept.as_ref()?));
            if with_blobs((site.domain, &site.schemas), fields, pop).is_some() {
                return;
            }
        }
        for kept in waiting.iter().flatten() {
            mark(site, parts.as_deref().unwrap_or(""), kept.details().fields.clone());
        }
        // SAFETY: the domain is null or the tool's own, and `start` got the id in it.
        unsafe {
            match site.metadata.kind() {
                Kind::PushPop => _ = api::pop(site.domain.0),
                _ => api::end(site.domain.0, id),
            }
        }
    }
}

fn only(kept: &Kept) -> Option<(&'static str, Value<'_>)> {
    kept.details().fields.clone().next()
}

/// Puts fields on a mark. With no `parts`, it has the site's name.
pub fn mark(site: &Site, parts: &str, fields: Fields<'_>) {
    site.mark(&Values {
        payload: None,
        details: Some(&Details { site: site.metadata, parts, fields }),
    });
}
