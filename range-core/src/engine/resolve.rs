//! Picks the route of a site, at its first call after the settings have changed.

use super::backends::any_installed;
use super::callsite::{Callsite, SITES};
use super::listeners::{synced, to_all_backends};
use super::profilers::install_announced;
use super::route::{Route, UNRESOLVED};
use super::settings;
use super::throttle::timed;
use crate::filter::{self, Subject};
use core::ptr;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;
use range_backend::support::heap::Box;
use range_backend::support::map::{address, hash_number};
use range_backend::support::os;
use range_backend::{Kind, ReentrancyGuard};

impl Callsite {
    /// The route to the backends that want a range from this thread now. `route` is the gate's, and
    /// the caller holds a `ReentrancyGuard` and an `ErrnoGuard`.
    #[inline]
    pub(super) fn listening(&'static self, route: &'static Route) -> Option<&'static Route> {
        if ptr::eq(route, &UNRESOLVED) { self.resolve()?.listening() } else { route.listening() }
    }

    /// Gives the site's route, and stores it in its gate.
    #[cold]
    #[inline(never)]
    fn resolve(&'static self) -> Option<&'static Route> {
        let version = settings::with(|settings| settings.gates.version());
        let route = self.pick_route();
        settings::with(|settings| settings.gates.resolve(&self.gate, route, version));
        route
    }

    fn pick_route(&'static self) -> Option<&'static Route> {
        if !settings::is_enabled() {
            return None;
        }
        install_announced();
        if !any_installed(|_| true) {
            return None;
        }

        let site = self.state();
        SITES.find_or_add(hash_number(address(site)), |known| ptr::eq(*known, site), || site);
        check_filter_at_exit();
        let (is_admitted, is_throttled, has_sync_hook) = settings::with(|settings| {
            let is_admitted =
                filter::admits(settings.filter.as_deref().unwrap_or(""), &site.subject);
            (is_admitted, !settings.throttle.is_zero(), settings.sync.is_some())
        });
        if !is_admitted || site.meter.is_muted.load(Relaxed) {
            return None;
        }

        let mut route = to_all_backends(site)?;
        let is_synced = self.declaration.syncs && has_sync_hook;
        // The ranges of a site with instances are theirs, and are timed there.
        if is_throttled && site.metadata().kind() == Kind::PushPop && !site.subject.has_instances {
            route = timed(self, route)?;
        }
        if is_synced {
            route = synced(site, route)?;
        }
        Some(route)
    }
}

/// Arranges a warning for each entry of `NVTX_RANGE_FILTER` that matched nothing, and is likely a typo.
fn check_filter_at_exit() {
    extern "C" fn check() {
        let _guard = ReentrancyGuard::enter();
        let text = settings::with(|settings| {
            let text = settings.filter.as_deref().filter(|_| settings.is_filter_from_environment);
            text.map(Box::<str>::from)
        });
        let any_site = |test: &dyn Fn(&Subject) -> bool| {
            let mut is_found = false;
            SITES.for_each(&mut |site| is_found = is_found || test(&site.subject));
            is_found
        };
        for entry in filter::unmatched(text.as_deref().unwrap_or(""), any_site) {
            os::warn(format_args!("{entry:?} in NVTX_RANGE_FILTER matched no range that ran"));
        }
    }

    static IS_ARRANGED: AtomicBool = AtomicBool::new(false);
    if !IS_ARRANGED.swap(true, Relaxed)
        && settings::with(|settings| settings.is_filter_from_environment)
    {
        os::at_exit(check);
    }
}
