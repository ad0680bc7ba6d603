//! Works out the route of a site, at its first call after the settings have changed.

use super::gate::Gate;
use super::route::Route;
use super::{fanout, known, registry, slot, synced, thread_names, throttle, unmatched};
use crate::backend_trait::Backend;
use crate::backends::{self, Installer};
use crate::errno::ErrnoGuard;
use crate::filter;
use crate::metadata::Metadata;
use crate::support::once::Once;
use crate::support::os;
use crate::support::reentrancy::ReentrancyGuard;
use crate::support::text::{STORAGE, Text};
use core::fmt::{Display, Write};
use core::time::Duration;

/// How long other threads wait for a profiler's library to load, before they go on without it.
const LOADING_PATIENCE: Duration = Duration::from_secs(5);

/// Gives the site's route, and stores it in its gate. The caller holds a `ReentrancyGuard`.
#[cold]
#[inline(never)]
pub fn resolve(gate: &'static Gate<Route>, written: &'static Metadata) -> Option<&'static Route> {
    let generation = registry::with(|registry| registry.gates.generation());
    let route = find_route(written);
    registry::with(|registry| registry.gates.resolve(gate, route, generation));
    route
}

fn find_route(written: &'static Metadata) -> Option<&'static Route> {
    listeners()?.next()?;
    let metadata = known::with_name_worked_out(written);
    let (is_admitted, throttle, has_hook) = registry::with(|registry| {
        let filter = registry.filter.as_deref().unwrap_or("");
        (filter::admits(filter, metadata), registry.throttle, registry.sync.is_some())
    });
    unmatched::warn_at_exit();
    let route = is_admitted.then(|| fanout::to_all_backends(metadata))??;
    let route = throttle::apply(throttle, route)?;
    Some(if metadata.syncs && has_hook { synced::apply(route) } else { route })
}

/// The installed backends, unless ranges are switched off.
fn listeners() -> Option<impl Iterator<Item = &'static slot::Slot>> {
    registry::is_enabled().then(|| {
        install_announced();
        slot::installed()
    })
}

pub fn is_listening() -> bool {
    let Some(_guard) = ReentrancyGuard::try_enter() else { return false };
    let _errno = ErrnoGuard::new();
    listeners().is_some_and(|mut slots| slots.any(|slot| slot.backend.is_listening()))
}

/// The switch doesn't apply, because a thread that is named while it is off may have ranges later.
pub fn name_thread(name: &dyn Display) {
    let (guard, _errno) = (ReentrancyGuard::try_enter(), ErrnoGuard::new());
    let mut storage = STORAGE;
    let mut text = Text::new(&mut storage);
    _ = write!(text, "{name}");
    // A tool that is still starting may call this, and must not wait for itself.
    if guard.is_some() {
        _ = listeners();
    }
    let thread_id = os::thread_id();
    thread_names::keep(thread_id, text.as_str());
    slot::installed().for_each(|slot| slot.backend.name_thread(thread_id, text.as_str()));
}

/// Runs `work` under the guards, once the tools that have announced themselves are loaded.
#[cfg_attr(
    not(any(feature = "nvtx", feature = "nvtx-dlopen", feature = "roctx")),
    allow(dead_code)
)]
pub fn with_tools(work: impl FnOnce()) {
    // A tool that is still starting may call this, and must not wait for itself.
    let Some(_guard) = ReentrancyGuard::try_enter() else { return };
    let _errno = ErrnoGuard::new();
    install_announced();
    work();
}

/// Installs the backends whose tools the environment announces, the first time that it is called.
fn install_announced() {
    static IS_DONE: Once<bool> = Once::new();
    IS_DONE.get_or_init_within(LOADING_PATIENCE, || {
        backends::announced(&ForEver);
        true
    });
}

/// Installs a backend whose tool may not have announced itself, if `load` finds it.
#[cfg_attr(
    not(any(feature = "nvtx", feature = "nvtx-dlopen", feature = "roctx")),
    allow(dead_code)
)]
pub fn install_for_ever<B: Backend>(load: fn() -> Option<&'static B>) {
    with_tools(|| _ = load().inspect(|backend| ForEver.install(*backend)));
}

struct ForEver;

impl Installer for ForEver {
    fn install(&self, backend: &'static impl Backend) {
        core::mem::forget(registry::install(backend));
    }
}
