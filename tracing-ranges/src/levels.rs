//! Keeps the layer from raising the levels of `tracing` and `log` while nothing listens.
//!
//! A layer that wants every span makes every `trace!` in the program run. So this layer asks for no
//! spans until a backend is installed or a profiler has announced itself, and then makes `tracing`
//! and `log` recompute their maximum levels.

use range_core::backend;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use tracing_core::subscriber::NoSubscriber;
use tracing_core::{Dispatch, LevelFilter, Metadata, callsite};

static WANTS_ALL: AtomicBool = AtomicBool::new(false);

/// Whether the layer asks for all spans and events, because a backend may listen. If not, the layer
/// is idle and asks for none.
pub fn wants_all() -> bool {
    WANTS_ALL.load(Relaxed)
}

/// Keeps [`wants_all`] up to date as backends come and go. Call this before a layer is used.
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
    // Until `tracing` has had two subscribers, it rebuilds its cache from this thread's subscriber
    // alone, which may not be the layer's. Creating a dummy subscriber makes it ask all of them.
    drop(Dispatch::new(NoSubscriber::new()));
    callsite::rebuild_interest_cache();
    if follows_tracing && is_log_bridged() {
        log::set_max_level(as_log(LevelFilter::current()));
    }
}

fn as_log(level: LevelFilter) -> log::LevelFilter {
    level.to_string().parse().unwrap_or(log::LevelFilter::Trace)
}

/// The target of the query that [`is_log_bridged`] sends through `log`, to see whether the query
/// reaches the layer.
const PROBE: &str = "tracing_ranges::probe";

thread_local!(static HAS_SEEN_PROBE: Cell<bool> = const { Cell::new(false) });

/// Whether `log`'s records are forwarded to the layer. If not, `log`'s maximum level must not be
/// raised, because another logger may use that level as its only filter.
fn is_log_bridged() -> bool {
    static WAS_BRIDGED: AtomicBool = AtomicBool::new(false);
    log::logger().enabled(&log::Metadata::builder().level(log::Level::Error).target(PROBE).build());
    // The bridge doesn't forward the probe while the level is off, so an earlier success is
    // remembered. That stays valid, because a logger can be set only once.
    WAS_BRIDGED.fetch_or(HAS_SEEN_PROBE.take(), Relaxed);
    WAS_BRIDGED.load(Relaxed)
}

/// Notes whether `metadata` is the probe from [`is_log_bridged`]. Call this from `Layer::enabled`.
#[inline]
pub fn detect_probe(metadata: &Metadata<'_>) {
    if metadata.target() == PROBE {
        HAS_SEEN_PROBE.set(true);
    }
}
