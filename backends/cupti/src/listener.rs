//! What a user of this crate is told.

/// Its functions are called from inside CUDA, and must not call that. The [crate] has an example.
pub trait Listener {
    /// Nanoseconds since 1970, on a clock that never jumps. All times are on this.
    fn now() -> u64;

    /// This thread is about to launch a kernel, a copy, a memset or a whole graph.
    ///
    /// If it `expects_work`, then work is missing unless [`finished`](Self::finished) tells of some.
    fn launched(launch: u32, expects_work: bool);

    /// This thread has done nothing but wait for the device, from then until now.
    fn waited(since: u64);

    /// Comes some time later, on any thread, and in any order. A launch may give any number of these.
    fn finished(work: &Work<'_>);

    /// CUPTI has had no room for so many records, or no times yet at a [forced flush](crate::Flush::Forced).
    fn dropped(count: u64);

    /// The program uses a context that it made before the attach, so its first launches may have been missed.
    fn found_older_context();

    /// CUPTI has given this error after the attach, so work may be missing from now on.
    fn failed(code: u32);
}

/// A kernel, a copy or a memset that has run.
#[derive(Clone, Copy, Debug)]
pub struct Work<'a> {
    /// What [`Listener::launched`] got.
    pub launch: u32,
    /// Its name, for [`demangle`].
    pub symbol: &'a [u8],
    /// The number of its device.
    pub device: u32,
    /// CUPTI's number for its stream.
    pub stream: u32,
    /// When it began on the device.
    pub began: u64,
    /// How long it ran there.
    pub nanos: u64,
    /// How much a copy or a memset wrote.
    pub bytes: Option<u64>,
}

/// The name of a kernel as its source has it, be that C++ or Rust.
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
