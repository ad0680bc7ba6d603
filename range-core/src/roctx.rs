//! What only ROCTx has. Without the `roctx` feature, this does nothing.
//!
//! | Profiler | Is known by | Its library |
//! |---|---|---|
//! | `rocprofv3 --marker-trace` | `ROCPROF_MARKER_API_TRACE=1` | `librocprofiler-sdk-roctx.so` |
//! | `rocprofv3 --kernel-rename` | `ROCPROF_KERNEL_RENAME=1` | The same. It gets no marks, which would upset its names. |
//! | `rocprofv2 --roctx-trace` | `ROCPROFILER_ROCTX_TRACE=1` | `libroctx64.so` |
//! | `rocprof --roctx-trace` | `roctx` in `ROCTRACER_DOMAIN` | The same. It attaches when the HSA runtime starts, and gets no range that began before. |
//! | rocprof-sys | `ROCPROFSYS_SCRIPT_PATH` | Either |
//! | Any other | Your call of `range_core::roctx::attach()` | Either |
//!
//! range-core takes the library that is loaded already, or else loads it, or else warns on stderr. A
//! library that is merely linked in doesn't turn ranges on.
//!
//! ROCTx takes only text, so each set of values is a row of its own there.
//!
//! | Here | There |
//! |---|---|
//! | Args, fields and a payload | After the name: `load (rows=3, payload=4)` |
//! | Recorded values | A mark: `load (status="ok")` |
//! | A counter | A mark: `queue (value=5)` |
//! | `name_thread` | A name, with the newer library. A thread that was named before `attach()` keeps none, unless it calls that. |
//! | Domain, category and colour | Nothing |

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
    crate::engine::with_profilers(crate::engine::install_roctx);
}
