//! Launches one kernel under two ranges: one that covers only the launch, and one with `sync` that
//! covers the kernel too. It builds with no CUDA toolkit, and needs only a driver to run.
//!
//! ```sh
//! nsys profile -t nvtx,cuda -o report target/release/cuda-example
//! nsys stats -r nvtx_sum,nvtx_gpu_proj_sum report.nsys-rep
//! ncu --nvtx --nvtx-include 'demo@launch only/' target/release/cuda-example
//! ```

use cudarc::driver::{
    CudaContext, CudaFunction, CudaStream, DriverError, LaunchConfig, PushKernelArg,
};
use cudarc::nvrtc::Ptx;
use range_core::nvtx_range;
use std::sync::Arc;

/// About 10 ms.
const CYCLES: u64 = 20_000_000;

struct Spinner {
    stream: Arc<CudaStream>,
    kernel: CudaFunction,
}

#[nvtx_range(domain = "demo", fields(cycles))]
impl Spinner {
    #[nvtx_range("launch only")]
    fn launch(&self, cycles: u64) -> Result<(), DriverError> {
        let mut launch = self.stream.launch_builder(&self.kernel);
        // SAFETY: the kernel takes one `u64`, and touches no memory.
        unsafe { launch.arg(&cycles).launch(LaunchConfig::for_num_elems(1)) }.map(drop)
    }

    #[nvtx_range("launch and wait", sync)]
    fn launch_synced(&self, cycles: u64) -> Result<(), DriverError> {
        self.launch(cycles)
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
    println!("Launched 10 kernels.");
    Ok(())
}
