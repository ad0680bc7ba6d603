//! Functions that are specific to ROCTx. They do nothing unless the `roctx` feature is on.
//!
//! | Profiler | Is detected by | Its library |
//! |---|---|---|
//! | `rocprofv3 --marker-trace` | `ROCPROF_MARKER_API_TRACE=1` | `librocprofiler-sdk-roctx.so` |
//! | `rocprofv3 --kernel-rename` | `ROCPROF_KERNEL_RENAME=1` | The same. It is sent no marks, because they would disturb its kernel names. |
//! | `rocprofv2 --roctx-trace` | `ROCPROFILER_ROCTX_TRACE=1` | `libroctx64.so` |
//! | `rocprof --roctx-trace` | `roctx` in `ROCTRACER_DOMAIN` | The same. It attaches when the HSA runtime starts, and gets no range that began before. |
//! | rocprof-sys | `ROCPROFSYS_SCRIPT_PATH` | Either |
//! | Any other | Your call of `range_core::roctx::attach()` | Either |
//!
//! range-core uses the library if it is already loaded, and otherwise loads it. If that fails, it
//! warns on stderr. A library that is merely linked in doesn't turn ranges on.
//!
//! ROCTx takes only text, so values become part of the name, and the profiler shows a separate row
//! for each set of values.
//!
//! | In range-core | In ROCTx |
//! |---|---|
//! | Args, fields and a payload | After the name: `load (rows=3, payload=4)` |
//! | Recorded values | A mark: `load (status="ok")` |
//! | A counter | A mark: `queue (value=5)` |
//! | `name_thread` | The thread's name, with the newer library. A thread that was named before `attach()` gets no name, unless it is the thread that calls `attach()`. |
//! | Domain, category and colour | Nothing |

/// Sends ranges to ROCTx from now on, even if no profiler has announced itself in the environment.
///
/// AMD's own profilers don't need this call; it is for other tools. It uses the ROCTx library that
/// the program has loaded, and otherwise loads one. If that fails, it prints a warning.
///
/// ```
/// range_core::roctx::attach();
/// ```
pub fn attach() {
    #[cfg(feature = "roctx")]
    crate::engine::with_profilers(crate::engine::install_roctx);
}
