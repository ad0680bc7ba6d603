//! Tells the format of a file from its first bytes.

use super::faults::invalid;
use super::{json, perfetto};
use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use range_report::event::Time;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};

/// How much is read at a time. The reading ahead doubles until it has the file's first event.
const CHUNK: usize = 64 * 1024;

const GZIP_MAGIC: [u8; 2] = [0x1F, 0x8B];

/// The decompressed contents of a file, from its start. [`Reader`](crate::Reader) has an example.
pub struct Contents<'a>(Box<dyn Read + 'a>);

/// What the first bytes of a file say.
#[derive(Clone, Copy)]
pub struct Header {
    /// `None` for Perfetto's format.
    pub(super) json: Option<json::Head>,
    /// When the recording began, if the file has a wall clock.
    pub began: Option<Time>,
}

impl Header {
    /// Whether [`began`](Self::began) is exact. Another tool's events come in any order, so only
    /// [`Contents::scan`] can tell when its file began.
    #[must_use]
    pub fn is_exact(&self) -> bool {
        self.json.is_none_or(|head| head.has_start())
    }

    fn of_json(head: json::Head) -> Self {
        Self { json: Some(head), began: head.began() }
    }
}

impl<'a> Contents<'a> {
    /// It goes by the first bytes, because a path that ends in `.gz` may hold plain text.
    ///
    /// # Errors
    ///
    /// If the file can't be read.
    pub fn of(mut file: impl Read + 'a) -> io::Result<Self> {
        let mut first = Vec::new();
        (&mut file).take(GZIP_MAGIC.len() as u64).read_to_end(&mut first)?;
        let is_compressed = first == GZIP_MAGIC;
        let bytes = Cursor::new(first).chain(file);
        Ok(Self(if is_compressed { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) }))
    }

    /// A trace in Perfetto's format that is still being written, so that reading ahead would have to wait.
    pub fn live(stream: impl Read + 'a) -> (Self, Header) {
        (Self(Box::new(stream)), Header { json: None, began: None })
    }

    /// Reads ahead to the first event. The contents that it gives back start from the beginning.
    ///
    /// # Errors
    ///
    /// If the file can't be read, or is no trace.
    pub fn recognize(mut self) -> io::Result<(Self, Header)> {
        let mut head = Vec::new();
        let header = loop {
            let wanted = head.len().max(CHUNK);
            let has_more = match (&mut self.0).take(wanted as u64).read_to_end(&mut head) {
                // What comes before a cut or some damage is still of use.
                Err(_) if !head.is_empty() => false,
                result => result? == wanted,
            };
            let is_cut = match perfetto::first_process(&head) {
                Ok(about) => break Header { json: None, began: about.began() },
                Err(error) => error.kind() == ErrorKind::UnexpectedEof,
            };
            let (text, ..) = UTF_8.decode(&head);
            let cause = match text.trim_start().as_bytes() {
                [b'[' | b'{', ..] => match json::Head::of(text.as_bytes()) {
                    json if !has_more || json.is_known() => break Header::of_json(json),
                    _ => continue,
                },
                [] if has_more => continue,
                [] => "it is empty, as when a process is killed just as it starts",
                _ if is_cut && has_more => continue,
                _ if is_cut => "it is cut short before its first event",
                _ => "it is neither Chrome's trace JSON nor a .pftrace file from range-trace",
            };
            return Err(invalid(cause));
        };
        Ok((Self(Box::new(Cursor::new(head).chain(self.0))), header))
    }

    /// Reads all of a JSON file, to find its exact header.
    #[must_use]
    pub fn scan(self) -> Header {
        Header::of_json(json::Head::of(self.text()))
    }

    /// The contents as UTF-8. A byte order mark may say that they are UTF-16.
    pub(super) fn text(self) -> impl BufRead {
        let text =
            DecodeReaderBytesBuilder::new().encoding(Some(UTF_8)).bom_override(true).build(self.0);
        BufReader::with_capacity(CHUNK, text)
    }

    pub(super) fn bytes(self) -> impl BufRead {
        BufReader::with_capacity(CHUNK, self.0)
    }
}

impl Read for Contents<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}
