//! The routes to several backends, and that of the option `sync`.

use super::backends::for_each_installed;
use super::callsite::{RouteKey, SiteState};
use super::route::{Listener, OpenRange, Route};
use super::settings;
use super::tokens::{pack, peek, unpack};
use core::mem::ManuallyDrop;
use core::panic::AssertUnwindSafe;
use core::ptr;
use range_backend::support::map::address;
use range_backend::support::{arena, cuda};
use range_backend::{Fields, Kind, Token, Values};
use std::{panic, thread};

/// The route from a site to every installed backend that wants it.
pub fn to_all_backends(site: &'static SiteState) -> Option<&'static Route> {
    let mut all = None;
    for_each_installed(|slot| all = join(site, all, slot.route(site)));
    all
}

/// Two routes as one, either of which may be a pair itself. A range begins in `outer` first, and
/// ends there last.
struct Pair {
    site: &'static SiteState,
    outer: &'static Route,
    inner: &'static Route,
}

fn join(
    site: &'static SiteState,
    outer: Option<&'static Route>,
    inner: Option<&'static Route>,
) -> Option<&'static Route> {
    let (Some(outer), Some(inner)) = (outer, inner) else { return outer.or(inner) };
    let key = RouteKey::Pair { outer: address(outer), inner: address(inner) };
    site.route(key, &|| {
        Some(
            outer
                .behind(arena::leak(Pair { site, outer, inner }))
                .with_follower(outer.follower.or(inner.follower)),
        )
    })
}

impl Listener for Pair {
    fn listening(&self, all: &'static Route) -> Option<&'static Route> {
        match (self.outer.listening(), self.inner.listening()) {
            (Some(outer), Some(inner))
                if ptr::eq(outer, self.outer) && ptr::eq(inner, self.inner) =>
            {
                Some(all)
            }
            (outer, inner) => join(self.site, outer, inner),
        }
    }

    fn refused(&self) {
        self.outer.refuse();
        self.inner.refuse();
    }

    fn begin(&self, values: &Values<'_>) -> Token {
        let outer = EndOnDrop(self.outer.begin_with(values));
        let inner = self.inner.begin_with(values);
        pack([ManuallyDrop::new(outer).0.token, inner.token])
    }

    fn record(&self, token: Token, fields: Fields<'_>) {
        for (route, token) in [self.outer, self.inner].into_iter().zip(peek(token)) {
            OpenRange { route, token }.record_formatted(fields.clone());
        }
    }

    fn end(&self, token: Token) {
        let [outer, inner] = unpack(token);
        let _outer = EndOnDrop(OpenRange { route: self.outer, token: outer });
        OpenRange { route: self.inner, token: inner }.end();
    }

    fn follower_token(&self, token: Token) -> Token {
        let mut both = [self.outer, self.inner].into_iter().zip(peek(token));
        both.find_map(|(route, token)| OpenRange { route, token }.follower_token())
            .unwrap_or_default()
    }
}

/// Calls the hook of `set_sync` before each range begins, and before it ends.
struct Synced {
    site: &'static SiteState,
    next: &'static Route,
}

pub fn synced(site: &'static SiteState, next: &'static Route) -> Option<&'static Route> {
    site.route(RouteKey::Synced(address(next)), &|| {
        Some(next.behind(arena::leak(Synced { site, next })))
    })
}

fn call_sync_hook() {
    let Some(hook) = settings::with(|settings| settings.sync.clone()) else { return };
    if cuda::is_capturing() {
        return;
    }
    if thread::panicking() {
        // A second panic that left this destructor would abort the process.
        _ = panic::catch_unwind(AssertUnwindSafe(&*hook));
    } else {
        hook();
    }
}

impl Listener for Synced {
    fn listening(&self, _: &'static Route) -> Option<&'static Route> {
        synced(self.site, self.next.listening()?)
    }

    fn refused(&self) {
        self.next.refuse();
    }

    fn begin(&self, values: &Values<'_>) -> Token {
        call_sync_hook();
        self.next.begin_with(values).token
    }

    fn record(&self, token: Token, fields: Fields<'_>) {
        OpenRange { route: self.next, token }.record_formatted(fields);
    }

    fn end(&self, token: Token) {
        let _range = EndOnDrop(OpenRange { route: self.next, token });
        call_sync_hook();
    }

    fn follower_token(&self, token: Token) -> Token {
        OpenRange { route: self.next, token }.follower_token().unwrap_or_default()
    }
}

/// Ends a range when it is dropped, so that a panic in a backend or a hook leaves it balanced.
struct EndOnDrop(OpenRange);

impl Drop for EndOnDrop {
    fn drop(&mut self) {
        if matches!(self.0.route.metadata.kind(), Kind::PushPop | Kind::StartEnd) {
            self.0.end();
        }
    }
}
