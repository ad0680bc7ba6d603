//! The callbacks through which a user of this crate learns of launches and their times.

/// Receives launches, waits and finished work. The functions are called from inside CUDA, so they
/// must not call CUDA. The [crate] has an example.
pub trait Listener {
    /// The time in nanoseconds since 1970, on a clock that never jumps. All the times that the
    /// listener gets are on this clock.
    fn now() -> u64;

    /// This thread is about to launch a kernel, a copy, a memset or a whole graph.
    ///
    /// If `expects_work` is `true`, [`finished`](Self::finished) should later report work with this
    /// `launch`. If it never does, a record is missing.
    fn launched(launch: u32, expects_work: bool);

    /// This thread has done nothing but wait for the device, from the time `since` until now.
    fn waited(since: u64);

    /// Reports work that has finished on the device. The calls come some time after the launch, on
    /// any thread, and in any order. One launch may lead to any number of calls.
    fn finished(work: &Work<'_>);

    /// `count` records were dropped, because CUPTI had no room for them, or because their work had
    /// no times yet at a [forced flush](crate::Flush::Forced).
    fn dropped(count: u64);

    /// The program uses a context that it made before the attach, so its first launches may have been missed.
    fn found_older_context();

    /// CUPTI has given this error after the attach, so work may be missing from now on.
    fn failed(code: u32);
}

/// A kernel, a copy or a memset that has run.
#[derive(Clone, Copy, Debug)]
pub struct Work<'a> {
    /// The id that [`Listener::launched`] got for the launch of this work.
    pub launch: u32,
    /// The mangled name of a kernel, or a description of a copy or a memset. [`demangle`] takes
    /// either.
    pub symbol: &'a [u8],
    /// The number of the device that ran the work.
    pub device: u32,
    /// CUPTI's id for the stream that the work ran in.
    pub stream: u32,
    /// When the work began on the device, on the clock of [`Listener::now`].
    pub began: u64,
    /// How long the work ran on the device, in nanoseconds.
    pub nanos: u64,
    /// How many bytes a copy or a memset wrote. It is `None` for a kernel.
    pub bytes: Option<u64>,
}

/// The name of a kernel as it is written in its C++ or Rust source.
///
/// ```
/// use range_backend_cupti::demangle;
///
/// assert_eq!(demangle(b"_Z4axpyIfEvPT_i"), "axpy<float>");
/// assert_eq!(demangle(b"_ZN7kernels3add17h0123456789abcdefE"), "kernels::add");
/// assert_eq!(demangle(b"f"), "f");
/// ```
#[must_use]
pub fn demangle(symbol: &[u8]) -> String {
    let text = String::from_utf8_lossy(symbol);
    let of_rust = || Some(format!("{:#}", rustc_demangle::try_demangle(&text).ok()?));
    let of_cpp = || {
        let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
        cpp_demangle::Symbol::new(symbol).ok()?.demangle(&options).ok()
    };
    // A plain name such as `f` would pass for a mangled type.
    let demangled = text.starts_with('_').then(|| of_rust().or_else(of_cpp)).flatten();
    demangled.unwrap_or_else(|| text.into_owned())
}
