//! A rare call that leaves its caller's first two arguments in their registers.
//!
//! Across an ordinary call, the caller keeps each argument in a register that it first has to save.
//! It does that on entry, so it pays even when the call is not made. Stable Rust has one calling
//! convention that preserves more, which is Windows', and it is there on every x86-64 system.

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn call_sparing_registers(work: impl FnOnce()) {
    use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

    /// A panic has to leave it as a value, because unwinding would not restore those registers.
    #[cold]
    #[inline(never)]
    #[expect(improper_ctypes_definitions, reason = "only Rust calls it")]
    extern "win64" fn call(work: impl FnOnce()) -> std::thread::Result<()> {
        catch_unwind(AssertUnwindSafe(work))
    }

    if let Err(panic) = call(work) {
        resume_unwind(panic);
    }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline]
pub fn call_sparing_registers(work: impl FnOnce()) {
    work();
}
