//! Launches one kernel under two ranges: one that covers only the launch, and one with `sync` that
//! covers the kernel too. It builds with no CUDA toolkit, and needs only a driver to run. Then it
//! times some empty launches.
//!
//! ```sh
//! NVTX_RANGE_REPORT=1 target/release/cuda-example
//! nsys profile -t nvtx,cuda -o report target/release/cuda-example
//! nsys stats -r nvtx_sum,nvtx_gpu_proj_sum report.nsys-rep
//! ncu --nvtx --nvtx-include 'demo@launch only/' target/release/cuda-example
//! ```

use cudarc::driver::{
    CudaContext, CudaFunction, CudaStream, DriverError, LaunchConfig, PushKernelArg,
};
use cudarc::nvrtc::Ptx;
use range_core::nvtx_range;
use range_trace as _;
use std::sync::Arc;
use std::time::Instant;

/// About 10 ms.
const CYCLES: u64 = 20_000_000;

/// Fewer than a stream's queue holds.
const EMPTY_LAUNCHES: u32 = 500;

struct Spinner {
    stream: Arc<CudaStream>,
    kernel: CudaFunction,
}

#[nvtx_range(domain = "demo")]
impl Spinner {
    #[nvtx_range(skip)]
    fn spin(&self, cycles: u64) -> Result<(), DriverError> {
        let mut launch = self.stream.launch_builder(&self.kernel);
        // SAFETY: the kernel takes one `u64`, and touches no memory.
        unsafe { launch.arg(&cycles).launch(LaunchConfig::for_num_elems(1)) }.map(drop)
    }

    #[nvtx_range("launch only", fields(cycles))]
    fn launch(&self, cycles: u64) -> Result<(), DriverError> {
        self.spin(cycles)
    }

    #[nvtx_range("launch and wait", fields(cycles), sync)]
    fn launch_synced(&self, cycles: u64) -> Result<(), DriverError> {
        self.spin(cycles)
    }

    #[nvtx_range("empty")]
    fn launch_empty(&self) -> Result<(), DriverError> {
        self.spin(0)
    }
}

fn main() -> Result<(), DriverError> {
    // SAFETY: this loads the system's CUDA driver, if there is one.
    let has_driver = unsafe { cudarc::driver::sys::is_culib_present() };
    if !has_driver || !CudaContext::device_count().is_ok_and(|count| count > 0) {
        println!("There is no CUDA device here, so nothing was launched.");
        return Ok(());
    }

    let context = CudaContext::new(0)?;
    let stream = context.new_stream()?;
    let kernel =
        context.load_module(Ptx::from_src(include_str!("spin.ptx")))?.load_function("spin")?;
    range_core::nvtx::name_cuda_device(context.ordinal(), "the demo's device");
    // SAFETY: the stream is alive.
    unsafe { range_core::nvtx::name_cuda_stream_unchecked(stream.cu_stream().cast(), "spins") };
    range_core::set_sync(move || _ = context.synchronize());

    let spinner = Spinner { stream, kernel };
    for _ in 0..5 {
        spinner.launch(CYCLES)?;
        spinner.launch_synced(CYCLES)?;
    }
    spinner.stream.synchronize()?;
    let began = Instant::now();
    (0..EMPTY_LAUNCHES).try_for_each(|_| spinner.launch_empty())?;
    println!("A launch took {} ns.", (began.elapsed() / EMPTY_LAUNCHES).as_nanos());
    spinner.stream.synchronize()?;
    Ok(())
}
