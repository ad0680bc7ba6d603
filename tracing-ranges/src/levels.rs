//! Keeps the layer from raising the levels of `tracing` and `log` while nothing listens.
//!
//! A layer that wants every span makes every `trace!` in the program run. So this one asks for none
//! until a backend is installed, and then has the levels worked out again.

use range_core::backend;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use tracing_core::subscriber::NoSubscriber;
use tracing_core::{Dispatch, LevelFilter, Metadata, callsite};

static WANTS_ALL: AtomicBool = AtomicBool::new(false);

pub fn wants_all() -> bool {
    WANTS_ALL.load(Relaxed)
}

/// Call it before a layer is used.
pub fn watch() {
    backend::watch_backends(&(update as fn()));
    update();
}

fn update() {
    static UPDATING: Mutex<()> = Mutex::new(());
    let _updating = UPDATING.lock().unwrap_or_else(PoisonError::into_inner);
    let wants_all = backend::may_listen();
    if WANTS_ALL.swap(wants_all, Relaxed) == wants_all {
        return;
    }
    let follows_tracing = log::max_level() == as_log(LevelFilter::current());
    // Until it has had two subscribers, `tracing` asks only this thread's, and that may not be the layer's.
    drop(Dispatch::new(NoSubscriber::new()));
    callsite::rebuild_interest_cache();
    if follows_tracing && is_log_bridged() {
        log::set_max_level(as_log(LevelFilter::current()));
    }
}

fn as_log(level: LevelFilter) -> log::LevelFilter {
    level.to_string().parse().unwrap_or(log::LevelFilter::Trace)
}

const PROBE: &str = "tracing_ranges::probe";

thread_local!(static HAS_SEEN_PROBE: Cell<bool> = const { Cell::new(false) });

/// Whether `log`'s records come to the layer. Another logger may take the level as its only filter.
fn is_log_bridged() -> bool {
    static WAS_BRIDGED: AtomicBool = AtomicBool::new(false);
    log::logger().enabled(&log::Metadata::builder().level(log::Level::Error).target(PROBE).build());
    // The bridge asks nobody while the level is off, and a logger is set only once.
    WAS_BRIDGED.fetch_or(HAS_SEEN_PROBE.take(), Relaxed);
    WAS_BRIDGED.load(Relaxed)
}

/// Call it whenever the layer is asked whether something is enabled.
#[inline]
pub fn notice(metadata: &Metadata<'_>) {
    if metadata.target() == PROBE {
        HAS_SEEN_PROBE.set(true);
    }
}
