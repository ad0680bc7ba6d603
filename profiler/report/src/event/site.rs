//! A site is a place in the source that has a range, a mark or a counter.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// What all the events of one place in the source have in common. A site is never freed.
///
/// ```
/// use range_report::event::{Site, SiteName};
///
/// let site = Site::leak(SiteName { name: "read", domain: Some("io"), ..SiteName::default() });
/// assert_ne!(site.index, Site::named("read").index);
/// ```
#[derive(Debug)]
pub struct Site {
    /// Sites are numbered from 0, so that a table of them can be a vector.
    pub index: usize,
    /// The name, or the template of a formatted name.
    pub name: &'static str,
    /// `None` is NVTX's global domain.
    pub domain: Option<&'static str>,
    /// The category, if the site has one.
    pub category: Option<&'static str>,
    /// The module, if the same name in another module is another range, as with `tracing` spans.
    pub module: Option<&'static str>,
    /// Whether the site is the program's or the profiler's.
    pub kind: SiteKind,
    /// The file and line. A trace file may give them after it has first named the site.
    pub source: OnceLock<(&'static str, u32)>,
}

/// The text that identifies a [`Site`], which has fields of the same names.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
#[expect(missing_docs)]
pub struct SiteName<'a> {
    pub name: &'a str,
    pub domain: Option<&'a str>,
    pub category: Option<&'a str>,
    pub module: Option<&'a str>,
}

/// One call in a call path.
#[derive(Clone, Copy)]
pub struct PathStep {
    /// What was called.
    pub site: &'static Site,
    /// Whether callers are missing just above this call, because the path was too deep or was one too many.
    pub is_detached: bool,
    /// What the call is, if it was shed.
    pub shed: Option<Shed>,
}

/// A call that was counted and not timed because the collector had fallen behind, however long it was.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Shed {
    /// A push/pop range.
    Call,
    /// A start/end range.
    StartEnd,
    /// The first poll of a future that was shed, which stands for that future's call too.
    FirstPoll,
    /// A later poll of such a future.
    LaterPoll,
    /// A poll of a future that was timed.
    PollOfTimed,
}

impl Shed {
    /// Whether it is a poll of any kind.
    #[must_use]
    pub fn is_poll(self) -> bool {
        !matches!(self, Self::Call | Self::StartEnd)
    }
}

/// Some ranges and marks are about the recording, and not about the program.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum SiteKind {
    /// A site of the program's, or a kernel.
    Program,
    /// A thread waited for the collector to catch up.
    Wait,
    /// A thread waited for a GPU.
    GpuWait,
    /// The trace file reached its size limit here.
    Limit,
    /// The throttle muted the range of this name.
    Muted(&'static str),
    /// Any other site of the profiler's.
    Profiler,
}

/// The domain of the profiler's own sites.
pub const OWN_DOMAIN: Option<&str> = Some("range-trace");

/// What the name of a [`SiteKind::Muted`] mark starts with.
pub const MUTED: &str = "muted: ";

/// The site of each wait for the collector.
pub static WAIT: Site = Site::builtin(0, "waiting for range-trace", SiteKind::Wait);
/// The site of the last mark in a file that has reached its size limit.
pub static LIMIT: Site = Site::builtin(1, "the trace reached its limit", SiteKind::Limit);
/// The site of each wait for a GPU.
pub static GPU_WAIT: Site = Site::builtin(2, "waiting for the GPU", SiteKind::GpuWait);
/// The site under which a file shows each launch on a GPU.
pub static LAUNCH: Site = Site::builtin(3, "launch", SiteKind::Profiler);

// These two name the rows for GPU work that no range can be charged with.
pub static OUTSIDE_ANY_RANGE: Site =
    Site::builtin(4, "GPU work outside any range", SiteKind::Profiler);
pub static UNKNOWN_LAUNCH: Site =
    Site::builtin(5, "GPU work whose launch is not known", SiteKind::Profiler);

/// The site under which a file notes CPU time and allocations.
pub static USAGE: Site = Site::builtin(6, "usage", SiteKind::Profiler);

static BUILTIN: [&Site; 7] =
    [&WAIT, &LIMIT, &GPU_WAIT, &LAUNCH, &OUTSIDE_ANY_RANGE, &UNKNOWN_LAUNCH, &USAGE];

impl Site {
    const fn builtin(index: usize, name: &'static str, kind: SiteKind) -> Self {
        let source = OnceLock::new();
        Self { index, name, domain: OWN_DOMAIN, category: None, module: None, kind, source }
    }

    /// A new site of the program's.
    #[must_use]
    pub fn leak(name: SiteName<'static>) -> &'static Self {
        Self::add(name, SiteKind::Program)
    }

    /// A new site of the program's that has only a name.
    #[must_use]
    pub fn named(name: &'static str) -> &'static Self {
        Self::leak(SiteName { name, ..SiteName::default() })
    }

    /// The profiler's own site of this name, which is new unless it is one of the statics.
    #[must_use]
    pub fn of_profiler(name: &'static str) -> &'static Self {
        BUILTIN.into_iter().find(|site| site.name == name).unwrap_or_else(|| {
            let kind = name.strip_prefix(MUTED).map_or(SiteKind::Profiler, SiteKind::Muted);
            Self::add(SiteName { name, domain: OWN_DOMAIN, ..SiteName::default() }, kind)
        })
    }

    fn add(name: SiteName<'static>, kind: SiteKind) -> &'static Self {
        static COUNT: AtomicUsize = AtomicUsize::new(BUILTIN.len());
        let SiteName { name, domain, category, module } = name;
        let (index, source) = (COUNT.fetch_add(1, Relaxed), OnceLock::new());
        Box::leak(Box::new(Self { index, name, domain, category, module, kind, source }))
    }
}
