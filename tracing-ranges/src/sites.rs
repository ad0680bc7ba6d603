//! Maps each callsite of `tracing` to a site of range-core, which is made on first use.

use range_core::backend::{Kind, Metadata, ReentrancyGuard, Site};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

type Callsite = &'static tracing_core::Metadata<'static>;

/// The address of a callsite, and the kind of site.
type Key = (usize, u8);

static SITES: Mutex<BTreeMap<Key, Site>> = Mutex::new(BTreeMap::new());

thread_local! {
    /// This thread's cache of [`SITES`], so that a lookup takes no lock and writes no shared
    /// memory.
    static CACHE: RefCell<FxHashMap<Key, Site>> = RefCell::default();
}

/// The sites for records of the `log` crate, by target. They can't be found by callsite, because
/// the `log` bridge has one callsite for all the records of a level.
static LOG_SITES: Mutex<BTreeMap<String, Site>> = Mutex::new(BTreeMap::new());

/// The maximum number of [`LOG_SITES`]. A site is never freed, and a program may format any number
/// of targets. Further targets share the site of the bridge's callsite.
const MAX_LOG_SITES: usize = 10_000;

/// The site for `callsite`, if a backend wants its ranges from this thread now.
#[inline]
pub fn listening(callsite: Callsite, kind: Kind) -> Option<Site> {
    let key = (std::ptr::from_ref(callsite).addr(), kind as u8);
    // A thread that holds a `ReentrancyGuard` opens no range. It must not go on either, because it
    // may be inside `first_use` and hold the lock on `SITES`.
    drop(ReentrancyGuard::try_enter()?);
    let cached = CACHE.try_with(|cache| cache.try_borrow().ok()?.get(&key).copied());
    let site = cached.ok().flatten().unwrap_or_else(|| first_use(key, callsite, kind));
    site.is_listening().then_some(site)
}

#[cold]
fn first_use(key: Key, callsite: Callsite, kind: Kind) -> Site {
    let _guard = ReentrancyGuard::enter();
    let site = *lock(&SITES).entry(key).or_insert_with(|| new(callsite, callsite.target(), kind));
    _ = CACHE.try_with(|cache| cache.try_borrow_mut().map(|mut cache| cache.insert(key, site)));
    site
}

/// Like [`listening`], but for a record of the `log` crate that has this target.
pub fn listening_to_log(callsite: Callsite, target: &str) -> Option<Site> {
    let guard = ReentrancyGuard::enter();
    let mut log_sites = lock(&LOG_SITES);
    if !log_sites.contains_key(target) && log_sites.len() < MAX_LOG_SITES {
        log_sites.insert(target.into(), new(callsite, String::from(target).leak(), Kind::Mark));
    }
    let site = log_sites.get(target).copied();
    drop((log_sites, guard));
    site.map_or_else(|| listening(callsite, Kind::Mark), |site| site.is_listening().then_some(site))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn new(callsite: Callsite, target: &'static str, kind: Kind) -> Site {
    let file = callsite.file().unwrap_or_default();
    let metadata = Metadata::new(callsite.name(), kind).with_source(
        target,
        file,
        callsite.line().unwrap_or_default(),
    );
    Site::new(match kind {
        Kind::Mark if callsite.fields().field("message").is_some() => {
            metadata.with_formatted_names()
        }
        Kind::Mark => metadata,
        _ if callsite.fields().is_empty() => metadata.with_local_name(),
        _ => metadata.with_local_name().with_records(),
    })
}
