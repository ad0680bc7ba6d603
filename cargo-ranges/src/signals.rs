//! Passes signals on to a child process, so that this process outlives it and can print a report.

use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, c_int};
use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, setrlimit};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};
use std::{io, thread};

const FORWARDED: [c_int; 6] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];

/// The id of the child, or zero.
static CHILD: AtomicI32 = AtomicI32::new(0);

/// While this is set, each signal has its default effect on this process.
static HAS_NO_CHILD: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// The forwarded signals that this process was started ignoring, as under `nohup`.
static IGNORED: LazyLock<Vec<c_int>> =
    LazyLock::new(|| FORWARDED.into_iter().filter(|&signal| is_ignored(signal)).collect());

/// While this lives, a signal that another process sends us goes on to the child.
pub struct Forwarding(());

impl Forwarding {
    /// Starts the child, which ignores the signals that it would have ignored without us. Those are
    /// forwarded too, because the program may install a handler of its own.
    #[expect(unsafe_code)]
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        static HAS_STARTED: AtomicBool = AtomicBool::new(false);
        let ignored = &*IGNORED;
        let ignore = || {
            // SAFETY: `signal` may be called between `fork` and `exec`.
            ignored.iter().for_each(|&signal| _ = unsafe { libc::signal(signal, libc::SIG_IGN) });
            Ok(())
        };
        // SAFETY: the closure neither allocates nor takes a lock.
        let child = unsafe { command.pre_exec(ignore) }.spawn()?;
        CHILD.store(child.id().cast_signed(), SeqCst);
        HAS_NO_CHILD.store(false, SeqCst);
        if !HAS_STARTED.swap(true, SeqCst) {
            start()?;
        }
        Ok((child, Self(())))
    }
}

impl Drop for Forwarding {
    fn drop(&mut self) {
        CHILD.store(0, SeqCst);
        HAS_NO_CHILD.store(true, SeqCst);
    }
}

fn start() -> io::Result<()> {
    let mut signals = SignalsInfo::<WithRawSiginfo>::new(FORWARDED)?;
    for signal in FORWARDED.into_iter().filter(|signal| !IGNORED.contains(signal)) {
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&HAS_NO_CHILD))?;
    }
    let forward = move || {
        // A signal from the terminal has reached the child already, and a second Ctrl-C would make
        // many a server give up its shutdown.
        for info in signals.forever().filter(has_sender) {
            let (child, signal) =
                (Pid::from_raw(CHILD.load(SeqCst)), Signal::from_named_raw(info.si_signo));
            child.zip(signal).map(|(child, signal)| kill_process(child, signal));
        }
    };
    thread::Builder::new().spawn(forward).map(drop)
}

#[expect(unsafe_code)]
fn has_sender(info: &libc::siginfo_t) -> bool {
    // SAFETY: each of the forwarded signals has that field.
    unsafe { info.si_pid() != 0 }
}

#[expect(unsafe_code)]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid action, and a null action changes nothing.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

/// Ends this process by the signal that ended its child.
#[expect(unsafe_code)]
pub fn die_of(signal: c_int) {
    // A core dump of this process would replace the program's.
    _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    // SAFETY: the default action needs no handler.
    unsafe { libc::signal(signal, libc::SIG_DFL) };
    _ = signal_hook::low_level::raise(signal);
}

/// Makes a write past `ulimit -f` fail as it would on a full disk, and not kill this process.
pub fn survive_size_limit() {
    _ = signal_hook::flag::register(libc::SIGXFSZ, Arc::default());
}
