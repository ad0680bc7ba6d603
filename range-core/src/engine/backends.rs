//! The installed backends, and the route from a site to one of them.

use super::callsite::{RouteKey, SiteState};
use super::route::{GENERATION, Listener, Route};
use super::settings;
use core::any::Any;
use core::panic::{RefUnwindSafe, UnwindSafe};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicUsize};
use core::{fmt, ptr};
use range_backend::support::atomic_ref::AtomicRef;
use range_backend::support::guards::ErrnoGuard;
use range_backend::support::map::{Map, address};
use range_backend::support::{arena, heap, os};
use range_backend::{Backend, Fields, Kind, Metadata, RawCalls, ReentrancyGuard, Token, Values};

/// A [`Backend`] whose type is forgotten.
pub trait AnyBackend: Any + Sync {
    fn route(&'static self, metadata: &'static Metadata, generation: usize) -> Option<Route>;
    fn is_listening(&self) -> bool;
    fn name_thread(&self, thread_id: u64, name: &str);
    fn switched(&self, is_enabled: bool);
    fn forked(&self);
}

impl<B: Backend> AnyBackend for B {
    fn route(&'static self, metadata: &'static Metadata, generation: usize) -> Option<Route> {
        let site = self.register(metadata)?;
        let registered = arena::leak(Registered { backend: self, site, kind: metadata.kind() });
        let route = Route::new(metadata, generation, registered)
            .with_follower(self.follower(&registered.site));
        Some(match self.raw_calls(&registered.site) {
            Some(calls) => route.with_calls(calls),
            None if registered.kind == Kind::PushPop && self.guards_itself(&registered.site) => {
                route.with_unguarded_calls(registered.unguarded_calls())
            }
            None => route,
        })
    }

    fn is_listening(&self) -> bool {
        Backend::is_listening(self)
    }

    fn name_thread(&self, thread_id: u64, name: &str) {
        Backend::name_thread(self, thread_id, name);
    }

    fn switched(&self, is_enabled: bool) {
        Backend::switched(self, is_enabled);
    }

    fn forked(&self) {
        Backend::forked(self);
    }
}

/// One backend, with its data for one site.
struct Registered<B: Backend> {
    backend: &'static B,
    site: B::Site,
    kind: Kind,
}

impl<B: Backend> Registered<B> {
    fn unguarded_calls(&'static self) -> RawCalls {
        // SAFETY: the context is this `&'static Self`, and the backend's methods are safe on any thread.
        unsafe {
            RawCalls::new([ptr::from_ref(self).cast(), ptr::null()], Self::raw_begin, Self::raw_end)
        }
    }

    unsafe extern "system-unwind" fn raw_begin(context: *const (), _: *const ()) -> Token {
        // SAFETY: as in `unguarded_calls`.
        let Self { backend, site, .. } = unsafe { &*context.cast() };
        Backend::begin(*backend, site, const { &Values::new() })
    }

    unsafe extern "system-unwind" fn raw_end(context: *const (), token: Token) {
        // SAFETY: as in `unguarded_calls`.
        let Self { backend, site, .. } = unsafe { &*context.cast() };
        Backend::end(*backend, site, token);
    }
}

impl<B: Backend> Listener for Registered<B> {
    fn refused(&self) {
        self.backend.refused(&self.site);
    }

    fn listening(&self, all: &'static Route) -> Option<&'static Route> {
        self.backend.is_listening_to(&self.site).then_some(all)
    }

    #[inline]
    fn begin(&self, values: &Values<'_>) -> Token {
        match self.kind {
            Kind::Mark => self.backend.mark(&self.site, values),
            Kind::Counter => self.backend.sample(&self.site, values),
            _ => return self.backend.begin(&self.site, values),
        }
        Token::default()
    }

    fn record(&self, token: Token, fields: Fields<'_>) {
        self.backend.record(&self.site, token, fields);
    }

    #[inline]
    fn end(&self, token: Token) {
        self.backend.end(&self.site, token);
    }
}

/// A backend that has been installed at some time.
pub struct Slot {
    pub backend: &'static dyn AnyBackend,
    /// How many handles keep it installed. It is written under the lock of the settings.
    installs: AtomicUsize,
}

/// They all have the hash zero, which keeps them in the order of their first installation.
static SLOTS: Map<Slot> = Map::new();

pub fn for_each_installed(mut visit: impl FnMut(&'static Slot)) {
    SLOTS.for_each(&mut |slot| {
        if slot.installs.load(Relaxed) > 0 {
            visit(slot);
        }
    });
}

/// Whether any installed backend passes `test`.
#[inline]
pub fn any_installed(test: impl Fn(&dyn AnyBackend) -> bool) -> bool {
    SLOTS.find(0, |slot| slot.installs.load(Relaxed) > 0 && test(slot.backend)).is_some()
}

impl Slot {
    /// The route from a site to this backend, unless it never wants that site.
    pub fn route(&self, site: &'static SiteState) -> Option<&'static Route> {
        let generation = GENERATION.load(Relaxed);
        let key = RouteKey::Backend { slot: address(self), generation };
        site.route(key, &|| self.backend.route(site.metadata(), generation))
    }
}

/// Sends ranges to `backend` until the handle is dropped.
///
/// Any number of backends can be installed. One that is installed twice gets each range once, and
/// stays until both handles have gone. The engine keeps a little memory for each site that a
/// backend has seen, so install the same one again sooner than make a new one each time. The
/// [module](crate::backend) has an example.
pub fn install<B: Backend>(backend: &'static B) -> Installed {
    install_any(backend)
}

fn install_any(backend: &'static dyn AnyBackend) -> Installed {
    let _guards = (ReentrancyGuard::enter(), ErrnoGuard::save());
    // Values of no size can share an address, so the type is part of a backend's identity.
    let type_of = |backend: &dyn Any| backend.type_id();
    let is_own = |slot: &Slot| {
        ptr::addr_eq(slot.backend, backend) && type_of(slot.backend) == type_of(backend)
    };
    let slot = SLOTS.find_or_add(0, is_own, || Slot { backend, installs: AtomicUsize::new(0) });
    let thread_names = settings::with(|settings| {
        (slot.installs.fetch_add(1, Relaxed) == 0).then(|| {
            settings.gates.reset();
            let mut names = heap::Vec::new_in(heap::System);
            names.extend(
                settings
                    .thread_names
                    .iter()
                    .map(|(id, name)| (*id, heap::Box::<str>::from(&**name))),
            );
            names
        })
    });
    tell_of_forks();
    tell_watcher();
    for (thread_id, name) in thread_names.into_iter().flatten() {
        backend.name_thread(thread_id, &name);
    }
    Installed(slot)
}

static WATCHER: AtomicRef<fn()> = AtomicRef::empty();

/// Has `watcher` called after each installation and removal. It is for tracing-ranges.
pub fn watch_backends(watcher: &'static fn()) {
    WATCHER.set(Some(watcher));
}

fn tell_watcher() {
    WATCHER.get().inspect(|watcher| watcher());
}

/// This handler comes after that of the settings, so the child has let go of their lock by then.
fn tell_of_forks() {
    extern "C" fn nothing() {}
    extern "C" fn in_child() {
        let _guards = (ReentrancyGuard::enter(), ErrnoGuard::save());
        SLOTS.for_each(&mut |slot| slot.backend.forked());
    }

    static IS_ARRANGED: AtomicBool = AtomicBool::new(false);
    if !IS_ARRANGED.swap(true, Relaxed) {
        os::at_fork(nothing, nothing, in_child);
    }
}

/// Keeps a backend installed, until it is dropped.
#[must_use = "the backend is uninstalled when this is dropped"]
pub struct Installed(&'static Slot);

impl UnwindSafe for Installed {}
impl RefUnwindSafe for Installed {}

impl Drop for Installed {
    fn drop(&mut self) {
        settings::with(|settings| {
            if self.0.installs.fetch_sub(1, Relaxed) == 1 {
                settings.gates.reset();
            }
        });
        let _guards = (ReentrancyGuard::enter(), ErrnoGuard::save());
        tell_watcher();
    }
}

impl fmt::Debug for Installed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Installed").finish_non_exhaustive()
    }
}
