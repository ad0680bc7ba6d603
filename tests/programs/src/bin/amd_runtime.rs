//! A marked `main` that starts the HSA runtime, as the first HIP call does.

#[range_core::nvtx_range]
fn main() {
    range_core::nvtx_block!("load", {});
    // SAFETY: the name is a C string, and that function takes no arguments.
    let status = unsafe {
        let init = libc::dlsym(libc::RTLD_DEFAULT, c"hsa_init".as_ptr());
        assert!(!init.is_null());
        std::mem::transmute::<*mut libc::c_void, extern "C" fn() -> i32>(init)()
    };
    assert_eq!(status, 0);
    range_core::nvtx_block!("launch", {});
}
