//! Opens a trace file, and tells its format from its first bytes.

use super::receiver::Receiver;
use super::{json, perfetto};
use crate::event::Time;
use std::io::{self, BufReader, Read};

/// How much is read ahead. It holds the first events, which say whose file it is.
const HEAD: u64 = 64 * 1024;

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
        (&mut rest).take(HEAD).read_to_end(&mut head)?;
        if let Some(process) = perfetto::first_process(&head) {
            let began = process.has_wall_clock.then_some(process.began);
            return Ok(Self { head, rest, json: None, began });
        }
        let head = head.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&head).to_vec();
        let cause = match head.trim_ascii_start() {
            [b'[' | b'{', ..] => {
                let json = json::Head::of(&head);
                return Ok(Self { head, rest, began: json.began, json: Some(json) });
            }
            [] => "it is empty",
            [0x1F, 0x8B, ..] => "it is compressed; run gunzip on it first",
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => "it is in UTF-16; save it as UTF-8",
            _ => "it is neither Chrome's trace JSON nor a .pftrace file from range-trace",
        };
        Err(io::Error::new(io::ErrorKind::InvalidData, cause))
    }

    /// Gives every event to `receiver`. Times with no wall clock count from `zero`.
    ///
    /// Returns `false` if the file stops in the middle, as that of a killed process may.
    pub fn read(self, zero: Time, receiver: &mut Receiver<'_>) -> io::Result<bool> {
        let bytes = BufReader::with_capacity(HEAD as usize, self.head.as_slice().chain(self.rest));
        receiver.next_file();
        match self.json {
            Some(head) => json::read(bytes, head, zero, receiver),
            None => perfetto::read(bytes, zero, receiver),
        }
    }
}
