//! The installed backends.

use super::direct;
use super::route::{BackendId, Route};
use super::settings::{self, FORK_COUNT};
use core::any::Any;
use core::panic::{RefUnwindSafe, UnwindSafe};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicUsize};
use core::{fmt, ptr};
use range_backend::{Backend, Metadata};
use range_sys::atomic_ref::AtomicRef;
use range_sys::heap::{Box, System, Vec};
use range_sys::map::{Map, address, hash_number};
use range_sys::once::{Once, TOOL_TIMEOUT};
use range_sys::{guard, os};

/// The methods of [`Backend`] that need no site data, as a trait that can be used with `dyn`.
pub trait AnyBackend: Any + Sync {
    fn route(&'static self, id: BackendId, site: &'static Metadata) -> Option<&'static Route>;
    fn is_listening(&self) -> bool;
    fn name_thread(&self, thread_id: u64, name: &str);
    fn switched(&self, is_enabled: bool);
    fn forked(&self);
}

impl<B: Backend> AnyBackend for B {
    fn route(&'static self, id: BackendId, site: &'static Metadata) -> Option<&'static Route> {
        direct::register(self, id, site)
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

/// A backend that has been installed at some time.
pub struct Entry {
    pub backend: &'static dyn AnyBackend,
    /// How many [`Installed`] handles exist for the backend. It is written only under the settings
    /// lock.
    installs: AtomicUsize,
    /// A cache of the result of registering each site with the backend. The key is the address of
    /// the site's metadata and the fork count, so that a forked child registers each site again.
    routes: Map<([usize; 2], Once<Option<&'static Route>>)>,
}

/// Every backend that was ever installed. All entries are added with the hash zero, which keeps
/// them in the order of their first installation.
static ENTRIES: Map<Entry> = Map::new();

/// Visits the installed backends until one passes `test`. Returns `false` if none does.
#[inline]
pub fn any_installed(mut test: impl FnMut(&'static Entry) -> bool) -> bool {
    ENTRIES.find(0, |entry| entry.installs.load(Relaxed) > 0 && test(entry)).is_some()
}

pub fn for_each_installed(mut visit: impl FnMut(&'static Entry)) {
    any_installed(|entry| (visit(entry), false).1);
}

/// How many backends are installed.
///
/// ```
/// assert_eq!(range_core::backend::installed_count(), 0);
/// ```
#[must_use]
pub fn installed_count() -> usize {
    let mut count = 0;
    for_each_installed(|_| count += 1);
    count
}

impl Entry {
    /// The route from a site to this backend, or `None` if the backend declines the site. The first
    /// call for a site registers it.
    pub fn route(&self, site: &'static Metadata) -> Option<&'static Route> {
        let key = [address(site), FORK_COUNT.load(Relaxed)];
        let (_, route) =
            self.routes.find_or_add(hash_number(key[0]), |old| old.0 == key, || (key, Once::new()));
        *route.get_or_race(TOOL_TIMEOUT, || self.backend.route(address(self), site))
    }
}

/// Sends ranges to `backend` until the handle is dropped.
///
/// Any number of backends can be installed. A backend that is installed twice gets each range once,
/// and stays installed until both handles are dropped. The engine never frees the little memory
/// that it keeps for each site that a backend has seen, so prefer installing the same backend again
/// to making a new one each time. The [module](crate::backend) has an example.
pub fn install<B: Backend>(backend: &'static B) -> Installed {
    install_any(backend)
}

fn install_any(backend: &'static dyn AnyBackend) -> Installed {
    extern "C" fn nothing() {}
    extern "C" fn in_child() {
        let _guards = guard::both();
        ENTRIES.for_each(&mut |entry| entry.backend.forked());
    }

    let _guards = guard::both();
    // Zero-sized values can share an address, so the type is part of a backend's identity.
    let identity = |backend: &dyn Any| (ptr::from_ref(backend).addr(), backend.type_id());
    let new = || Entry { backend, installs: AtomicUsize::new(0), routes: Map::new() };
    let entry = ENTRIES.find_or_add(0, |old| identity(old.backend) == identity(backend), new);
    let mut thread_names = Vec::<(u64, Box<str>)>::new_in(System);
    settings::with(|settings| {
        if entry.installs.fetch_add(1, Relaxed) == 0 {
            settings.gates.reset();
            thread_names
                .extend(settings.thread_names.iter().map(|(id, name)| (*id, Box::from(&**name))));
        }
    });
    // This fork handler is registered after the one in `settings`, so it runs after the child has
    // released the settings lock.
    static HAS_FORK_HANDLER: AtomicBool = AtomicBool::new(false);
    if !HAS_FORK_HANDLER.swap(true, Relaxed) {
        os::at_fork(nothing, nothing, in_child);
    }
    WATCHER.get().inspect(|watcher| watcher());
    thread_names.iter().for_each(|(id, name)| backend.name_thread(*id, name));
    Installed(entry)
}

static WATCHER: AtomicRef<fn()> = AtomicRef::empty();

/// Sets a callback that runs after each installation and removal of a backend. It replaces any
/// earlier callback.
///
/// tracing-ranges uses this, with [`may_listen`](crate::backend::may_listen), to turn down every
/// span while there is no backend.
///
/// ```
/// fn report() {
///     println!("may listen: {}", range_core::backend::may_listen());
/// }
/// range_core::backend::watch_backends(&(report as fn()));
/// ```
pub fn watch_backends(watcher: &'static fn()) {
    WATCHER.set(Some(watcher));
}

/// Keeps a backend installed, until it is dropped.
#[must_use = "the backend is uninstalled when this is dropped"]
pub struct Installed(&'static Entry);

impl UnwindSafe for Installed {}
impl RefUnwindSafe for Installed {}

impl Drop for Installed {
    fn drop(&mut self) {
        let _guards = guard::both();
        settings::with(|settings| {
            if self.0.installs.fetch_sub(1, Relaxed) == 1 {
                settings.gates.reset();
            }
        });
        WATCHER.get().inspect(|watcher| watcher());
    }
}

impl fmt::Debug for Installed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Installed").finish_non_exhaustive()
    }
}
