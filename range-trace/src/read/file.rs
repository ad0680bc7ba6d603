//! Opens a trace file, and tells its format from its first bytes.

use super::receiver::{Outcome, Receiver, invalid};
use super::{json, perfetto};
use crate::event::Time;
use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use std::io::{self, BufReader, Cursor, ErrorKind, Read};

/// How much is read ahead at first. That goes on until it has the first event, which says whose file it is.
const HEAD: usize = 64 * 1024;

const GZIP: [u8; 2] = [0x1F, 0x8B];

/// The unpacked contents of a file, from the start.
pub struct Contents(Box<dyn Read>);

/// What the first bytes say.
#[derive(Clone, Copy)]
pub struct Format {
    /// `None` for Perfetto's format.
    json: Option<json::Head>,
    /// When the recording began, if the file has a wall clock.
    pub began: Option<Time>,
}

/// How exact [`Format::began`] has to be. For another tool's file, only all of it can say.
#[derive(Clone, Copy, PartialEq)]
pub enum Alignment {
    Rough,
    Exact,
}

impl Contents {
    /// Earlier releases wrote plain text to a path that ends in `.gz`, so the name says nothing.
    pub fn of(mut file: impl Read + 'static) -> io::Result<Self> {
        let mut first = Vec::new();
        (&mut file).take(GZIP.len() as u64).read_to_end(&mut first)?;
        let is_packed = first == GZIP;
        let bytes = Cursor::new(first).chain(file);
        Ok(Self(if is_packed { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) }))
    }

    pub fn recognize(mut self, alignment: Alignment) -> io::Result<(Self, Format)> {
        let mut head = Vec::new();
        let mut wanted = HEAD;
        let format = loop {
            let has_more = match (&mut self.0).take(wanted as u64).read_to_end(&mut head) {
                // What comes before a cut or some damage is still of use.
                Err(_) if !head.is_empty() => false,
                result => result? == wanted,
            };
            wanted = head.len();
            let process = perfetto::first_process(&head);
            if let Ok(process) = process {
                break Format {
                    json: None,
                    began: process.has_wall_clock.then_some(process.began),
                };
            }
            let is_cut = process.is_err_and(|error| error.kind() == ErrorKind::UnexpectedEof);
            let (text, ..) = UTF_8.decode(&head);
            let cause = match text.trim_start().as_bytes() {
                [b'[' | b'{', ..] => {
                    let json = json::Head::of(&text);
                    if has_more && alignment == Alignment::Exact && !json.has_start() {
                        wanted = usize::MAX;
                    } else if !has_more || json.is_known() {
                        break Format { json: Some(json), began: json.began() };
                    }
                    continue;
                }
                [] if has_more => continue,
                [] => "it is empty, as when a process is killed just as it starts",
                _ if is_cut && has_more => continue,
                _ if is_cut => "it is cut short before its first event",
                _ => "it is neither Chrome's trace JSON nor a .pftrace file from range-trace",
            };
            return Err(invalid(cause));
        };
        Ok((Self(Box::new(Cursor::new(head).chain(self.0))), format))
    }

    /// Gives every event to `receiver`. Times with no wall clock count from `zero`.
    pub fn read(
        self,
        format: Format,
        zero: Time,
        receiver: &mut Receiver<'_>,
    ) -> io::Result<Outcome> {
        let result = match format.json {
            Some(head) => {
                let mut decoder = DecodeReaderBytesBuilder::new();
                let text = decoder.encoding(Some(UTF_8)).bom_override(true).build(self.0);
                json::read(BufReader::with_capacity(HEAD, text), head, zero, receiver)
            }
            None => perfetto::read(BufReader::with_capacity(HEAD, self.0), zero, receiver),
        };
        let Err(error) = result else { return Ok(Outcome::Whole) };
        match error.kind() {
            ErrorKind::UnexpectedEof => Ok(Outcome::CutShort),
            ErrorKind::InvalidData | ErrorKind::InvalidInput if receiver.events > 0 => {
                Ok(Outcome::Damaged(error))
            }
            _ => Err(error),
        }
    }
}
