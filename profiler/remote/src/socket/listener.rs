//! Answers askers, on threads of its own.

use super::peer;
use crate::feed::{self, TIMEOUT};
use crate::protocol::{OK, Program, Request};
use range_sys::fork::Busy;
use range_sys::guard::ReentrancyGuard;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::mem::{self, ManuallyDrop};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::{process, thread};

/// The longest line that an asker may send.
const MAX_LINE: u64 = 200;

/// Begins to answer askers, for as long as the process runs. The [crate documentation](crate) has an example.
///
/// # Errors
///
/// If the socket or a thread can't be had, as when another copy of this crate listens already.
pub fn listen(program: impl Program) -> io::Result<()> {
    let (mut socket, program) = (ManuallyDrop::new(bind()?), &*Box::leak(Box::new(program)));
    let own_name = peer::address(process::id())?;
    let accept = move |busy: &Busy| {
        // The C library unloads no library whose thread-locals have destructors pending.
        thread_local!(static KEEPS_LOADED: Vec<u8> = const { Vec::new() });
        KEEPS_LOADED.with(|_| ());
        loop {
            // A daemon closes every descriptor, and the number may be its own socket's by now.
            let is_ours = socket
                .local_addr()
                .is_ok_and(|own| own.as_abstract_name() == own_name.as_abstract_name());
            let accepted = match is_ours {
                true => busy.idle(|| socket.accept()).map(|(stream, _)| Some(stream)),
                false => bind().map(|new| socket = ManuallyDrop::new(new)).map(|()| None),
            };
            match accepted {
                Ok(Some(stream)) if peer::of_same_user(&stream).is_some() => {
                    _ = spawn(move |busy| _ = serve(&stream, program, busy));
                }
                Ok(_) => {}
                // The process may be out of descriptors for a while.
                Err(_) => busy.idle(|| thread::sleep(TIMEOUT)),
            }
        }
    };
    range_sys::thread::with_signals_blocked(|| spawn(accept))
}

/// The socket gets a high number, because the program's next file gets the lowest that is free.
fn bind() -> io::Result<UnixListener> {
    let low = UnixListener::bind_addr(&peer::address(process::id())?)?;
    // SAFETY: the call takes no pointers.
    let high = unsafe { libc::fcntl(low.as_raw_fd(), libc::F_DUPFD_CLOEXEC, 900) };
    // SAFETY: nothing else owns the new descriptor.
    Ok(if high < 0 { low } else { unsafe { OwnedFd::from_raw_fd(high) }.into() })
}

fn spawn(work: impl FnOnce(&Busy) + Send + 'static) -> io::Result<()> {
    let busy = Busy::begin();
    let guarded = move || {
        mem::forget(ReentrancyGuard::enter());
        work(&busy);
    };
    thread::Builder::new().name("range-trace".into()).spawn(guarded).map(drop)
}

fn serve(mut stream: &UnixStream, program: &impl Program, busy: &Busy) -> io::Result<()> {
    let mut line = String::new();
    stream.set_read_timeout(Some(TIMEOUT))?;
    stream.set_write_timeout(Some(TIMEOUT))?;
    BufReader::new(stream.take(MAX_LINE)).read_line(&mut line)?;
    match Request::from_line(&line) {
        Ok(Request::Watch) => watch(stream, program, busy),
        Ok(Request::Newest) => match program.newest() {
            Some(trace) => writeln!(stream, "{OK}").and_then(|()| stream.write_all(&trace)),
            None => writeln!(stream, "it keeps no trace; start it with NVTX_RANGE_TRACE_KEEP=30s"),
        },
        Err(cause) => writeln!(stream, "{cause}"),
    }
}

fn watch(mut stream: &UnixStream, program: &impl Program, busy: &Busy) -> io::Result<()> {
    let (feed, batches) = feed::new();
    let _watch = match program.watch(feed) {
        Ok(watch) => watch,
        Err(cause) => return writeln!(stream, "{cause}"),
    };
    // These are declared after `_watch`, so a failure drops them first, and its feed has no one to wait for.
    let (batches, mut out) = (batches, stream.try_clone()?);
    writeln!(stream, "{OK}")?;
    spawn(move |busy| {
        _ = batches.send_to(&mut out, busy);
        _ = out.shutdown(Shutdown::Both);
    })?;
    // The asker sends nothing more, so this returns when it has had enough, or has gone.
    stream.set_read_timeout(None)?;
    busy.idle(|| stream.read(&mut [0])).map(drop)
}
