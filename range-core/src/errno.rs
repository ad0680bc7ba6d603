//! Keeps `errno` as the program left it.
//!
//! A marked wrapper of a C function closes its range between the failed call and its caller's look
//! at the error. Any lock, allocation or system call of ours could overwrite it there.

pub use platform::ErrnoGuard;

#[cfg(unix)]
mod platform {
    use core::cell::Cell;
    use core::ffi::c_int;

    unsafe extern "C" {
        #[cfg_attr(any(target_vendor = "apple", target_os = "freebsd"), link_name = "__error")]
        #[cfg_attr(
            any(target_os = "android", target_os = "netbsd", target_os = "openbsd"),
            link_name = "__errno"
        )]
        #[cfg_attr(any(target_os = "solaris", target_os = "illumos"), link_name = "___errno")]
        safe fn __errno_location() -> *mut c_int;
    }

    std::thread_local! {
        /// Asking the C library each time would make the callers save their registers.
        static ADDRESS: Cell<*mut c_int> = const { Cell::new(core::ptr::null_mut()) };
    }

    #[cold]
    fn find() -> *mut c_int {
        ADDRESS.set(__errno_location());
        ADDRESS.get()
    }

    /// Puts this thread's `errno` back when it is dropped.
    pub struct ErrnoGuard(*mut c_int, c_int);

    impl ErrnoGuard {
        #[inline]
        pub fn new() -> Self {
            Self::quickly().unwrap_or_else(|| Self::at(find()))
        }

        /// `None` if that would take a call, as it does before this thread's first guard.
        #[inline]
        pub fn quickly() -> Option<Self> {
            Some(ADDRESS.get()).filter(|errno| !errno.is_null()).map(Self::at)
        }

        #[inline]
        fn at(errno: *mut c_int) -> Self {
            // SAFETY: the pointer is valid on this thread.
            Self(errno, unsafe { *errno })
        }
    }

    impl Drop for ErrnoGuard {
        #[inline]
        fn drop(&mut self) {
            // SAFETY: the pointer is valid on this thread, and the guard is not `Send`.
            unsafe { *self.0 = self.1 };
        }
    }
}

#[cfg(windows)]
mod platform {
    unsafe extern "system" {
        safe fn GetLastError() -> u32;
        safe fn SetLastError(code: u32);
    }

    /// Puts this thread's last error back when it is dropped.
    pub struct ErrnoGuard(u32);

    impl ErrnoGuard {
        #[inline]
        pub fn new() -> Self {
            Self(GetLastError())
        }

        #[inline]
        #[cfg(feature = "runtime")]
        pub fn quickly() -> Option<Self> {
            Some(Self::new())
        }
    }

    impl Drop for ErrnoGuard {
        #[inline]
        fn drop(&mut self) {
            SetLastError(self.0);
        }
    }
}

#[cfg(not(any(unix, windows)))]
mod platform {
    pub struct ErrnoGuard;

    impl ErrnoGuard {
        pub fn new() -> Self {
            Self
        }

        #[cfg(feature = "runtime")]
        pub fn quickly() -> Option<Self> {
            Some(Self)
        }
    }
}
