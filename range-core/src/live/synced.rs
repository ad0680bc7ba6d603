//! The option `sync`: a route that calls the user's hook before each range begins, and before it ends.

use super::registry;
use super::route::{Route, Sink};
use super::wrapper::{EndOnDrop, Wrappers};
use crate::backend_trait::Token;
use crate::values::{Fields, Values};
use core::panic::AssertUnwindSafe;
use core::ptr;
use std::sync::Arc;
use std::{panic, thread};

pub fn set_sync(hook: impl Fn() + Send + Sync + 'static) {
    let hook = Arc::new(hook);
    let _old = registry::with(|registry| {
        registry.gates.reset();
        registry.sync.replace(hook)
    });
}

struct Synced {
    inner: &'static Route,
}

/// The route that a site with `sync` gets in place of `inner`, while there is a hook.
pub fn apply(inner: &'static Route) -> &'static Route {
    static SYNCED: Wrappers<Synced> = Wrappers::new();
    SYNCED.around(inner, None, || Synced { inner })
}

fn call_hook() {
    let Some(hook) = registry::with(|registry| registry.sync.clone()) else { return };
    if thread::panicking() {
        // A second panic that left this destructor would abort the process.
        _ = panic::catch_unwind(AssertUnwindSafe(&*hook));
    } else {
        hook();
    }
}

impl Sink for Synced {
    fn listening(&self, all: &'static Route) -> Option<&'static Route> {
        let inner = self.inner.listening()?;
        Some(if ptr::eq(inner, self.inner) { all } else { apply(inner) })
    }

    fn begin(&self, values: &Values<'_>) -> Token {
        call_hook();
        self.inner.sink.begin(values)
    }

    fn record(&self, token: Token, fields: Fields<'_>) {
        self.inner.sink.record(token, fields);
    }

    fn end(&self, token: Token) {
        if !self.inner.is_inherited() {
            let _even_in_a_panic = EndOnDrop(self.inner, token);
            call_hook();
        }
    }
}
