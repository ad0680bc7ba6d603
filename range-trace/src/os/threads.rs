//! A thread's name and its end. On Linux none of this allocates, so it works in a signal handler.

/// Lends `then` this thread's name.
///
/// `thread::current` panics in a thread's last destructors, and allocates in a thread that C has
/// started. A signal stack tells when it is safe: `std` gives one to its own threads, and takes it
/// away before any destructor runs. Otherwise the name comes from the kernel.
#[cfg(target_os = "linux")]
pub fn with_name(then: impl FnOnce(Option<&str>)) {
    let mut name = [0; 16];
    // SAFETY: a `stack_t` may be all zeros, and the kernel writes at most 16 bytes of a name.
    let is_running = unsafe {
        let mut stack: libc::stack_t = std::mem::zeroed();
        libc::sigaltstack(std::ptr::null(), &mut stack);
        libc::prctl(libc::PR_GET_NAME, name.as_mut_ptr());
        stack.ss_flags & libc::SS_DISABLE == 0
    };
    if range_sys::os::thread_id() == u64::from(std::process::id()) {
        then(Some("main"));
    } else if is_running {
        then(std::thread::current().name());
    } else {
        let name = std::ffi::CStr::from_bytes_until_nul(&name).unwrap_or_default();
        then(name.to_bytes().utf8_chunks().next().map(|chunk| chunk.valid()));
    }
}

/// Lends `then` this thread's name. `thread::current` panics in a thread's last destructors.
#[cfg(not(target_os = "linux"))]
pub fn with_name(then: impl FnOnce(Option<&str>)) {
    then(
        std::panic::catch_unwind(std::thread::current)
            .ok()
            .as_ref()
            .and_then(|thread| thread.name()),
    );
}

/// Has `handler` called when this thread ends, after the destructors of its thread-locals.
/// It has to be the same function every time.
#[cfg(unix)]
pub fn at_thread_exit(handler: &'static fn()) {
    use range_sys::once::Once;

    static KEY: Once<Option<libc::pthread_key_t>> = Once::new();

    unsafe extern "C" fn destructor(handler: *mut libc::c_void) {
        // SAFETY: the key's value is the `&'static fn()` below.
        unsafe { (*handler.cast::<fn()>())() };
    }

    /// A library that is unloaded must leave no destructor behind.
    extern "C" fn delete_key() {
        if let Some(&Some(key)) = KEY.get() {
            // SAFETY: the key exists, and this runs once.
            unsafe { libc::pthread_key_delete(key) };
        }
    }

    let key = KEY.get_or_init(|| {
        range_sys::os::at_exit(delete_key);
        let mut key = 0;
        // SAFETY: the pointer is valid.
        (unsafe { libc::pthread_key_create(&mut key, Some(destructor)) } == 0).then_some(key)
    });
    if let Some(key) = *key {
        // SAFETY: the key exists, unless the process is exiting. The call then fails.
        unsafe { libc::pthread_setspecific(key, std::ptr::from_ref(handler).cast()) };
    }
}

/// Has `handler` called when this thread ends.
#[cfg(not(unix))]
pub fn at_thread_exit(handler: &'static fn()) {
    struct Exit(std::cell::Cell<Option<fn()>>);

    impl Drop for Exit {
        fn drop(&mut self) {
            self.0.get().inspect(|handler| handler());
        }
    }

    thread_local!(static EXIT: Exit = const { Exit(std::cell::Cell::new(None)) });
    _ = EXIT.try_with(|exit| exit.0.set(Some(*handler)));
}

/// Runs `work` on a new thread, if one can be had. Unlike `thread::spawn`, this needs neither the global
/// allocator nor the loader's lock.
#[cfg(unix)]
pub fn spawn_bare(work: &'static fn()) -> bool {
    extern "C" fn run(work: *mut libc::c_void) -> *mut libc::c_void {
        // SAFETY: the argument is the `&'static fn()` below.
        unsafe { (*work.cast::<fn()>())() };
        std::ptr::null_mut()
    }

    // SAFETY: an id may be all zeros, the pointers are valid, and only a thread that exists is detached.
    super::signals::with_all_blocked(|| unsafe {
        let mut thread = std::mem::zeroed();
        let argument = std::ptr::from_ref(work).cast_mut().cast();
        let has_started = libc::pthread_create(&mut thread, std::ptr::null(), run, argument) == 0;
        if has_started {
            libc::pthread_detach(thread);
        }
        has_started
    })
}

/// Runs `work` on a new thread, if one can be had.
#[cfg(not(unix))]
pub fn spawn_bare(work: &'static fn()) -> bool {
    std::thread::Builder::new().spawn(work).is_ok()
}
