//! Automatic marks.
//!
//! A mark's first call goes through range-core, which applies the filter and tells the backends of
//! the site. If the probe turns out to be the only backend, the mark keeps the probe's [`Key`], and
//! from then on counts its calls [inline](range_probe::inline). Only timed calls still go through
//! range-core. A change of any setting makes every mark start again.

use range_backend::{Kind, Metadata};
use range_core::backend::{self, Range, Site};
use range_probe::inline::{Call, Key};
use range_sys::atomic_ref::AtomicRef;
use range_sys::guard::ErrnoGuard;
use range_sys::map::{Map, address, hash_number};
use range_sys::slab::Slab;
use range_sys::text::leak;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

/// Declares the [`Mark`] of the function or closure around it, and calls one of its methods. It
/// takes that method, the line, and what to add to the function's name.
#[macro_export]
macro_rules! mark {
    ($method:ident, $line:expr, $suffix:expr) => {{
        $crate::declare_mark!(__MARK, __Here: Mark = $line, $suffix);
        __MARK.$method()
    }};
}

/// Declares a static [`Mark`], [`Parallel`](crate::Parallel) or [`Worker`](crate::Worker) for the
/// function around it, and a type whose name has that of the function.
#[macro_export]
macro_rules! declare_mark {
    ($name:ident, $inside:ident: $kind:ident = $line:expr, $suffix:expr) => {
        enum $inside {}
        static $name: $crate::$kind = $crate::$kind::new(
            $crate::__core::any::type_name::<$inside>,
            $suffix,
            ($crate::__core::module_path!(), $crate::__core::file!(), $line),
        );
    };
}

/// The module, the file and the line of a mark.
pub type Source = (&'static str, &'static str, u32);

/// The value of [`Mark::key`] while no backend wants the mark's ranges.
const IDLE: u64 = 0;

/// How often the settings have changed. It is zero until [`start`], as nothing hears of changes before.
static VERSION: AtomicU64 = AtomicU64::new(0);

/// Every mark that has had a call.
static MARKS: Map<&Mark> = Map::new();

/// The open ranges that went through range-core. Keeping them here keeps stack frames small.
static RANGES: Slab<OpenRange> = Slab::new();

struct OpenRange {
    _range: Range,
}

// SAFETY: a range is removed by the function that inserted it, and so on the same thread.
unsafe impl Send for OpenRange {}

pub fn start() {
    fn forget_keys() {
        VERSION.fetch_add(1, SeqCst);
        MARKS.for_each(&mut |mark| mark.key.store(Key::UNKNOWN.0, SeqCst));
    }

    backend::watch_settings(&(forget_keys as fn()));
    forget_keys();
}

/// The static of one automatic mark. The [crate documentation](crate) has an example.
pub struct Mark {
    /// [`IDLE`], or a [`Key`].
    key: AtomicU64,
    site: AtomicRef<Site>,
    /// The name of a type inside the function.
    inside: fn() -> &'static str,
    suffix: &'static str,
    source: Source,
}

impl Mark {
    #[doc(hidden)]
    #[must_use]
    pub const fn new(inside: fn() -> &'static str, suffix: &'static str, source: Source) -> Self {
        Self {
            key: AtomicU64::new(Key::UNKNOWN.0),
            site: AtomicRef::empty(),
            inside,
            suffix,
            source,
        }
    }

    /// Begins a call, with the fast path inlined. That is for optimised code.
    #[inline(always)]
    pub fn enter_inline(&'static self) -> InlineGuard {
        InlineGuard(match self.key.load(Relaxed) {
            IDLE => None,
            key => Key(key).count().or_else(|| self.enter_slowly()),
        })
    }

    /// Begins a call, with only the test for an idle mark inlined. That is quicker in code that is not
    /// optimised, and takes less of its stack. It also costs an idle program the least.
    #[inline]
    pub fn enter(&'static self) -> Guard {
        Guard(if self.key.load(Relaxed) == IDLE { None } else { self.enter_outlined() })
    }

    #[cold]
    #[inline(never)]
    fn enter_outlined(&'static self) -> Option<Call> {
        std::mem::ManuallyDrop::new(self.enter_inline()).0
    }

    #[cold]
    #[inline(never)]
    fn enter_slowly(&'static self) -> Option<Call> {
        let key = Key(self.key.load(Relaxed));
        (key.0 != IDLE).then(|| key.count_slowly().or_else(|| self.begin_range(key)))?
    }

    fn begin_range(&'static self, key: Key) -> Option<Call> {
        let _errno = ErrnoGuard::save();
        let site = self.site();
        let begin = || site.begin(backend::Call::new());
        if key != Key::UNKNOWN {
            return Some(keep(begin()));
        }
        MARKS.find_or_add(hash_number(address(self)), |known| std::ptr::eq(*known, self), || self);
        let version = VERSION.load(SeqCst);
        let (key, range) = Key::learn(begin);
        let is_idle = site.is_idle();
        if version != 0 && (is_idle || backend::installed_count() == 1) {
            self.key.store(if is_idle { IDLE } else { key.0 }, SeqCst);
            if VERSION.load(SeqCst) != version {
                self.key.store(Key::UNKNOWN.0, SeqCst);
            }
        }
        Some(keep(range))
    }

    /// The mark's site in range-core.
    pub fn site(&'static self) -> Site {
        *self.site.get_or_insert_with(|| Site::new(self.metadata()))
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.key.load(Relaxed) == IDLE
    }

    pub(crate) fn metadata(&self) -> Metadata {
        let (module, file, line) = self.source;
        let function = backend::function_name((self.inside)());
        let name = leak(&format_args!("{function}{}", self.suffix));
        Metadata::from_static(name, Kind::PushPop).with_source(module, file, line)
    }
}

/// Keeps a range open until the call that is returned ends.
pub fn keep(range: Range) -> Call {
    Call::elsewhere(RANGES.insert(OpenRange { _range: range }))
}

#[cold]
#[inline(never)]
fn end_slowly(call: Call) {
    drop(call.end_slowly().and_then(|id| RANGES.remove(id)));
}

/// Ends a call from [`Mark::enter_inline`] when it is dropped.
pub struct InlineGuard(Option<Call>);

impl Drop for InlineGuard {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(call) = self.0
            && !call.try_end()
        {
            end_slowly(call);
        }
    }
}

/// Ends a call from [`Mark::enter`] when it is dropped.
pub struct Guard(pub(crate) Option<Call>);

impl Drop for Guard {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn end(call: Call) {
            drop(InlineGuard(Some(call)));
        }

        if let Some(call) = self.0 {
            end(call);
        }
    }
}
