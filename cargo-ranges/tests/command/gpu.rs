//! GPU time, against the stand-ins for CUDA and CUPTI in `tests/cuda`.

use crate::project::{Printed, Project, ROOT};
use std::path::Path;
use std::process::Command;

/// `DRIVER` stands for the name of the driver's library.
const PROGRAM: &str = r#"
use std::ffi::{CStr, CString, c_char};
unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: i32) -> usize;
    fn dlsym(library: usize, name: *const c_char) -> extern "C" fn(usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize) -> u32;
}
fn call(name: &CStr, given: &[usize]) {
    let [a, b, c, d, e, f, g, h, i, j, k] = std::array::from_fn(|at| *given.get(at).unwrap_or(&0));
    let driver = CString::new(DRIVER).unwrap();
    assert_eq!(unsafe { dlsym(dlopen(driver.as_ptr(), 2), name.as_ptr()) }(a, b, c, d, e, f, g, h, i, j, k), 0);
}
fn step() {
    let parameters = [&30_000_000_usize];
    for _ in 0..2 {
        call(c"cuLaunchKernel", &[c"gemm".as_ptr() as usize, 1, 1, 1, 1, 1, 1, 0, 0, parameters.as_ptr() as usize]);
    }
}
fn main() {
    let mut context = 0;
    call(c"cuInit", &[0]);
    call(c"cuDevicePrimaryCtxRetain", &[&raw mut context as usize, 0]);
    call(c"cuCtxSetCurrent", &[context]);
    step();
    call(c"cuCtxSynchronize", &[]);
}"#;

#[test]
#[ignore = "needs CUDA's headers"]
fn each_function_gets_its_gpu_time_whether_or_not_the_source_names_cuda() {
    let project = Project::new("kernels", "");
    let headers = Path::new(&std::env::var_os("CUDA_HEADERS").unwrap()).join("13");
    for (source, library, needs) in
        [("cuda.c", "libcuda.so.1", None), ("cupti.c", "libcupti.so.13", Some("libcuda.so.1"))]
    {
        let mut cc = Command::new("cc");
        cc.current_dir(&project.0)
            .arg(format!("{ROOT}/tests/cuda/{source}"))
            .args(needs)
            .arg("-isystem")
            .arg(&headers);
        Printed::of(
            cc.args(["-shared", "-fPIC", &format!("-Wl,-soname,{library}"), "-o", library]),
            0,
        );
    }
    for driver in [r#""libcuda.so.1""#, r#"["libcu", "da.so.1"].concat()"#] {
        project.file("src/main.rs", &PROGRAM.replace("DRIVER", driver));
        let printed = Printed::of(project.command("run").env("LD_LIBRARY_PATH", &project.0), 0);
        let step = printed.err.lines().find(|line| line.ends_with("kernels::step")).unwrap();
        assert!(
            step.contains(" 60.0 ms ") && !printed.err.contains("GPU time is missing"),
            "{}",
            printed.err
        );
    }
}
