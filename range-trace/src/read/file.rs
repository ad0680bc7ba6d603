//! Opens a trace file, and tells its format from its first bytes.

use super::receiver::{Outcome, Receiver};
use super::{json, perfetto};
use crate::event::Time;
use std::io::{self, BufReader, Read};

/// How much is read ahead at first. That goes on until it has the first event, which says whose file it is.
const HEAD: usize = 64 * 1024;

pub struct Reader<R> {
    head: Vec<u8>,
    rest: R,
    /// `None` for Perfetto's format.
    json: Option<json::Head>,
    /// When the recording began, if the file has a wall clock.
    pub began: Option<Time>,
}

impl<R: Read> Reader<R> {
    pub fn new(mut rest: R) -> io::Result<Self> {
        let mut head = Vec::new();
        let cause = loop {
            let wanted = head.len().max(HEAD);
            let has_more = (&mut rest).take(wanted as u64).read_to_end(&mut head)? == wanted;
            let process = perfetto::first_process(&head);
            if let Ok(process) = process {
                return Ok(Self {
                    head,
                    rest,
                    json: None,
                    began: process.has_wall_clock.then_some(process.began),
                });
            }
            let text = head.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&head);
            let is_cut = process.is_err_and(|error| error.kind() == io::ErrorKind::UnexpectedEof);
            match text.trim_ascii_start() {
                [b'[' | b'{', ..] => match json::Head::of(text) {
                    json if json.needs_more && has_more => {}
                    json => {
                        return Ok(Self {
                            head: text.to_vec(),
                            rest,
                            began: json.began,
                            json: Some(json),
                        });
                    }
                },
                [] if !has_more => {
                    break "it is empty, as when a process is killed just as it starts";
                }
                [0x1F, 0x8B, ..] => break "it is compressed; run gunzip on it first",
                [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => break "it is in UTF-16; save it as UTF-8",
                _ if is_cut && has_more => {}
                _ if is_cut => break "it is cut short before its first event",
                _ => break "it is neither Chrome's trace JSON nor a .pftrace file from range-trace",
            }
        };
        Err(io::Error::new(io::ErrorKind::InvalidData, cause))
    }

    /// Gives every event to `receiver`. Times with no wall clock count from `zero`.
    pub fn read(self, zero: Time, receiver: &mut Receiver<'_>) -> io::Result<Outcome> {
        let bytes = BufReader::with_capacity(HEAD, self.head.as_slice().chain(self.rest));
        receiver.next_file();
        let result = match self.json {
            Some(head) => json::read(bytes, head, zero, receiver),
            None => perfetto::read(bytes, zero, receiver),
        };
        match result {
            Ok(()) => Ok(Outcome::Whole),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(Outcome::CutShort),
            Err(error) if error.kind() == io::ErrorKind::InvalidData && receiver.events > 0 => {
                Ok(Outcome::Damaged(error))
            }
            Err(error) => Err(error),
        }
    }
}
