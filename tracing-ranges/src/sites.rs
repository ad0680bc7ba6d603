//! range-core's site for each of tracing's.

use range_core::backend::{Kind, Metadata, ReentrancyGuard, Site};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

type Callsite = &'static tracing_core::Metadata<'static>;

/// The address of a callsite, and the kind of site.
type Key = (usize, u8);

static ALL: Mutex<BTreeMap<Key, Site>> = Mutex::new(BTreeMap::new());

thread_local! {
    /// Those that this thread has used, so that threads share nothing that they write.
    static USED: RefCell<FxHashMap<Key, Site>> = RefCell::default();
}

/// The sites of the `log` bridge, which has one callsite for all of a level's records, by their target.
static BRIDGED: Mutex<BTreeMap<String, Site>> = Mutex::new(BTreeMap::new());

/// A site is never freed, and a program may format its targets.
const MOST_BRIDGED: usize = 10_000;

/// The site, if a backend wants its ranges from this thread now.
#[inline]
pub fn listening(callsite: Callsite, kind: Kind) -> Option<Site> {
    let key = (std::ptr::from_ref(callsite).addr(), kind as u8);
    // A guarded thread may be inside `first_use`, and has no range anyway.
    drop(ReentrancyGuard::try_enter()?);
    let used = USED.try_with(|used| used.try_borrow().ok()?.get(&key).copied());
    let site = used.ok().flatten().unwrap_or_else(|| first_use(key, callsite, kind));
    site.is_listening().then_some(site)
}

#[cold]
fn first_use(key: Key, callsite: Callsite, kind: Kind) -> Site {
    let _guard = ReentrancyGuard::enter();
    let site = *lock(&ALL).entry(key).or_insert_with(|| new(callsite, callsite.target(), kind));
    _ = USED.try_with(|used| used.try_borrow_mut().map(|mut used| used.insert(key, site)));
    site
}

/// The same for a record of the `log` crate, which has this target.
pub fn listening_to_record(callsite: Callsite, target: &str) -> Option<Site> {
    let guard = ReentrancyGuard::enter();
    let mut bridged = lock(&BRIDGED);
    if !bridged.contains_key(target) && bridged.len() < MOST_BRIDGED {
        bridged.insert(target.into(), new(callsite, String::from(target).leak(), Kind::Mark));
    }
    let site = bridged.get(target).copied();
    drop((bridged, guard));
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
