//! range-core's site for each of tracing's.

use range_core::backend::{Kind, Metadata, ReentrancyGuard, Site};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

type Callsite = &'static tracing_core::Metadata<'static>;

/// The address of a callsite, and the kind of site.
type Key = (usize, u8);

static ALL: Mutex<BTreeMap<Key, Site>> = Mutex::new(BTreeMap::new());

thread_local! {
    /// Those that this thread has used, so that threads share nothing that they write.
    static USED: RefCell<FxHashMap<Key, Site>> = RefCell::default();
}

/// The site, if a backend wants its ranges from this thread now.
pub fn listening(callsite: Callsite, kind: Kind) -> Option<Site> {
    let key = (std::ptr::from_ref(callsite).addr(), kind as u8);
    let shared = || {
        *ALL.lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(key)
            .or_insert_with(|| new(callsite, kind))
    };
    let guard = ReentrancyGuard::enter();
    let site = USED
        .try_with(|used| *used.borrow_mut().entry(key).or_insert_with(shared))
        .unwrap_or_else(|_| shared());
    drop(guard);
    site.is_listening().then_some(site)
}

fn new(callsite: Callsite, kind: Kind) -> Site {
    let (file, line) = (callsite.file().unwrap_or_default(), callsite.line().unwrap_or_default());
    let metadata = Metadata::new(callsite.name(), kind).with_source(callsite.target(), file, line);
    Site::new(match kind {
        Kind::Mark if callsite.fields().field("message").is_some() => {
            metadata.with_formatted_names()
        }
        Kind::Mark => metadata,
        _ if callsite.fields().is_empty() => metadata,
        _ => metadata.with_records(),
    })
}
