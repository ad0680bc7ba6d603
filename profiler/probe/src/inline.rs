//! Counts a call in a dozen instructions, inlined into the marked function.
//!
//! A range that goes through range-core costs about a hundred instructions even if it is only
//! counted. Code that makes its own marks can go around range-core for those calls:
//!
//! 1. It begins a site's first range through range-core, inside [`Key::learn`].
//! 2. From then on, it tries [`Key::count`] and [`Key::count_slowly`] first. They fail if the call
//!    has to be timed, and the range then goes through range-core again.
//!
//! That is right only while the probe is the only backend, and the settings stay as they were.
//!
//! ```
//! use range_probe::inline::Key;
//!
//! // No probe is installed, so this range teaches nothing, and no call is counted.
//! let (key, ()) = Key::learn(|| ());
//! assert!(key == Key::UNKNOWN && key.count().is_none() && key.count_slowly().is_none());
//! ```

use crate::local::{registered_thread, slow_paths};
use crate::paths::SiteKey;
use crate::this_thread::{try_count, try_end_counted};
use range_backend::Token;
use std::num::NonZeroU64;

/// What the probe calls a site. Its number is never zero.
#[derive(Clone, Copy, PartialEq)]
pub struct Key(pub u64);

impl Key {
    /// No call is counted with this key.
    pub const UNKNOWN: Self = Self(SiteKey::new(u32::MAX - 1).0);

    /// Runs `begin`, which begins one push/pop range, and gives the key of that range's site. The
    /// key is unknown if the probe didn't get the range, or if the site has called itself.
    pub fn learn<R>(begin: impl FnOnce() -> R) -> (Self, R) {
        let node = || registered_thread().map(|thread| thread.paths.position().node());
        let (before, range) = (node().unwrap_or(0), begin());
        let site = node()
            .filter(|&after| after != before)
            .and_then(|after| (slow_paths()?.site_of)(after));
        (site.map_or(Self::UNKNOWN, |site| Self(SiteKey::new(site).0)), range)
    }

    /// Begins a call, if its path is being counted and is in this thread's cache.
    #[inline(always)]
    #[must_use]
    pub fn count(self) -> Option<Call> {
        try_count(SiteKey(self.0), None).and_then(|token| NonZeroU64::new(token.0)).map(Call)
    }

    /// Begins a call, if its path is being counted.
    #[must_use]
    pub fn count_slowly(self) -> Option<Call> {
        let token = (slow_paths().filter(|_| self != Self::UNKNOWN)?.count)(SiteKey(self.0))?;
        NonZeroU64::new(token.0).map(Call)
    }
}

/// A call that has begun. It fits in a register, even as an `Option`.
#[derive(Clone, Copy)]
pub struct Call(NonZeroU64);

/// The calls that [`Call::elsewhere`] makes have this bit, which the token of a counted call lacks.
const ELSEWHERE: NonZeroU64 = NonZeroU64::new(1 << 63).unwrap();

impl Call {
    /// Stands for a call that was not counted here, and that the caller knows by `id`. The top bit
    /// of `id` has to be clear.
    #[must_use]
    pub fn elsewhere(id: Token) -> Self {
        Self(ELSEWHERE | id.0)
    }

    /// Ends the call, if it was counted and is the innermost. Otherwise call
    /// [`end_slowly`](Self::end_slowly).
    #[inline(always)]
    #[must_use]
    pub fn try_end(self) -> bool {
        try_end_counted(Token(self.0.get()))
    }

    /// Ends a counted call that is out of order, or gives the id of a call from [`elsewhere`](Self::elsewhere).
    #[must_use]
    pub fn end_slowly(self) -> Option<Token> {
        let (bits, flag) = (self.0.get(), ELSEWHERE.get());
        if bits & flag != 0 {
            return Some(Token(bits ^ flag));
        }
        (slow_paths()?.end)(Token(bits));
        None
    }
}
