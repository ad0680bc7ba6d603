//! What all the events of one place in the source have in common.

use range_backend::Metadata;
use range_sys::map::{Map, hash_number};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(Debug)]
pub struct Site {
    /// Sites are numbered from 0, so that tables of them can be vectors.
    pub index: usize,
    /// The name, or the template of a formatted one.
    pub name: &'static str,
    pub domain: Option<&'static str>,
    pub category: Option<&'static str>,
    /// The module, if the same name in another is another range.
    pub module: Option<&'static str>,
    pub meaning: Meaning,
    /// Whether it is the program's, and has [`OWN_DOMAIN`] all the same.
    pub borrows_own_domain: bool,
    /// Its file and line. A trace file may say them only after it has named the site.
    pub source: OnceLock<(&'static str, u32)>,
}

/// Some ranges and marks are about the recording, and not about the program.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Meaning {
    Ordinary,
    /// A thread waited for this crate to catch up.
    Wait,
    /// A thread waited for the GPU.
    DeviceWait,
    /// The file reached its limit here.
    Limit,
    /// The throttle muted the range of this name.
    Muted(&'static str),
}

/// The domain of those ranges and marks.
pub const OWN_DOMAIN: Option<&str> = Some("range-trace");
/// What the name of the throttle's mark starts with.
pub const MUTED: &str = "muted: ";

pub const WAIT_INDEX: usize = 0;
pub static WAIT: Site = Site::own(WAIT_INDEX, "waiting for range-trace", Meaning::Wait);
pub static LIMIT: Site = Site::own(1, "the trace reached its limit", Meaning::Limit);
pub static DEVICE_WAIT: Site = Site::own(2, "waiting for the GPU", Meaning::DeviceWait);
pub static LAUNCH: Site = Site::own(3, "launch", Meaning::Ordinary);
/// The rows of work on the GPU that has no range.
pub static OUTSIDE: Site = Site::own(4, "GPU work outside any range", Meaning::Ordinary);
pub static UNSEEN: Site = Site::own(5, "GPU work whose launch is not known", Meaning::Ordinary);
static OWN: [&Site; 6] = [&WAIT, &LIMIT, &DEVICE_WAIT, &LAUNCH, &OUTSIDE, &UNSEEN];

static OTHERS: Map<Site> = Map::new();
static COUNT: AtomicUsize = AtomicUsize::new(OWN.len());

impl Site {
    const fn own(index: usize, name: &'static str, meaning: Meaning) -> Self {
        Self {
            index,
            name,
            domain: OWN_DOMAIN,
            category: None,
            module: None,
            meaning,
            borrows_own_domain: false,
            source: OnceLock::new(),
        }
    }

    /// A new site of the program's, which is never freed. This takes no lock, and doesn't call the allocator.
    pub fn leak(name: &'static str, constants: [Option<&'static str>; 3]) -> &'static Self {
        Self::add(name, constants, Meaning::Ordinary)
    }

    /// A new site for one of range-core's.
    pub fn of(metadata: &'static Metadata) -> &'static Self {
        let module = metadata.has_local_name().then(|| metadata.module());
        let site = match metadata.muted_name() {
            Some(_) => Self::leak_own(metadata.name()),
            None => Self::leak(metadata.name(), [metadata.domain(), metadata.category(), module]),
        };
        if metadata.line() > 0 {
            _ = site.source.set((metadata.file(), metadata.line()));
        }
        site
    }

    /// The site of one of this crate's own events.
    pub fn leak_own(name: &'static str) -> &'static Self {
        let meaning = name.strip_prefix(MUTED).map_or(Meaning::Ordinary, Meaning::Muted);
        let known = OWN.iter().copied().find(|own| own.name == name);
        known.unwrap_or_else(|| Self::add(name, [OWN_DOMAIN, None, None], meaning))
    }

    fn add(
        name: &'static str,
        [domain, category, module]: [Option<&'static str>; 3],
        meaning: Meaning,
    ) -> &'static Self {
        let index = COUNT.fetch_add(1, Relaxed);
        let borrows_own_domain = domain == OWN_DOMAIN && meaning == Meaning::Ordinary;
        let new = || Self {
            index,
            name,
            domain,
            category,
            module,
            meaning,
            borrows_own_domain,
            source: OnceLock::new(),
        };
        OTHERS.find_or_add(hash_number(index), |site| site.index == index, new)
    }

    pub fn with_index(index: usize) -> Option<&'static Self> {
        OWN.get(index)
            .copied()
            .or_else(|| OTHERS.find(hash_number(index), |site| site.index == index))
    }
}

/// One lasting copy of the name of a field. Marked code has a bounded number of those.
pub fn intern(name: &str) -> &'static str {
    static NAMES: Map<&str> = Map::new();
    NAMES.find_or_add(
        range_backend::hash(name),
        |known| *known == name,
        || &*String::from(name).leak(),
    )
}
