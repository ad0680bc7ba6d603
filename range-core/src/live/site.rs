//! Opening and closing ranges.
//!
//! Only the test of the gate and the test of the guard are inlined into marked code. The rest is
//! behind `#[cold]` calls.

use super::backend::{self, ANY, ONE_OTHER, Range};
use super::gate::{Gate, UNSEEN};
use super::kind::{Kind, Pushed};
use super::label::{Label, Labels};
use super::message::Message;
use super::nvtx::Shortcut;
use super::{AtomicU8, Busy, board};
use crate::details::{Details, Emit};
use crate::look::Look;
use std::sync::OnceLock;

/// The static behind one range in the source.
pub struct Site {
    pub(super) gate: Gate,
    pub(super) shortcut: Shortcut,
    pub(super) labels: Labels,
    /// The type name of an item in the marked function.
    item: fn() -> &'static str,
    look: Look,
}

/// Closes its range, if it opened one, when dropped.
pub struct Guard<K: Kind> {
    pub(super) site: &'static Site,
    pub(super) open: Option<K>,
}

impl<K: Kind> Drop for Guard<K> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(open) = self.open {
            open.close(self.site);
        }
    }
}

impl Site {
    pub const fn new(module: &'static str, item: fn() -> &'static str, look: Look) -> Self {
        // Each `const` block is evaluated once, and not for every site that is compiled.
        let gate = Gate {
            state: const { AtomicU8::new(UNSEEN) },
            module,
            next: const { OnceLock::new() },
        };
        Self {
            gate,
            shortcut: const { Shortcut::new() },
            labels: const { Labels::new() },
            item,
            look,
        }
    }

    /// The site of an id, which has a name and no function.
    pub const fn named(module: &'static str, look: Look) -> Self {
        Self::new(module, || "", look)
    }

    #[inline(always)]
    pub(super) fn is_idle(&self) -> bool {
        self.gate.state() == 0
    }

    #[inline(always)]
    pub fn open<K: Kind>(&'static self, skip: bool) -> Guard<K> {
        // Filled in place: built from an `if`, a start/end guard is copied on the idle path too.
        let mut guard = Guard { site: self, open: None };
        if !skip && !self.is_idle() {
            guard.open = self.open_plain();
        }
        guard
    }

    #[inline(always)]
    pub fn open_with<K: Kind>(&'static self, skip: bool, lazy: impl FnMut(Emit<'_>)) -> Guard<K> {
        #[cold]
        #[inline(never)]
        fn erase<K: Kind>(site: &'static Site, mut lazy: impl FnMut(Emit<'_>)) -> Option<K> {
            site.open_lazy(&mut lazy)
        }
        let mut guard = Guard { site: self, open: None };
        if !skip && !self.is_idle() {
            guard.open = erase(self, lazy);
        }
        guard
    }

    /// Unlike a function's body, a step can be written twice, which spares it the guard when idle.
    #[inline(always)]
    pub fn around<R>(&'static self, step: impl FnOnce() -> R) -> R {
        if self.is_idle() {
            return step();
        }
        let _range = Guard::<Pushed> { site: self, open: self.open_plain() };
        step()
    }

    #[cold]
    #[inline(never)]
    fn open_plain<K: Kind>(&'static self) -> Option<K> {
        K::shortcut(self).or_else(|| match self.gate.state() {
            ONE_OTHER => self.open_in::<K, ONE_OTHER>(),
            _ => self.open_in::<K, ANY>(),
        })
    }

    #[inline(never)]
    fn open_in<K: Kind, const AMONG: u8>(&'static self) -> Option<K> {
        let (_busy, backends) = self.listeners::<AMONG>()?;
        Some(K::open(
            backends & AMONG,
            &Range { label: self.label(None), payload: None, message: None },
        ))
    }

    #[inline(never)]
    fn open_lazy<K: Kind>(&'static self, lazy: &mut dyn FnMut(Emit<'_>)) -> Option<K> {
        let (_busy, backends) = self.listeners::<ANY>()?;
        // The options' temporaries are dropped after the range opens, and that may panic.
        let mut guard = Guard { site: self, open: None };
        lazy(&mut |details| {
            guard.open = Some(self.describe(details, |range| K::open(backends, range)));
        });
        guard.open.take()
    }

    /// The backends that want this range now, if any. The thread is busy from here on.
    #[inline(always)]
    pub(super) fn listeners<const AMONG: u8>(&'static self) -> Option<(Busy, u8)> {
        let busy = Busy::enter()?;
        let listeners = match self.gate.state() {
            UNSEEN => board::admit(&self.gate),
            listeners => listeners,
        };
        let backends = backend::wanting(listeners & AMONG);
        (backends != 0).then_some((busy, backends))
    }

    #[inline(always)]
    pub(super) fn label(&self, instance: Option<&'static str>) -> &'static Label {
        self.labels.get(instance, &self.look, self.item)
    }

    /// Formats what needs it, and hands the range to `then`.
    #[inline(always)]
    pub(super) fn describe<R>(
        &self,
        details: &Details<'_>,
        then: impl FnOnce(&Range<'_>) -> R,
    ) -> R {
        // Apart, so that a range with no text to format doesn't get the buffer's stack frame.
        #[inline(never)]
        fn with_text<R>(
            range: Range<'_>,
            details: &Details<'_>,
            then: impl FnOnce(&Range<'_>) -> R,
        ) -> R {
            let mut message = Message::new();
            message.format(range.label.name, details);
            then(&Range { message: Some(&message), ..range })
        }
        let label = self.label(details.instance);
        let range = Range { label, payload: details.payload, message: None };
        if details.name.is_none() && details.arg_names.is_empty() {
            then(&range)
        } else {
            with_text(range, details, then)
        }
    }
}
