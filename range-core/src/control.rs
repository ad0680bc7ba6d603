//! The run-time controls. They exist in every build, so callers need no `cfg`.

use crate::engine;
use crate::filter::{self, FilterError};
use core::fmt::Display;
use core::time::Duration;

/// Switches all ranges on or off, at any time and from any thread.
///
/// A range that is open still closes. A program starts switched on, unless the environment has
/// `NVTX_DISABLE=1`. After a change, each site has to find out again which backends listen to it,
/// so call this between phases and not in a loop.
///
/// ```
/// range_core::set_enabled(false); // keep the warm-up off the timeline
/// assert!(!range_core::is_enabled());
/// range_core::set_enabled(true);
/// ```
pub fn set_enabled(enabled: bool) {
    engine::set_enabled(enabled);
}

/// Whether ranges are switched on. It is always `false` when they are compiled out.
///
/// ```
/// let before = range_core::is_enabled();
/// range_core::set_enabled(false);
/// range_core::set_enabled(before);
/// assert_eq!(range_core::is_enabled(), before);
/// ```
#[must_use]
pub fn is_enabled() -> bool {
    engine::is_enabled()
}

/// Whether a range opened on this thread now would reach a tool. The filter is not considered.
///
/// ```
/// if range_core::is_listening() {
///     // Work that is only worth doing under a profiler, such as naming CUDA streams.
/// }
/// ```
#[must_use]
pub fn is_listening() -> bool {
    engine::is_listening()
}

/// Picks ranges by module, function, name, category or domain, replacing `NVTX_RANGE_FILTER`.
///
/// A filter is a comma-separated list of entries. An entry that starts with `-` excludes the ranges
/// that it matches, and any other entry includes them.
///
/// | Entry | Matches |
/// |---|---|
/// | `app::io`, `app::Tensor::shape` | The ranges written in that module, and those whose name is that path or lies under it. |
/// | `name=*::shape`, `category=fwd`, `domain=io` | That text, with `*` for any run of characters. |
///
/// If several entries match a range, the strongest decides: `name`, then `category`, then `domain`,
/// then the longest path. Among equally strong entries, the last wins. A range that no entry
/// matches is excluded, unless every entry is an exclusion, so `""` admits everything. An excluded
/// range has the same overhead as one that no tool listens to.
///
/// - A module is matched in any letter case, and `-` may stand for `_`. A name is case-sensitive.
///   Type arguments in a name are ignored, and `<app::Tensor as Add>::add` counts as
///   `app::Tensor::add`.
/// - A function whose range has an explicit name is matched by that name, and a formatted name by
///   its template. If there is also a module `app::tensor`, the entry `app::Tensor` matches that
///   module too; `name=app::Tensor::*` matches only the type's functions.
/// - `domain=default` matches the ranges that have no domain.
/// - Spaces around entries don't matter. Text with a comma outside `<..>` needs double quotes.
/// - If one site has several names, as with `generics` or `name = T::NAME`, and only some of them
///   are excluded, each call still costs a lookup.
/// - A malformed `NVTX_RANGE_FILTER` gets one warning and is ignored. Each entry of that variable
///   that matched no range while a tool listened gets one warning at exit.
///
/// ```
/// range_core::set_filter("app, -app::io, -name=*::shape")?;
/// # Ok::<(), range_core::FilterError>(())
/// ```
///
/// # Errors
///
/// If an entry has none of those forms. The filter then stays as it was.
pub fn set_filter(filter: &str) -> Result<(), FilterError> {
    filter::check(filter)?;
    engine::set_filter(filter);
    Ok(())
}

/// Mutes each push/pop site whose calls average less than `limit`, replacing `NVTX_RANGE_THROTTLE`.
///
/// While a tool listens, a site's calls are timed in batches of 1,000. After a batch that averages
/// less than `limit`, the site emits the mark `muted: NAME`, and from then on has the same overhead
/// as a site that no tool listens to. Each call of this function unmutes all sites.
///
/// If the throttle has never been set, range-trace samples the ranges that are too short to time,
/// and other tools get every call. Passing `None` makes range-trace record every call too.
///
/// ```
/// range_core::set_throttle(Some(std::time::Duration::from_micros(5)));
/// ```
///
/// - A muted site stays muted if its calls become slow, and their time then looks like the caller's
///   own. Set the throttle again between phases, such as after a warm-up on small inputs.
/// - A range around a kernel launch may take only microseconds. To keep such ranges, set `limit`
///   below their duration, or use the filter instead.
/// - Start/end ranges and marks are never muted. With `generics`, each instantiation is timed and
///   muted separately.
pub fn set_throttle(limit: Option<Duration>) {
    engine::set_throttle(limit);
}

/// Sets the hook that makes a range with the option `sync` cover the device work that it launched.
///
/// While a tool listens to such a range, the hook is called before the range opens and before it
/// closes. Marked code in the hook opens no range. A panic in the hook propagates, and leaves no
/// range open.
///
/// ```
/// # struct Device;
/// # impl Device { fn synchronize(&self) -> Result<(), ()> { Ok(()) } fn launch(&self) {} }
/// # let device = Device;
/// range_core::set_sync(move || _ = device.synchronize());
///
/// #[range_core::nvtx_range(sync)]
/// fn matmul(device: &Device) {
///     device.launch();
/// }
/// ```
pub fn set_sync(hook: impl Fn() + Send + Sync + 'static) {
    engine::set_sync(hook);
}

/// Names this thread in every tool that listens now or later.
///
/// Nsight truncates a name from `std::thread` to 15 bytes, but keeps the whole of a name that is
/// set here. Unless ranges are compiled out, `name` is formatted immediately, so that a tool that
/// attaches later can get it.
///
/// ```
/// let index = 3;
/// range_core::name_thread(format_args!("decoder for stream {index}"));
/// ```
#[inline]
pub fn name_thread(name: impl Display) {
    engine::name_thread(&name);
}
