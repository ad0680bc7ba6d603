//! The seam between ranges and the tools that listen. It is not yet a promised API.

pub use super::board::exclusive;
pub use super::busy::Busy;
pub use super::label::Label;
use super::message::Message;
use super::{board, nvtx};
use crate::Payload;
use core::any::Any;
use std::sync::OnceLock;

/// Something that ranges go to. Its methods run [`Busy`], and must not panic.
///
/// A backend that got a `push` or `start` gets its `pop` or `end`, even if it has stopped
/// listening since. Their label is that of the site, which has the range's domain.
pub trait Backend: Any + Sync {
    /// Whether it wants a range from this thread now. No option is evaluated before this.
    fn wants(&self) -> bool;
    fn push(&self, range: &Range<'_>);
    fn pop(&self, site: &'static Label);
    /// Gives the id that `end` will get, on any thread.
    fn start(&self, range: &Range<'_>) -> u64;
    fn end(&self, site: &'static Label, id: u64);
    fn mark(&self, range: &Range<'_>);
    /// Runs in the child of a `fork`, where only the forking thread lives on.
    fn forked(&self) {}
}

/// One call's range.
pub struct Range<'a> {
    pub label: &'static Label,
    pub payload: Option<Payload>,
    pub(super) message: Option<&'a Message>,
}

impl Range<'_> {
    /// The name, if it was formatted for this call.
    #[inline]
    pub fn formatted_name(&self) -> Option<&str> {
        self.message.filter(|_| self.label.is_formatted).map(Message::name)
    }

    /// The names in `args(..)`, each with its `Debug` text.
    #[inline]
    pub fn args(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.message.into_iter().flat_map(Message::args)
    }

    /// Whether the label says all there is to say.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.message.is_none() && self.payload.is_none()
    }
}

/// A backend's slot is its bit in a gate. NVTX has slot 0.
pub(super) const SLOTS: usize = 4;
pub(super) const NVTX: u8 = 1;

// Masks of backends that a function can be compiled for. With only a recorder listening, the copy
// for it has no loop over the backends.
pub(super) const ANY: u8 = u8::MAX;
pub(super) const ONE_OTHER: u8 = NVTX << 1;

static OTHERS: [OnceLock<&'static dyn Backend>; SLOTS - 1] = [const { OnceLock::new() }; SLOTS - 1];

/// Keeps a backend listening until it is dropped. One backend can have many.
#[derive(Debug)]
pub struct Listening {
    slot: usize,
}

/// Makes `backend`, the one value of its type, listen.
///
/// # Panics
///
/// If three other types of backend have listened in this process.
pub fn listen<B: Backend>(backend: &'static B) -> Listening {
    let is_own = |slot: &OnceLock<&'static dyn Backend>| {
        let occupant: &dyn Any = *slot.get_or_init(|| backend);
        occupant.is::<B>()
    };
    let slot = 1 + exclusive(|| OTHERS.iter().position(is_own)).expect("too many backends");
    board::count_listener(slot, 1);
    Listening { slot }
}

impl Drop for Listening {
    fn drop(&mut self) {
        board::count_listener(self.slot, -1);
    }
}

/// Visits the backends in `mask`, with their slots.
#[inline(always)]
pub(super) fn each(mask: u8, mut visit: impl FnMut(usize, &dyn Backend)) {
    if let Some(nvtx) = nvtx::BACKEND
        && mask & NVTX != 0
    {
        visit(0, nvtx);
    }
    for slot in 1..SLOTS {
        if mask < 1 << slot {
            return;
        }
        if mask & (1 << slot) != 0
            && let Some(&backend) = OTHERS[slot - 1].get()
        {
            visit(slot, backend);
        }
    }
}

/// Those of `listeners` that want a range from this thread now.
#[inline(always)]
pub(super) fn wanting(listeners: u8) -> u8 {
    let mut mask = 0;
    each(listeners, |slot, backend| mask |= u8::from(backend.wants()) << slot);
    mask
}
