//! A thread's name, its start and its end. On Linux none of this calls the global allocator.
//!
//! ```
//! range_sys::thread::with_name(|name| assert_eq!(name, Some("main")));
//! ```

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed};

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
        stack.ss_flags & libc::SS_DISABLE == 0 && stack.ss_size != SignalStack::SIZE
    };
    if crate::os::thread_id() == u64::from(std::process::id()) {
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

/// A stack for signal handlers, for one thread at a time. Its memory is made at its first use, and is
/// never freed.
#[cfg(target_os = "linux")]
#[derive(Default)]
pub struct SignalStack(core::sync::atomic::AtomicPtr<u8>);

#[cfg(target_os = "linux")]
impl SignalStack {
    /// No stack from `std` has this size, so [`with_name`] can tell the two apart.
    const SIZE: usize = 64 * 1024 - 16;

    /// A stack that has no memory yet.
    #[must_use]
    pub const fn new() -> Self {
        Self(core::sync::atomic::AtomicPtr::new(core::ptr::null_mut()))
    }

    /// Makes this the signal stack of this thread, unless that has one which is not to be replaced.
    ///
    /// # Safety
    ///
    /// No other thread may get this stack until this thread has ended.
    pub unsafe fn install(&self, replace: Replace) {
        // SAFETY: a `stack_t` may be all zeros, and the memory is this thread's alone.
        unsafe {
            let mut old: libc::stack_t = std::mem::zeroed();
            libc::sigaltstack(std::ptr::null(), &mut old);
            let is_replaced = replace == Replace::Smaller && old.ss_size < Self::SIZE;
            if old.ss_flags & libc::SS_DISABLE != 0 || is_replaced {
                if self.0.load(Relaxed).is_null() {
                    self.0.store(crate::arena::new_chunks(Self::SIZE), Relaxed);
                }
                let ss_sp = self.0.load(Relaxed).cast();
                let new = libc::stack_t { ss_sp, ss_flags: 0, ss_size: Self::SIZE };
                libc::sigaltstack(&new, std::ptr::null_mut());
            }
        }
    }
}

/// Which signal stack a [`SignalStack`] takes the place of.
#[cfg(target_os = "linux")]
#[derive(Clone, Copy, PartialEq)]
pub enum Replace {
    /// None at all.
    Nothing,
    /// Any that is smaller, as that of `std` is.
    Smaller,
}

/// Has `handler` called when this thread ends, after the destructors of its thread-locals.
/// It has to be the same function every time.
#[cfg(unix)]
pub fn at_exit(handler: &'static fn()) {
    use crate::once::Once;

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
        crate::os::at_exit(delete_key);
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
pub fn at_exit(handler: &'static fn()) {
    struct Exit(std::cell::Cell<Option<fn()>>);

    impl Drop for Exit {
        fn drop(&mut self) {
            self.0.get().inspect(|handler| handler());
        }
    }

    std::thread_local!(static EXIT: Exit = const { Exit(std::cell::Cell::new(None)) });
    _ = EXIT.try_with(|exit| exit.0.set(Some(*handler)));
}

/// Runs `work` on a new thread, if one can be had. Unlike `thread::spawn`, this needs neither the global
/// allocator nor the loader's lock.
#[cfg(unix)]
pub fn spawn_bare<F: Fn() + Sync>(work: &'static F) -> bool {
    extern "C" fn run<F: Fn()>(work: *mut libc::c_void) -> *mut libc::c_void {
        // SAFETY: the argument is the `&'static F` below.
        unsafe { (*work.cast::<F>())() };
        std::ptr::null_mut()
    }

    // SAFETY: an id may be all zeros, the pointers are valid, and only a thread that exists is detached.
    with_signals_blocked(|| unsafe {
        let mut thread = std::mem::zeroed();
        let argument = std::ptr::from_ref(work).cast_mut().cast();
        let has_started =
            libc::pthread_create(&mut thread, std::ptr::null(), run::<F>, argument) == 0;
        if has_started {
            libc::pthread_detach(thread);
        }
        has_started
    })
}

/// Runs `work` on a new thread, if one can be had.
#[cfg(not(unix))]
pub fn spawn_bare<F: Fn() + Sync>(work: &'static F) -> bool {
    std::thread::Builder::new().spawn(work).is_ok()
}

/// Names this thread, and gives it an empty table of descriptors of its own where the kernel can. The
/// files that it opens then take no number from the program, and the program can't close them.
pub fn isolate(_name: &core::ffi::CStr) {
    // SAFETY: the name is a C string. The descriptors are closed only in this thread's copy.
    #[cfg(target_os = "linux")]
    unsafe {
        const CLOSE_RANGE_UNSHARE: libc::c_uint = 2;
        libc::prctl(libc::PR_SET_NAME, _name.as_ptr());
        libc::syscall(libc::SYS_close_range, 0, libc::c_uint::MAX, CLOSE_RANGE_UNSHARE);
    }
}

/// A thread that `spawn` starts has every signal blocked, so it takes none that the program waits for.
pub fn with_signals_blocked<R>(spawn: impl FnOnce() -> R) -> R {
    // SAFETY: a set may be all zeros, and the pointers are valid.
    #[cfg(unix)]
    unsafe {
        let [mut all, mut before]: [libc::sigset_t; 2] = core::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_BLOCK, &all, &mut before);
        let spawned = spawn();
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, core::ptr::null_mut());
        spawned
    }
    #[cfg(not(unix))]
    spawn()
}

/// Tells another process whether a thread is still alive, if both have it in shared memory.
///
/// On Linux it is a robust mutex. The kernel marks such a mutex when its owner ends for any reason,
/// which includes `_exit`, `exec`, SIGKILL and a crash. All zeros is a lifeline that nobody holds.
///
/// ```
/// let lifeline = &*Box::leak(Box::<range_sys::thread::Lifeline>::default());
/// let was_held = std::thread::spawn(|| lifeline.hold() && !lifeline.is_cut()).join().unwrap();
/// assert_eq!(lifeline.is_cut(), was_held);
/// ```
#[derive(Default)]
#[repr(C, align(8))]
pub struct Lifeline([AtomicU32; 16]);

impl Lifeline {
    /// Makes this thread the holder, for the rest of its life. No living thread may hold it already.
    /// Returns `false` if the system has no way to tell when the thread ends.
    pub fn hold(&'static self) -> bool {
        // SAFETY: the memory fits a mutex and lives for ever, and no other thread uses it as one.
        #[cfg(target_os = "linux")]
        unsafe {
            const { assert!(size_of::<libc::pthread_mutex_t>() <= size_of::<Self>()) };
            let mutex = core::ptr::from_ref(self).cast_mut().cast();
            let mut attributes = core::mem::zeroed();
            libc::pthread_mutexattr_init(&mut attributes);
            libc::pthread_mutexattr_setpshared(&mut attributes, libc::PTHREAD_PROCESS_SHARED);
            libc::pthread_mutexattr_setrobust(&mut attributes, libc::PTHREAD_MUTEX_ROBUST) == 0
                && libc::pthread_mutex_init(mutex, &attributes) == 0
                && libc::pthread_mutex_trylock(mutex) == 0
        }
        #[cfg(not(target_os = "linux"))]
        false
    }

    /// Whether the holder has ended. This only reads the memory, so the holder need not be trusted.
    pub fn is_cut(&self) -> bool {
        const FUTEX_OWNER_DIED: u32 = 1 << 30;
        // The kernel's word is the first in glibc's mutex, and the second in musl's.
        self.0[..2].iter().any(|word| word.load(Acquire) & FUTEX_OWNER_DIED != 0)
    }

    /// Makes a lifeline that was cut ready for another holder.
    pub fn reset(&self) {
        self.0.iter().for_each(|word| word.store(0, Relaxed));
    }
}
