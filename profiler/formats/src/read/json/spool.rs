//! Holds the text of another tool's events while their times are sorted.
//!
//! A little is kept in memory, and more goes to a temporary file. So the memory that an event takes
//! doesn't depend on its name or its args.

use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::num::NonZeroU32;
use tempfile::SpooledTempFile;

const MAX_IN_MEMORY: usize = 4 << 20;

/// Texts start at multiples of this many bytes, so that 32 bits can address 64 GB.
const ALIGN: usize = 16;

/// Events are read back only roughly in the order that they were written, so a large buffer would
/// mostly be wasted.
const READ_BUFFER: usize = 1024;

/// Where the text of one event is, counted from 1. A later event has a greater offset.
#[derive(Clone, Copy)]
pub struct Offset(pub NonZeroU32);

fn explain(error: &io::Error) -> io::Error {
    let folder = std::env::temp_dir();
    io::Error::other(format!(
        "cannot sort its events in {}: {error}; TMPDIR names another folder",
        folder.display()
    ))
}

pub struct Spool {
    file: BufWriter<SpooledTempFile>,
    length: usize,
}

impl Spool {
    pub fn new() -> Self {
        Self { file: BufWriter::new(SpooledTempFile::new(MAX_IN_MEMORY)), length: 0 }
    }

    /// Stores an event's name, its category and its args.
    pub fn push(&mut self, texts: [&str; 3]) -> io::Result<Offset> {
        let offset = u32::try_from(self.length / ALIGN + 1).ok().and_then(NonZeroU32::new);
        let offset = offset.ok_or_else(|| io::Error::other("it is too large"))?;
        let mut bytes =
            Vec::from(texts.map(|text| (text.len() as u32).to_le_bytes()).as_flattened());
        texts.iter().for_each(|text| bytes.extend(text.as_bytes()));
        bytes.resize(bytes.len().next_multiple_of(ALIGN), 0);
        self.file.write_all(&bytes).map_err(|error| explain(&error))?;
        self.length += bytes.len();
        Ok(Offset(offset))
    }

    pub fn into_reader(self) -> io::Result<SpoolReader> {
        let mut file = self.file.into_inner().map_err(|error| explain(error.error()))?;
        file.rewind()?;
        Ok(SpoolReader {
            file: BufReader::with_capacity(READ_BUFFER, file),
            position: 0,
            bytes: Vec::new(),
        })
    }
}

pub struct SpoolReader {
    file: BufReader<SpooledTempFile>,
    position: i64,
    bytes: Vec<u8>,
}

impl SpoolReader {
    /// The texts that [`Spool::push`] was given.
    pub fn get(&mut self, offset: Offset) -> io::Result<[&str; 3]> {
        let (start, mut lengths) = (i64::from(offset.0.get() - 1) * ALIGN as i64, [[0; 4]; 3]);
        self.file.seek_relative(start - self.position)?;
        self.file.read_exact(lengths.as_flattened_mut())?;
        let [name, category, args] = lengths.map(|bytes| u32::from_le_bytes(bytes) as usize);
        self.bytes.resize(name + category + args, 0);
        self.file.read_exact(&mut self.bytes)?;
        self.position = start + (size_of_val(&lengths) + self.bytes.len()) as i64;
        let text = str::from_utf8(&self.bytes).map_err(io::Error::other)?;
        Ok([&text[..name], &text[name..name + category], &text[name + category..]])
    }
}
