//! Reads trace files: our own in both formats, and Chrome's JSON from any tool.
//!
//! [`header`] tells the format from the first bytes. [`json`] or [`perfetto`] then parses each stored
//! event into a [`record`], which is the same for both formats. The [`decoder`] turns records into
//! events, and has [`upgrade`] rewrite those of an earlier revision.

mod decoder;
mod faults;
mod header;
mod json;
mod perfetto;
mod record;
mod sites;
mod upgrade;

pub use header::{Contents, Header};

use decoder::Decoder;
use range_report::event::{Sink, Time};
use std::io::{self, ErrorKind};

/// Makes one stream of events out of any number of files.
///
/// ```
/// use range_formats::{Contents, Reader};
/// use range_report::Analysis;
///
/// let file = br#"[{"ph":"X","name":"load","ts":0,"dur":5,"pid":1,"tid":1}]"#;
/// let (contents, header) = Contents::of(&file[..])?.recognize()?;
/// let mut analysis = Analysis::default();
/// Reader::new(&mut analysis, 1).read("a.json", contents, header, 0)?;
/// assert_eq!(analysis.summary().get("load").unwrap().time.as_micros(), 5);
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Reader<'a>(Decoder<'a>);

/// What was wrong with a file that could still be used.
pub struct Outcome {
    /// Whether all of the file could be read.
    pub completeness: Completeness,
    /// How many of its events were malformed and skipped, and what was wrong with the first.
    pub skipped: Option<(u64, String)>,
    /// How many of its events were of kinds that only other tools know, such as their flows.
    pub unknown: u64,
}

/// How a file ends.
pub enum Completeness {
    /// As its format demands.
    Whole,
    /// In the middle of an event, as the file of a killed process may.
    CutShort,
    /// With this fault, after some good events.
    Damaged(io::Error),
}

impl<'a> Reader<'a> {
    /// With more than one of `files`, the name of each process gets its host.
    pub fn new(sink: &'a mut dyn Sink, files: usize) -> Self {
        Self(Decoder::new(sink, files > 1))
    }

    /// Makes it pass on other tools' events as they are, with all their keys, for a JSON file.
    #[must_use]
    pub fn copying_foreign_events(mut self) -> Self {
        self.0.copies_foreign_events = true;
        self
    }

    /// Sends every event of a file to the sink. `title` names the file in a report. If the file has
    /// no wall clock, its times count from `zero`.
    ///
    /// # Errors
    ///
    /// If the file can't be read, or is damaged before its first event.
    pub fn read(
        &mut self,
        title: &str,
        contents: Contents<'_>,
        header: Header,
        zero: Time,
    ) -> io::Result<Outcome> {
        let decoder = &mut self.0;
        decoder.begin_file(title);
        let result = match header.json {
            Some(head) => json::read(contents.text(), head, zero, decoder),
            None => perfetto::read(contents.bytes(), zero, decoder),
        };
        let faults = decoder.end_file();
        let completeness = match result.map_err(|error| (error.kind(), error)) {
            Ok(()) => Completeness::Whole,
            Err((ErrorKind::UnexpectedEof, _)) => Completeness::CutShort,
            Err((ErrorKind::InvalidData | ErrorKind::InvalidInput, error)) if faults.good > 0 => {
                Completeness::Damaged(error)
            }
            Err((_, error)) => return Err(error),
        };
        Ok(Outcome { completeness, skipped: faults.skipped, unknown: faults.unknown })
    }
}
