//! The static behind one range in the source, and what the engine learns of it.

use super::gate::Gate;
use super::meter::Meter;
use super::route::{Route, UNRESOLVED};
use crate::filter::Subject;
use crate::function_name::FunctionName;
use crate::marked::declaration::{Declaration, NameSource};
use core::cell::Cell;
use core::fmt::{self, Display, Write};
use core::sync::atomic::AtomicUsize;
use range_backend::Metadata;
use range_backend::support::arena;
use range_backend::support::atomic_ref::AtomicRef;
use range_backend::support::map::{Map, hash_number};
use range_backend::support::once::{Once, PATIENCE};
use range_backend::support::text::leak;

#[repr(C)]
pub struct Callsite {
    pub(super) gate: Gate<Route>,
    state: AtomicRef<SiteState>,
    pub(crate) declaration: Declaration,
}

/// What a site has once it has run while a backend was installed.
pub struct SiteState {
    /// Its metadata, with the name resolved.
    pub subject: Subject,
    pub meter: Meter,
    /// Routes are never freed, so each is made once and found again.
    routes: Map<(RouteKey, Once<Option<Route>>)>,
    pub instances: Map<(InstanceKey<'static>, Callsite)>,
    pub instance_count: AtomicUsize,
}

/// Tells the routes of one site apart. The numbers are addresses, but for `generation`.
#[derive(Clone, Copy, PartialEq)]
pub enum RouteKey {
    Backend { slot: usize, generation: usize },
    Pair { outer: usize, inner: usize },
    Timed(usize),
    Synced(usize),
}

/// Tells the instances of one site apart.
#[derive(Clone, Copy, PartialEq)]
pub enum InstanceKey<'a> {
    /// The address and length of a type's name, which are quicker to compare than its text.
    Type(usize, usize),
    Name(&'a str),
    Formatted,
    ThrottleMark,
}

/// Every site that has been compared with the filter.
pub static SITES: Map<&SiteState> = Map::new();

impl Callsite {
    pub const fn new(declaration: Declaration) -> Self {
        Self { gate: const { Gate::new(&UNRESOLVED) }, state: AtomicRef::empty(), declaration }
    }

    /// A site that goes by the name of `generic` too, in a filter.
    pub(super) fn instance_of(generic: &SiteState, declaration: Declaration) -> Self {
        let generic_name = Some(generic.metadata().name());
        let state = SiteState::new(Subject {
            metadata: declaration.metadata,
            generic_name,
            has_instances: false,
        });
        Self { state: AtomicRef::new(arena::leak(state)), ..Self::new(declaration) }
    }

    #[inline]
    pub(super) fn state(&'static self) -> &'static SiteState {
        self.state.get_or_insert_with(|| {
            let metadata = with_resolved_name(&self.declaration);
            // A name that turns out to be a constant needs no instances.
            let has_instances = self.declaration.has_instances && metadata.is_template();
            SiteState::new(Subject { metadata, generic_name: None, has_instances })
        })
    }
}

impl SiteState {
    fn new(subject: Subject) -> Self {
        Self {
            subject,
            meter: Meter::default(),
            routes: Map::new(),
            instances: Map::new(),
            instance_count: AtomicUsize::new(0),
        }
    }

    pub fn metadata(&self) -> &Metadata {
        &self.subject.metadata
    }

    /// The route that has this key. `make` makes it the first time, while other threads wait.
    pub fn route(&self, key: RouteKey, make: &dyn Fn() -> Option<Route>) -> Option<&'static Route> {
        let hash = hash_number(match key {
            RouteKey::Backend { slot: first, generation: second }
            | RouteKey::Pair { outer: first, inner: second } => first ^ second.rotate_left(20),
            RouteKey::Timed(inner) | RouteKey::Synced(inner) => inner,
        });
        let (_, route) =
            self.routes.find_or_add(hash, |known| known.0 == key, || (key, Once::new()));
        route.get_or_race(PATIENCE, make).as_ref()
    }
}

fn with_resolved_name(declaration: &'static Declaration) -> Metadata {
    let written = &declaration.metadata;
    match declaration.name_source {
        NameSource::Metadata | NameSource::FormatArgs(_) => *written,
        NameSource::Function(item) => {
            let named = written.with_name(leak(&FunctionName::of(written, item())));
            if declaration.has_instances { named.with_formatted_names() } else { named }
        }
        NameSource::Expression(write) => {
            let value = ConstantName { write, is_text: Cell::new(false) };
            let name = leak(&value);
            if value.is_text.get() { written.with_name(name) } else { *written }
        }
    }
}

/// Displays as the value of a [`NameSource::Expression`], and notes whether it had one.
struct ConstantName {
    write: fn(&mut dyn Write) -> fmt::Result,
    is_text: Cell<bool>,
}

impl Display for ConstantName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.write)(f).inspect(|()| self.is_text.set(true))
    }
}

/// A `&'static Callsite` that a constant may lead to.
///
/// Rust 1.88 rejects a constant from which references lead to a static with atomics in it. It
/// doesn't follow a raw pointer.
pub struct CallsiteRef(*const Callsite);

// SAFETY: it is a shared reference to a `Callsite`, which is `Sync`.
unsafe impl Send for CallsiteRef {}
// SAFETY: as for `Send`.
unsafe impl Sync for CallsiteRef {}

impl CallsiteRef {
    pub const fn new(site: &'static Callsite) -> Self {
        Self(site)
    }

    #[inline(always)]
    pub fn get(&self) -> &'static Callsite {
        // SAFETY: `new` made the pointer from a `&'static Callsite`.
        unsafe { &*self.0 }
    }
}
