//! What only ROCTx has. Without the `roctx` feature, this does nothing.

/// Sends ranges to ROCTx from now on, although no profiler announced itself.
///
/// AMD's own profilers need no such call. This is for other tools. It takes the ROCTx library that
/// the program has loaded, or else loads one, or else warns.
///
/// ```
/// range_core::roctx::attach();
/// ```
pub fn attach() {
    #[cfg(feature = "roctx")]
    crate::engine::attach(range_backend_roctx::load);
}
