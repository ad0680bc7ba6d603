//! One thread's ranges, as data for a test.

use crate::printable::Printable;
use range_core::Payload;
use range_core::backend::{self, Backend, Metadata, ReentrancyGuard, Token, Values};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Runs `work`, and gives the ranges and marks that it opened on this thread.
///
/// Other threads stay as they were: their lazy options are not evaluated, so tests can run in
/// parallel. The switch and the filter apply. An outer capture also sees what an inner one does.
///
/// ```
/// use range_core::{Par, Policy, Seq, nvtx_range};
/// use range_trace::capture;
///
/// #[nvtx_range("sort", skip_if = Seq)]
/// fn sort(_: impl Policy, xs: &mut [u8]) {
///     xs.sort();
/// }
///
/// assert_eq!(capture(|| sort(Par, &mut [2, 1])).names(), ["sort"]);
/// assert!(capture(|| sort(Seq, &mut [2, 1])).names().is_empty());
/// ```
#[must_use]
pub fn capture<R>(work: impl FnOnce() -> R) -> Capture {
    let _installed = backend::install(&CAPTURER);
    let window = Window::open();
    drop(work());
    window.contents()
}

/// What [`capture`] saw. It displays as an indented tree.
///
/// ```
/// use range_core::{nvtx_block, nvtx_mark};
///
/// let seen = range_trace::capture(|| nvtx_block!("outer", { nvtx_mark!("inner", payload = 7) }));
/// assert_eq!(seen.to_string(), "outer\n  inner = 7\n");
/// assert_eq!(seen.ranges()[1].depth, 1);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Capture {
    ranges: Vec<Captured>,
}

/// One range or mark in a [`Capture`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Captured {
    /// The name, without the `args`.
    pub name: String,
    /// Push/pop, start/end or a mark.
    pub kind: Kind,
    /// How many of the capture's push/pop ranges were open around it.
    pub depth: usize,
    /// `None` is NVTX's global domain.
    pub domain: Option<&'static str>,
    /// The category, if it has one.
    pub category: Option<&'static str>,
    /// `0xRRGGBB`.
    pub color: u32,
    /// The payload, if it has one.
    pub payload: Option<Payload>,
    /// The names in `args(..)`, each with its `Debug` text.
    pub args: Vec<(&'static str, String)>,
    /// Whether it closed, on this thread, before the capture ended. A mark always has.
    pub is_closed: bool,
}

/// How a [`Captured`] range was opened.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Kind {
    /// A range on one thread, which others nest in.
    PushPop,
    /// A range that may end on any thread, and has no children.
    StartEnd,
    /// An instant.
    Mark,
}

impl Capture {
    /// The names, in opening order.
    #[must_use]
    pub fn names(&self) -> Vec<&str> {
        self.ranges.iter().map(|range| range.name.as_str()).collect()
    }

    /// The ranges and marks, in opening order.
    #[must_use]
    pub fn ranges(&self) -> &[Captured] {
        &self.ranges
    }
}

impl Display for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Captured { name, depth, args, payload, .. } in &self.ranges {
            write!(f, "{}{}", "  ".repeat(*depth), Printable(name))?;
            if !args.is_empty() {
                let args: Vec<_> =
                    args.iter().map(|(name, value)| format!("{name}={value}")).collect();
                write!(f, " ({})", Printable(&args.join(", ")))?;
            }
            if let Some(payload) = payload {
                write!(f, " = {payload}")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

struct Seen {
    ranges: Vec<Captured>,
    /// The open push/pop ranges, as indices.
    pushed: Vec<usize>,
    /// The index of each open start/end range, by its id.
    started: BTreeMap<u64, usize>,
}

const NOTHING: Seen = Seen { ranges: Vec::new(), pushed: Vec::new(), started: BTreeMap::new() };

// With no destructors, these still work in those of other thread-locals.
thread_local! {
    /// How many captures this thread is in.
    static WINDOWS: Cell<usize> = const { Cell::new(0) };
    /// Emptied when the last of them ends.
    static SEEN: RefCell<ManuallyDrop<Seen>> = const { RefCell::new(ManuallyDrop::new(NOTHING)) };
}

/// One capture's part of [`SEEN`].
struct Window {
    first: usize,
    depth: usize,
}

impl Window {
    fn open() -> Self {
        let _guard = ReentrancyGuard::enter();
        WINDOWS.set(WINDOWS.get() + 1);
        SEEN.with_borrow(|seen| Self { first: seen.ranges.len(), depth: seen.pushed.len() })
    }

    fn contents(&self) -> Capture {
        let _guard = ReentrancyGuard::enter();
        let mut ranges = SEEN.with_borrow(|seen| seen.ranges[self.first..].to_vec());
        for range in &mut ranges {
            range.depth = range.depth.saturating_sub(self.depth);
        }
        Capture { ranges }
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        WINDOWS.set(WINDOWS.get() - 1);
        if WINDOWS.get() == 0 {
            drop(ManuallyDrop::into_inner(SEEN.replace(ManuallyDrop::new(NOTHING))));
        }
    }
}

impl Seen {
    fn add(&mut self, site: &Metadata, values: &Values<'_>, kind: Kind) -> usize {
        self.ranges.push(Captured {
            name: values.name().unwrap_or(site.name()).to_owned(),
            kind,
            depth: self.pushed.len(),
            domain: site.domain(),
            category: site.category(),
            color: site.color(),
            payload: values.payload(),
            args: values.args().map(|(name, value)| (name, value.to_owned())).collect(),
            is_closed: kind == Kind::Mark,
        });
        self.ranges.len() - 1
    }
}

struct Capturer;

static CAPTURER: Capturer = Capturer;

impl Backend for Capturer {
    type Site = &'static Metadata;

    fn register(&self, metadata: &'static Metadata) -> Option<Self::Site> {
        Some(metadata)
    }

    fn is_listening(&self) -> bool {
        WINDOWS.get() > 0
    }

    fn begin(&self, site: &Self::Site, values: &Values<'_>) -> Token {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        SEEN.with_borrow_mut(|seen| {
            if site.kind() == backend::Kind::PushPop {
                let index = seen.add(site, values, Kind::PushPop);
                seen.pushed.push(index);
                return Token::default();
            }
            let (id, index) =
                (NEXT_ID.fetch_add(1, Relaxed), seen.add(site, values, Kind::StartEnd));
            seen.started.insert(id, index);
            Token(id)
        })
    }

    /// A range can end after its capture has, or on another thread.
    fn end(&self, site: &Self::Site, Token(id): Token) {
        if self.is_listening() {
            SEEN.with_borrow_mut(|seen| {
                let index = match site.kind() {
                    backend::Kind::PushPop => seen.pushed.pop(),
                    _ => seen.started.remove(&id),
                };
                index.map(|index| seen.ranges[index].is_closed = true)
            });
        }
    }

    fn mark(&self, site: &Self::Site, values: &Values<'_>) {
        SEEN.with_borrow_mut(|seen| seen.add(site, values, Kind::Mark));
    }

    fn forked(&self) {
        SEEN.with(|seen| seen.try_borrow_mut().map(|mut seen| seen.pushed.clear())).ok();
    }
}
