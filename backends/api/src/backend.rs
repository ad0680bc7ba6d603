//! The trait through which range-core's engine calls a backend.

use crate::field::Fields;
use crate::metadata::Metadata;
use crate::values::{Token, Values};

/// A receiver of ranges, marks and counter samples, such as NVTX or a recorder.
///
/// ```
/// # use range_backend::{Backend, Metadata, Token, Values};
/// struct Print;
///
/// impl Backend for Print {
///     type Site = &'static str;
///
///     fn register(&self, metadata: &'static Metadata) -> Option<Self::Site> {
///         Some(metadata.name())
///     }
///
///     fn begin(&self, name: &Self::Site, values: &Values<'_>) -> Token {
///         println!("begin {}", values.name().unwrap_or(name));
///         Token::default()
///     }
///
///     fn end(&self, name: &Self::Site, _: Token) {
///         println!("end {name}");
///     }
/// }
/// ```
///
/// # The contract
///
/// | Topic | What holds |
/// |---|---|
/// | Balance | Each `begin` gets one `end`, with the same site and token, even after the backend is uninstalled or ranges are switched off. |
/// | Threads | Methods run on the marked code's thread, and on many threads at once. A push/pop range ends on the thread that began it, innermost first. A start/end range may get `record` and `end` on any thread. |
/// | Sites | `register` is called once for each site, before the site's first range. Other threads wait for that call, but after a second they call `register` themselves. The result is never dropped. |
/// | Re-entry | Marked code that a method calls opens no range. range-core holds no lock while it calls a method, so the method may switch ranges on or off, change the filter, or wait for another thread. |
/// | Your other code | Code outside these methods is not protected from re-entry. Hold a `ReentrancyGuard` wherever that code takes a lock that your methods take too, or a marked allocator can cause a deadlock. |
/// | Unusual places | A method may run inside an allocator, in a thread-local's destructor, or during unwinding. Use `try_with` on thread-locals. range-core restores `errno` for you. |
/// | Panics | A panic in a method unwinds through the marked code, and aborts the process if that code is unwinding already. Other backends still end their ranges. |
/// | `fork` | In the child, `forked` runs first. Only the forking thread is alive there, so any lock of yours may stay locked for ever. Sites are registered again. The ranges that were open belong to the parent, and get no `end`. |
/// | Values | Values are borrowed until the method returns. A formatted name and each value's text have at most 4,096 bytes, and no NUL. |
/// | Later releases | A later release may add kinds of site, types of value, and methods that have defaults. |
///
/// # Futures and parents
///
/// A push/pop range is the child of the range that is open around it on its thread. A backend can
/// learn of two other relations between ranges:
///
/// - [`Values::parent`] is the token of the range that `parent =` named, which may be on any
///   thread.
/// - A future with `per_poll` gets a push/pop range for each poll, as does each entry of a
///   `tracing` span. A backend that [follows futures](Self::follows_futures) is also told when the
///   future is created and when it ends, and finds the future's token in [`Values::future`] of each
///   poll.
///
/// A backend gets only tokens that it has given out itself, so any number of backends can follow one request.
/// `examples/request_tree.rs` in the repository prints the tree of each request in this way.
pub trait Backend: Sync + 'static {
    /// The backend's own data for one site. It is never dropped.
    type Site: Sync + 'static;

    /// Registers a site with the backend, before the site's first range. Return `None` to receive
    /// nothing from this site.
    ///
    /// This is called once for each site, and once more in the child of a `fork`. Other threads
    /// that reach the site wait for the result, but after a second they call `register` themselves.
    fn register(&self, metadata: &'static Metadata) -> Option<Self::Site>;

    /// Whether the backend wants ranges from this thread now. A site's options are evaluated only
    /// if some backend is listening.
    #[inline(always)]
    fn is_listening(&self) -> bool {
        true
    }

    /// Like [`is_listening`](Self::is_listening), but for one site.
    #[inline(always)]
    fn is_listening_to(&self, _site: &Self::Site) -> bool {
        self.is_listening()
    }

    /// Whether `is_listening_to`, `begin`, `end`, `mark` and `sample` all leave `errno` as they found it.
    ///
    /// If so, range-core does not save and restore `errno` around those methods, which saves a few
    /// nanoseconds.
    #[inline]
    fn keeps_errno(&self) -> bool {
        false
    }

    /// Reports that a range of this site was not opened, because its thread was inside a backend or
    /// held a `ReentrancyGuard`.
    ///
    /// This may run in a signal handler, and must call no marked code.
    fn refused(&self, _site: &Self::Site) {}

    /// Begins a range, and gives the token for its [`end`](Self::end).
    fn begin(&self, site: &Self::Site, values: &Values<'_>) -> Token;

    /// Adds fields to an open range. A later value replaces an earlier value of the same name.
    ///
    /// For a push/pop range, this is called on the range's own thread, but the range may not be the
    /// innermost one there.
    fn record(&self, _site: &Self::Site, _token: Token, _fields: Fields<'_>) {}

    /// Ends a range. Every range that began gets this, even if the backend is no longer installed.
    fn end(&self, site: &Self::Site, token: Token);

    /// Marks an instant.
    fn mark(&self, _site: &Self::Site, _values: &Values<'_>) {}

    /// Receives a sample of a counter. The sample's value is the [`payload`](Values::payload).
    fn sample(&self, _site: &Self::Site, _values: &Values<'_>) {}

    /// Whether the backend wants [`begin_future`](Self::begin_future) for the futures of this push/pop site.
    ///
    /// range-core asks once for each site. Following a future costs one allocation from the
    /// system's allocator, unless the future is [untracked](Token::UNTRACKED).
    fn follows_futures(&self, _site: &Self::Site) -> bool {
        false
    }

    /// Reports that a future has been created on this thread. Returns the token that the future's
    /// polls will have in [`Values::future`].
    ///
    /// If the future was created before the backend was installed, this is called just before the
    /// first poll that the backend sees.
    fn begin_future(&self, _site: &Self::Site, _values: &Values<'_>) -> Token {
        Token::default()
    }

    /// Adds fields to a future as a whole, from any thread. `nvtx_record!` adds them to the poll in progress instead.
    fn record_future(&self, _site: &Self::Site, _future: Token, _fields: Fields<'_>) {}

    /// Reports that a future has completed or has been dropped. This may be called on any thread,
    /// and for a future that was never polled.
    ///
    /// At a site that [ends with its last poll](Metadata::ends_with_last_poll), this call may come
    /// long after the future's work has finished.
    fn end_future(&self, _site: &Self::Site, _future: Token) {}

    /// Names the thread that has this `thread_id()`. When a backend is installed, this is also
    /// called for each living thread that was named earlier.
    fn name_thread(&self, _thread_id: u64, _name: &str) {}

    /// Runs in the child of a `fork`, where only the forking thread lives on, if the backend has
    /// ever been installed. The ranges that are open belong to the parent, and don't end here.
    fn forked(&self) {}

    /// Runs after `set_enabled` has switched ranges on or off.
    fn switched(&self, _is_enabled: bool) {}
}
