//! Signals: those that end the process, and those that our own writes must not get.

#[cfg(not(unix))]
pub use elsewhere::*;
#[cfg(unix)]
pub use unix::*;

#[cfg(unix)]
mod unix {
    use libc::{SIG_BLOCK, SIG_DFL, SIG_SETMASK, SIG_UNBLOCK, c_int, sigset_t};
    use std::{io, mem, ptr};

    pub type Handler = extern "C" fn(c_int);

    /// Installs `handler` for SIGINT, SIGTERM, SIGHUP and SIGABRT, except where the program ignores
    /// or handles the signal.
    pub fn handle_fatal(handler: Handler) {
        // The first process of a container ignores a signal that it has no handler for, and must go
        // on doing so.
        let from_outside = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP]
            .into_iter()
            .filter(|_| std::process::id() != 1);
        for signal in from_outside.chain([libc::SIGABRT]) {
            if action(signal) == SIG_DFL {
                set_action(signal, handler as usize);
            }
        }
    }

    /// It is `false` once the program has installed a handler of its own, which may still call the
    /// one that it replaced.
    pub fn is_handled_by(signal: c_int, handler: Handler) -> bool {
        action(signal) == handler as usize
    }

    pub fn is_abort(signal: c_int) -> bool {
        signal == libc::SIGABRT
    }

    /// Ends the process as it would have ended with no handler.
    pub fn die_of(signal: c_int) {
        set_action(signal, SIG_DFL);
        mask(SIG_UNBLOCK, &set_of(signal));
        // SAFETY: it takes no pointers.
        unsafe { libc::raise(signal) };
    }

    /// Blocks SIGXFSZ during `write`. A write past `ulimit -f` then fails as it would on a full
    /// disk, and doesn't kill the process.
    pub fn without_size_signal(write: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        let mut set = set_of(libc::SIGXFSZ);
        let before = mask(SIG_BLOCK, &set);
        let result = write();
        // SAFETY: the pointers are valid, and `sigwait` returns at once, as the signal is pending.
        unsafe {
            if result.is_err()
                && libc::sigpending(&mut set) == 0
                && libc::sigismember(&set, libc::SIGXFSZ) == 1
            {
                libc::sigwait(&set_of(libc::SIGXFSZ), &mut 0);
            }
        }
        mask(SIG_SETMASK, &before);
        result
    }

    fn action(signal: c_int) -> usize {
        // SAFETY: an action may be all zeros, and a null one changes nothing.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action);
            action.sa_sigaction
        }
    }

    /// `handler` is `SIG_DFL` or a [`Handler`].
    fn set_action(signal: c_int, handler: usize) {
        // SAFETY: an action may be all zeros, and the handler is a safe function.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = handler;
            action.sa_flags = libc::SA_RESTART | libc::SA_ONSTACK;
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }

    fn set_of(signal: c_int) -> sigset_t {
        // SAFETY: a set may be all zeros.
        unsafe {
            let mut set = mem::zeroed();
            libc::sigemptyset(&mut set);
            libc::sigaddset(&mut set, signal);
            set
        }
    }

    /// Changes this thread's mask, and gives the one before.
    fn mask(how: c_int, set: &sigset_t) -> sigset_t {
        let mut before = *set;
        // SAFETY: the pointers are valid.
        unsafe { libc::pthread_sigmask(how, set, &mut before) };
        before
    }
}

#[cfg(not(unix))]
mod elsewhere {
    pub fn die_of(_signal: i32) {}

    pub fn without_size_signal<R>(write: impl FnOnce() -> R) -> R {
        write()
    }
}
