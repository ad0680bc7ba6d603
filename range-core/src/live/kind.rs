//! The kinds of range: what each asks of the backends, and what it keeps until it closes.

use super::Busy;
use super::backend::{self, ANY, NVTX, ONE_OTHER, Range, SLOTS};
use super::site::Site;
use core::marker::PhantomData;

/// A kind of range, and what it must remember to close where it opened.
pub trait Kind: Copy {
    fn open(backends: u8, range: &Range<'_>) -> Self;
    fn close(self, site: &'static Site);

    /// Opens a range with no lazy options, if there is a quicker way than through the backends.
    #[inline(always)]
    fn shortcut(_: &Site) -> Option<Self> {
        None
    }
}

/// A push/pop range, which has to close on the thread that opened it.
///
/// The mask is no `NonZeroU8`, so that `Option<Pushed>` has a flag of its own. The optimizer can
/// then give a small function an idle path with no test of the guard, which saves 3 instructions.
#[derive(Clone, Copy)]
pub struct Pushed(u8, PhantomData<*const ()>);

/// A start/end range, with each backend's id for it.
#[derive(Clone, Copy)]
pub struct Started(u8, [u64; SLOTS]);

/// An instant.
#[derive(Clone, Copy)]
pub struct Marked;

impl Kind for Pushed {
    #[inline(always)]
    fn open(backends: u8, range: &Range<'_>) -> Self {
        backend::each(backends, |_, backend| backend.push(range));
        Self(backends, PhantomData)
    }

    #[inline(always)]
    fn close(self, site: &'static Site) {
        // Generic, so that it is compiled into the program, where thread-locals are cheaper.
        #[cold]
        #[inline(never)]
        fn pop(site: &'static Site, backends: impl Into<u8>) {
            let backends = backends.into();
            match backends {
                NVTX if site.shortcut.pop() => {}
                ONE_OTHER => pop_in::<ONE_OTHER>(site, backends),
                _ => pop_in::<ANY>(site, backends),
            }
        }

        #[inline(never)]
        fn pop_in<const AMONG: u8>(site: &'static Site, backends: u8) {
            let _busy = Busy::force();
            if let Some(label) = site.labels.first() {
                backend::each(backends & AMONG, |_, backend| backend.pop(label));
                if backends & AMONG & NVTX != 0 {
                    site.shortcut.learn(label);
                }
            }
        }

        pop(site, self.0);
    }

    #[inline(always)]
    fn shortcut(site: &Site) -> Option<Self> {
        (site.gate.state() == NVTX && site.shortcut.push()).then_some(Self(NVTX, PhantomData))
    }
}

impl Kind for Started {
    #[inline(always)]
    fn open(backends: u8, range: &Range<'_>) -> Self {
        let mut ids = [0; SLOTS];
        backend::each(backends, |slot, backend| ids[slot] = backend.start(range));
        Self(backends, ids)
    }

    #[cold]
    #[inline(never)]
    fn close(self, site: &'static Site) {
        let _busy = Busy::force();
        if let Some(label) = site.labels.first() {
            backend::each(self.0, |slot, backend| backend.end(label, self.1[slot]));
        }
    }
}

impl Kind for Marked {
    #[inline(always)]
    fn open(backends: u8, range: &Range<'_>) -> Self {
        backend::each(backends, |_, backend| backend.mark(range));
        Self
    }

    #[inline(always)]
    fn close(self, _: &'static Site) {}
}
