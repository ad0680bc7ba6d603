//! Runs Cargo so that this process outlives it, and then ends as Cargo or the user's program did.

use anyhow::{Context, Result};
use cargo_metadata::{Artifact, Message};
use std::io::{self, BufReader};
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};

/// What [`build`] needs among Cargo's arguments.
pub const AS_JSON: &str = "--message-format=json-render-diagnostics";

pub fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
}

pub fn run(cargo: &mut Command) -> Result<ExitStatus> {
    supervise(cargo, |_| Ok(()))
}

/// Also gives what Cargo has built.
pub fn build(cargo: &mut Command) -> Result<(ExitStatus, Vec<Artifact>)> {
    let mut artifacts = Vec::new();
    let status = supervise(cargo.stdout(Stdio::piped()), |child| {
        let stdout = BufReader::new(child.stdout.take().expect("it is piped"));
        for message in Message::parse_stream(stdout) {
            if let Message::CompilerArtifact(artifact) = message? {
                artifacts.push(artifact);
            }
        }
        Ok(())
    })?;
    Ok((status, artifacts))
}

fn supervise(
    cargo: &mut Command,
    meanwhile: impl FnOnce(&mut Child) -> io::Result<()>,
) -> Result<ExitStatus> {
    let mut child = cargo.spawn().context("cannot run cargo")?;
    #[cfg(unix)]
    let _forwarding = unix::Forwarding::to(&child);
    meanwhile(&mut child)?;
    Ok(child.wait()?)
}

/// Ranges make frames larger, by up to three times in a debug build. This gives every thread room for that.
pub fn enlarge_stacks(cargo: &mut Command) {
    const FACTOR: u64 = 8;
    const THREADS_DEFAULT: u64 = 2 << 20;
    let own = std::env::var("RUST_MIN_STACK").ok().and_then(|bytes| bytes.parse().ok());
    cargo.env("RUST_MIN_STACK", FACTOR.saturating_mul(own.unwrap_or(THREADS_DEFAULT)).to_string());
    #[cfg(unix)]
    unix::enlarge_main_stack(FACTOR);
}

/// If a signal ended the child, the same one ends this process.
pub fn end_like(status: ExitStatus) -> ExitCode {
    #[cfg(unix)]
    std::os::unix::process::ExitStatusExt::signal(&status).into_iter().for_each(unix::die_of);
    status.code().map_or(ExitCode::FAILURE, |code| std::process::exit(code))
}

#[cfg(unix)]
#[expect(unsafe_code)]
mod unix {
    use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, c_int, c_void, siginfo_t};
    use std::process::Child;
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
    use std::{mem, ptr};

    const FORWARDED: [c_int; 6] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];

    static CHILD: AtomicU32 = AtomicU32::new(0);

    /// A signal from the terminal has reached the child already, and a second Ctrl-C would make many
    /// a server give up its shutdown. Such a signal has no sender.
    extern "C" fn forward(signal: c_int, info: &siginfo_t, _: *mut c_void) {
        // SAFETY: each of these signals has that field, and a handler may call `kill`.
        unsafe {
            if info.si_pid() != 0 {
                libc::kill(CHILD.load(Relaxed).cast_signed(), signal);
            }
        }
    }

    /// While this lives, a signal that another process sends us goes on to the child. It has the old actions.
    pub struct Forwarding([libc::sigaction; FORWARDED.len()]);

    impl Forwarding {
        pub fn to(child: &Child) -> Self {
            CHILD.store(child.id(), Relaxed);
            // SAFETY: all zeros is a valid action, and `forward` has the signature that `SA_SIGINFO` asks for.
            Self(FORWARDED.map(|signal| unsafe {
                let [mut new, mut old]: [libc::sigaction; 2] = mem::zeroed();
                new.sa_sigaction = forward as *const () as usize;
                new.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
                libc::sigaction(signal, &new, &mut old);
                old
            }))
        }
    }

    impl Drop for Forwarding {
        fn drop(&mut self) {
            for (signal, old) in FORWARDED.into_iter().zip(&self.0) {
                // SAFETY: the system gave us this action.
                unsafe { libc::sigaction(signal, old, ptr::null_mut()) };
            }
        }
    }

    /// Children inherit the limit.
    pub fn enlarge_main_stack(factor: u64) {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the pointers are to a live value.
        unsafe {
            if libc::getrlimit(libc::RLIMIT_STACK, &mut limit) == 0 {
                limit.rlim_cur =
                    limit.rlim_cur.saturating_mul(factor as libc::rlim_t).min(limit.rlim_max);
                libc::setrlimit(libc::RLIMIT_STACK, &limit);
            }
        }
    }

    pub fn die_of(signal: c_int) {
        let no_core = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the pointer is to a live value, and the default action needs no code of ours.
        unsafe {
            // A core of this process would replace the program's.
            libc::setrlimit(libc::RLIMIT_CORE, &no_core);
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
}
