//! Picks the route of a site, at its first call after the settings have changed.

use super::backends::any_installed;
use super::fanout::{Extras, to_all_backends};
use super::profilers::install_announced;
use super::route::{Callsite, Route};
use super::settings;
use super::state::{SITES, SiteState};
use crate::filter::{self, Subject};
use core::ptr;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;
use range_backend::{Kind, Metadata};
use range_sys::heap::Box;
use range_sys::map::{address, hash_number};
use range_sys::{guard, os};

impl Callsite {
    /// The site's run-time state. The first call allocates it, and resolves the site's name.
    pub(super) fn state(&'static self) -> &'static SiteState {
        self.state.get_or_insert_with(|| {
            let metadata = self.declaration.resolved();
            // A name that turns out to be a constant needs no instances.
            let has_instances = self.declaration.has_instances && metadata.is_template();
            SiteState::new(Subject { metadata, generic_name: None, has_instances })
        })
    }

    /// The site's metadata, with its name resolved.
    #[inline]
    pub(super) fn metadata(&'static self) -> &'static Metadata {
        &self.state.get().unwrap_or_else(|| self.state()).subject.metadata
    }

    /// Picks the site's route, caches it in the gate, and returns it. `None` means that the site is
    /// idle.
    pub(super) fn resolve(&'static self) -> Option<&'static Route> {
        let _guards = guard::both();
        let version = settings::with(|settings| settings.gates.version());
        let route = self.pick_route();
        settings::with(|settings| settings.gates.resolve(&self.gate, route, version));
        route
    }

    fn pick_route(&'static self) -> Option<&'static Route> {
        settings::is_enabled().then(install_announced)?;
        let site = any_installed(|_| true).then(|| self.state())?;
        SITES.find_or_add(hash_number(address(site)), |known| ptr::eq(*known, site), || site);
        check_filter_at_exit();
        // A site with instances opens no ranges itself, so the throttle times each instance
        // instead.
        let may_be_hot_site =
            self.metadata().kind() == Kind::PushPop && !site.subject.has_instances;
        let extras = settings::with(|settings| {
            let is_timed = may_be_hot_site && !settings.throttle.is_zero();
            let is_synced = self.declaration.syncs && settings.sync.is_some();
            let is_admitted =
                filter::admits(settings.filter.as_deref().unwrap_or(""), &site.subject);
            (is_admitted && !site.is_muted.load(Relaxed)).then_some(Extras { is_timed, is_synced })
        })?;
        to_all_backends(self, extras)
    }
}

/// Registers an exit handler that warns of each entry of `NVTX_RANGE_FILTER` that matched no site,
/// because such an entry is probably a typo.
fn check_filter_at_exit() {
    extern "C" fn check() {
        let _guards = guard::both();
        let text = settings::with(|settings| {
            settings
                .filter
                .as_deref()
                .filter(|_| settings.is_filter_from_environment)
                .map(Box::<str>::from)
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

    static IS_REGISTERED: AtomicBool = AtomicBool::new(false);
    if !IS_REGISTERED.swap(true, Relaxed)
        && settings::with(|settings| settings.is_filter_from_environment)
    {
        os::at_exit(check);
    }
}
