//! Stands in for `socket` on a system other than Linux.

use crate::protocol::{Program, Request};
use std::io::{self, Read};

/// There is never one.
pub enum Answer {}

impl Answer {
    /// It can't be called.
    pub fn stopper(&self) -> io::Result<fn()> {
        match *self {}
    }
}

impl Read for Answer {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        match *self {}
    }
}

fn unsupported() -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, "a running program can be reached only on Linux")
}

/// It always fails.
pub fn listen(_: impl Program) -> io::Result<()> {
    Err(unsupported())
}

/// It always fails.
pub fn ask(_: u32, _: Request) -> io::Result<Answer> {
    Err(unsupported())
}
