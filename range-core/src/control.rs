//! The run-time controls. They exist in every build, so callers need no `cfg`.

use crate::engine;
use crate::filter::{self, FilterError};
use core::fmt::Display;
use core::time::Duration;

/// Switches all ranges on or off, at any time and from any thread.
///
/// A range that is open still closes. A program starts switched on, unless the environment has
/// `NVTX_DISABLE=1`. After a change, each range site works out anew who listens to it, so call this
/// between phases and not in a loop.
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

/// Whether a range opened on this thread now would reach a tool, the filter aside.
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
/// A filter is a list of entries, each after a `-` if it excludes.
///
/// | Entry | Matches |
/// |---|---|
/// | `app::io`, `app::Tensor::shape` | The ranges written in that module, and those whose name is that path or lies under it. |
/// | `name=*::shape`, `category=fwd`, `domain=io` | That text, with `*` for any run of characters. |
///
/// `name` beats `category`, then `domain`, then the longest path. Of equals, the last wins. A range
/// that nothing matches is out, unless every entry excludes, so `""` admits everything. A range
/// that is filtered out costs what an idle one does.
///
/// - A module's letter case doesn't matter, nor does `-` for `_`. A name's does. Type arguments in a
///   name are ignored, and `<app::Tensor as Add>::add` counts as `app::Tensor::add`.
/// - A function with a name of its own goes by that name, and a formatted name by its template. Beside
///   a module `tensor`, `app::Tensor` matches the module too; `name=app::Tensor::*` is the type alone.
/// - `domain=default` is the ranges that have no domain.
/// - Spaces around entries don't matter. Text with a comma outside `<..>` needs double quotes.
/// - Where one site has several names, as with `generics` or `name = T::NAME`, dropping some of them
///   costs a lookup for each call.
/// - A malformed `NVTX_RANGE_FILTER` gets one warning and is ignored. An entry of it that matched no
///   range while a tool listened gets one warning at exit.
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

/// Mutes each push/pop range whose calls are quicker than `least`, replacing `NVTX_RANGE_THROTTLE`.
///
/// While a tool listens, a range's calls are timed in batches of 1,000. After a batch that averages
/// less than `least`, the range leaves the mark `muted: NAME`, and then costs what an idle one
/// does. Each call of this function unmutes them all.
///
/// With no throttle set, range-trace samples the ranges that are too short to time, and other tools
/// get every call. `None` makes range-trace record every call too.
///
/// ```
/// range_core::set_throttle(Some(std::time::Duration::from_micros(5)));
/// ```
///
/// - A muted site stays muted if its calls become slow, and their time then looks like the caller's
///   own. Set the throttle again between phases, such as after a warm-up on small inputs.
/// - A range around a kernel launch may take only microseconds. Keep the setting below that, or use the
///   filter.
/// - Start/end ranges and marks are never muted. With `generics`, each instantiation is judged by
///   itself.
pub fn set_throttle(least: Option<Duration>) {
    engine::set_throttle(least);
}

/// Sets the hook that makes a range with the option `sync` cover the device work that it launched.
///
/// While a tool listens to such a range, it calls the hook before it opens and before it closes.
/// Marked code in the hook opens no range. A panic in it propagates, and leaves no range open.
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
/// Nsight cuts the name that `std::thread` gives at 15 bytes, and keeps all of this one. Unless
/// ranges are compiled out, it is formatted at once, for the sake of a later tool.
///
/// ```
/// let index = 3;
/// range_core::name_thread(format_args!("decoder for stream {index}"));
/// ```
#[inline]
pub fn name_thread(name: impl Display) {
    engine::name_thread(&name);
}
