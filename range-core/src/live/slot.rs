//! Every backend that has ever been installed, in the order of their first installation.

use super::binding::{self, AnyBackend};
use super::route::Route;
use crate::metadata::Metadata;
use crate::support::atomic_ref::AtomicRef;
use crate::support::map::{Map, address, hash_pair};
use core::any::Any;
use core::ptr;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

pub struct Slot {
    pub backend: &'static dyn AnyBackend,
    /// How many handles keep it installed.
    installs: AtomicUsize,
    next: AtomicRef<Slot>,
}

static FIRST: AtomicRef<Slot> = AtomicRef::empty();

pub fn all() -> impl Iterator<Item = &'static Slot> {
    core::iter::successors(FIRST.get(), |slot| slot.next.get())
}

pub fn installed() -> impl Iterator<Item = &'static Slot> {
    all().filter(|slot| slot.installs.load(Relaxed) > 0)
}

impl Slot {
    /// Values of no size can share an address, so the type is part of a backend's identity.
    pub fn of<B: AnyBackend>(backend: &'static B) -> &'static Self {
        static SLOTS: Map<Slot> = Map::new();
        let is_own = |slot: &Self| {
            ptr::addr_eq(slot.backend, backend) && (slot.backend as &dyn Any).is::<B>()
        };
        let new = || Self { backend, installs: AtomicUsize::new(0), next: AtomicRef::empty() };
        SLOTS.find_or_add(hash_pair(address(backend), 0), is_own, new)
    }

    /// Returns `true` if it was not installed before. Call it under the registry's lock.
    pub fn add_install(&'static self) -> bool {
        if !all().any(|slot| ptr::eq(slot, self)) {
            all().last().map_or(&FIRST, |last| &last.next).set(Some(self));
        }
        self.installs.fetch_add(1, Relaxed) == 0
    }

    /// Returns `true` if it is no longer installed. Call it under the registry's lock.
    pub fn remove_install(&self) -> bool {
        self.installs.fetch_sub(1, Relaxed) == 1
    }

    /// The route from a site to this backend, unless it never wants that site.
    pub fn route(&self, metadata: &'static Metadata) -> Option<&'static Route> {
        binding::route(address(self), self.backend, metadata)
    }
}
