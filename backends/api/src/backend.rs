//! The trait between the engine and whatever listens to ranges.

use crate::field::Fields;
use crate::metadata::Metadata;
use crate::values::{Token, Values};

/// Something that ranges go to.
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
/// | Threads | Methods run on the marked code's thread, on many at once. A push/pop range ends on its own thread, innermost first. A start/end range may be recorded on and ended anywhere. |
/// | Sites | `register` comes once for each site, before its first range. Other threads wait for it, but after a second they ask for themselves. Its result is never dropped. |
/// | Re-entry | Marked code that a method calls opens no range. A method holds no lock of range-core's, so it may use the switch and the filter, or wait for another thread. |
/// | Your other code | It has no such guard. Hold a `ReentrancyGuard` wherever it takes a lock that your methods take too, or a marked allocator can deadlock it. |
/// | Unusual places | A method may run inside an allocator, in a thread-local's destructor, or during unwinding. Use `try_with` on thread-locals. `errno` is put back for you. |
/// | Panics | A panic unwinds through the marked code, and aborts it if that is unwinding already. Other backends still end their ranges. |
/// | `fork` | In the child, `forked` runs first, with only that thread alive, so any lock of yours may be held for ever. Sites are registered anew. The ranges that were open are the parent's, and get no `end`. |
/// | Values | They are borrowed for the call. A formatted name and each value's text have at most 4,096 bytes, and no NUL. |
/// | Later releases | They may add kinds, types of value, and methods that have defaults. |
///
/// # Futures and parents
///
/// A push/pop range is the child of the range that is open around it on its thread. Two things say more:
///
/// - [`Values::parent`] is the token of the range that `parent =` named, which may be on any thread.
/// - A future with `per_poll` gets a push/pop range for each poll, as does each entry of a `tracing` span. A backend
///   that [follows futures](Self::follows_futures) also hears when the future is made and when it is over, and finds
///   the future's token in [`Values::future`] of each poll.
///
/// A backend gets only tokens that it has given out itself, so any number of backends can follow one request.
/// `examples/request_tree.rs` in the repository prints the tree of each request in this way.
pub trait Backend: Sync + 'static {
    /// The backend's own data for one site. It is never dropped.
    type Site: Sync + 'static;

    /// Tells the backend of a site, before its first range. `None` means that it never wants any.
    ///
    /// This happens once for each site, and once more in the child of a `fork`. Other threads that
    /// reach the site wait for the answer, but after a second they ask for themselves.
    fn register(&self, metadata: &'static Metadata) -> Option<Self::Site>;

    /// Whether it wants ranges from this thread now. No option is evaluated unless a backend does.
    fn is_listening(&self) -> bool {
        true
    }

    /// [`is_listening`](Self::is_listening), for one site.
    #[inline]
    fn is_listening_to(&self, _site: &Self::Site) -> bool {
        self.is_listening()
    }

    /// Whether `is_listening_to`, `begin`, `end`, `mark` and `sample` all leave `errno` as they found it.
    ///
    /// range-core then need not save and restore `errno` around them, which takes a few nanoseconds.
    #[inline]
    fn keeps_errno(&self) -> bool {
        false
    }

    /// A range of this site was not opened, because its thread was inside a backend or held a `ReentrancyGuard`.
    ///
    /// This may run in a signal handler, and must call no marked code.
    fn refused(&self, _site: &Self::Site) {}

    /// Begins a range, and gives the token for its [`end`](Self::end).
    fn begin(&self, site: &Self::Site, values: &Values<'_>) -> Token;

    /// Adds fields to an open range. A later value replaces an earlier one of the same name.
    ///
    /// A push/pop range gets them on its own thread, though it may not be the innermost there.
    fn record(&self, _site: &Self::Site, _token: Token, _fields: Fields<'_>) {}

    /// Ends a range. Every range that began gets this, even if the backend is no longer installed.
    fn end(&self, site: &Self::Site, token: Token);

    /// Marks an instant.
    fn mark(&self, _site: &Self::Site, _values: &Values<'_>) {}

    /// Takes a sample of a counter, which is the [`payload`](Values::payload).
    fn sample(&self, _site: &Self::Site, _values: &Values<'_>) {}

    /// Whether the backend wants [`begin_future`](Self::begin_future) for the futures of this push/pop site.
    ///
    /// It is asked once for each site. Following a future costs one allocation from the system's allocator.
    fn follows_futures(&self, _site: &Self::Site) -> bool {
        false
    }

    /// A future has been made on this thread. Gives the token that its polls will have in [`Values::future`].
    ///
    /// For a future that is older than the backend, this comes just before the first poll that the backend sees.
    fn begin_future(&self, _site: &Self::Site, _values: &Values<'_>) -> Token {
        Token::default()
    }

    /// Adds fields to a future as a whole, from any thread. `nvtx_record!` adds them to the poll in progress instead.
    fn record_future(&self, _site: &Self::Site, _future: Token, _fields: Fields<'_>) {}

    /// A future has completed or has been dropped, on any thread. It may never have been polled.
    ///
    /// At a site that [ends with its last poll](Metadata::ends_with_last_poll), this may come long after the work.
    fn end_future(&self, _site: &Self::Site, _future: Token) {}

    /// Names the thread that has this `thread_id()`. A backend also hears, as it
    /// is installed, of the living threads that were named before.
    fn name_thread(&self, _thread_id: u64, _name: &str) {}

    /// Runs in the child of a `fork`, where only the forking thread lives on, if the backend has
    /// ever been installed. The ranges that are open belong to the parent, and don't end here.
    fn forked(&self) {}

    /// Runs after `set_enabled` has switched ranges on or off.
    fn switched(&self, _is_enabled: bool) {}
}
