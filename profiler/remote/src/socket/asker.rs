//! Finds the process that has a program's events, and asks it.

use super::peer;
use crate::protocol::{OK, Request};
use std::fs;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::iter::successors;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::time::Duration;

/// A program that has not answered within this time is stopped or hung.
const TIMEOUT: Duration = Duration::from_secs(10);

/// The trace that a program sends. The [crate documentation](crate) has an example.
pub struct Answer(BufReader<UnixStream>);

impl Answer {
    /// A function that has the program complete a live trace, from any thread.
    ///
    /// # Errors
    ///
    /// If the process is out of descriptors.
    pub fn stopper(&self) -> io::Result<impl Fn() + Send + use<>> {
        let stream = self.0.get_ref().try_clone()?;
        Ok(move || _ = stream.shutdown(Shutdown::Write))
    }
}

impl Read for Answer {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

/// The number at this place on a line of a process's status.
fn status(pid: u32, key: &str, place: usize) -> Option<u32> {
    let text = fs::read(format!("/proc/{pid}/status")).ok()?;
    let text = String::from_utf8_lossy(&text);
    text.lines()
        .find_map(|line| line.strip_prefix(key))?
        .split_whitespace()
        .nth(place)?
        .parse()
        .ok()
}

/// Under `cargo ranges`, the command has the events. It is an ancestor, and the program has its memory mapped.
fn collectors(pid: u32) -> impl Iterator<Item = u32> {
    let maps = fs::read(format!("/proc/{pid}/maps")).unwrap_or_default();
    let has_memory = String::from_utf8_lossy(&maps).contains("/memfd:cargo-ranges");
    let parent =
        move |&pid: &u32| status(pid, "PPid:", 0).filter(|&parent| has_memory && parent != 0);
    successors(Some(pid), parent)
}

/// Asks the program with this process id, or with a thread that has this id. The
/// [crate documentation](crate) has an example.
///
/// # Errors
///
/// The error says why the program can't be reached, or why it has refused.
pub fn ask(pid: u32, request: Request) -> io::Result<Answer> {
    let fail = |cause: &str| io::Error::other(cause);
    let pid = status(pid, "Tgid:", 0).ok_or_else(|| fail("there is no such process"))?;
    if status(pid, "Uid:", 1) != Some(peer::own_user()) {
        return Err(fail("it is another user's; run this command as that user"));
    }
    // Any process can take any name, so the one that answers has to be the one that was meant.
    let connect = |pid| {
        let stream = UnixStream::connect_addr(&peer::address(pid).ok()?).ok()?;
        (peer::of_same_user(&stream) == Some(pid)).then_some(stream)
    };
    let mut stream = collectors(pid).find_map(connect).ok_or_else(|| {
        fail("it doesn't listen; run it under `cargo ranges`, or link range-trace and start it with NVTX_RANGE_LISTEN=1")
    })?;
    stream.set_read_timeout(Some(TIMEOUT))?;
    stream.write_all(request.to_line().as_bytes())?;
    let (mut answer, mut line) = (BufReader::new(stream), String::new());
    answer.read_line(&mut line).map_err(|error| match error.kind() {
        ErrorKind::WouldBlock | ErrorKind::TimedOut => fail("it doesn't answer; it may be stopped"),
        _ => error,
    })?;
    match line.trim_end() {
        OK => answer.get_ref().set_read_timeout(None).map(|()| Answer(answer)),
        "" => Err(fail("it has closed the connection")),
        cause => Err(fail(cause)),
    }
}
