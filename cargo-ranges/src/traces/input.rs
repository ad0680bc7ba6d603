//! Makes one stream of events out of the files on a command line.

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use range_formats::{Completeness, Contents, Header, Outcome, Reader};
use range_report::{Analysis, Printable, Query, Summary};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};

/// Unlike `eprintln!`, this doesn't panic if stderr is closed.
pub fn warn(message: impl Display) {
    _ = writeln!(io::stderr(), "range-trace: {}", Printable(&message.to_string()));
}

/// The totals of these files together.
pub fn summary(paths: &[PathBuf], query: Query) -> Result<Summary> {
    let mut analysis = Analysis::new(query);
    Inputs::open(paths, Purpose::Report)?.read(Reader::new(&mut analysis, paths.len()))?;
    Ok(analysis.summary())
}

/// What a page calls these files. It leaves their folders out, because a page is sent to others.
pub fn title(paths: &[PathBuf]) -> String {
    let first = paths.first().and_then(|path| path.file_name()).unwrap_or_default().display();
    if paths.len() > 1 {
        format!("{first} and {} more", paths.len() - 1)
    } else {
        first.to_string()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Report,
    /// The files go on one timeline, so it must be known exactly when each began.
    Merge,
}

/// Files whose formats are known, in the order that their recordings began.
pub struct Inputs<'a> {
    files: Vec<Input<'a>>,
    purpose: Purpose,
    progress: ProgressBar,
}

struct Input<'a> {
    path: &'a Path,
    header: Header,
    /// How many bytes it had at the start. A running program may add to it faster than it is read.
    length: u64,
    /// Only a pipe stays open, because a job may have more ranks than a process may have open files.
    pipe: Option<Contents<'static>>,
}

impl<'a> Input<'a> {
    fn open(path: &'a Path, purpose: Purpose) -> io::Result<Self> {
        let file = File::open(path)?;
        let found = file.metadata()?;
        let length = if found.is_file() { found.len() } else { u64::MAX };
        let (mut contents, header) = Contents::of(file.take(length))?.recognize()?;
        let (header, pipe) =
            match (header.is_exact() || purpose == Purpose::Report, found.is_file()) {
                (true, is_file) => (header, (!is_file).then_some(contents)),
                (false, true) => (contents.scan(), None),
                // A pipe can be read only once, so the scan works on a copy.
                (false, false) => {
                    let mut copy = tempfile::tempfile()?;
                    // Compressed data may be cut short or damaged. The reader warns of what is missing.
                    let is_fault = |error: &io::Error| {
                        matches!(error.kind(), ErrorKind::UnexpectedEof | ErrorKind::InvalidInput)
                    };
                    io::copy(&mut contents, &mut copy)
                        .or_else(|error| if is_fault(&error) { Ok(0) } else { Err(error) })?;
                    copy.rewind()?;
                    let header = Contents::of(&copy)?.scan();
                    copy.rewind()?;
                    (header, Some(Contents::of(copy)?))
                }
            };
        Ok(Self { path, header, length, pipe })
    }
}

impl<'a> Inputs<'a> {
    pub fn open(paths: &'a [PathBuf], purpose: Purpose) -> Result<Self> {
        let open =
            |path: &'a PathBuf| Input::open(path, purpose).with_context(|| cannot_read(path));
        let mut files = paths.iter().map(open).collect::<Result<Vec<_>>>()?;
        files.sort_by_key(|input| (input.header.began.is_none(), input.header.began));
        let bytes =
            files.iter().filter(|input| input.pipe.is_none()).map(|input| input.length).sum();
        let style =
            ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {eta} left")?;
        let progress =
            ProgressBar::new(bytes).with_style(style).with_finish(ProgressFinish::AndClear);
        Ok(Self { files, purpose, progress })
    }

    pub fn without_wall_clock(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().filter(|input| input.header.began.is_none()).map(|input| input.path)
    }

    /// A file with no wall clock begins when the first of the others does.
    pub fn read(self, mut reader: Reader<'_>) -> Result<()> {
        let zero = self.files.first().and_then(|input| input.header.began).unwrap_or_default();
        for Input { path, header, length, pipe } in self.files {
            let title = path.display().to_string();
            let reopen = || Contents::of(self.progress.wrap_read(File::open(path)?.take(length)));
            let outcome = pipe.map_or_else(reopen, Ok);
            let outcome = outcome.and_then(|contents| reader.read(&title, contents, header, zero));
            let outcome = outcome.with_context(|| cannot_read(path))?;
            self.progress.suspend(|| warn_of_faults(&title, outcome, self.purpose));
        }
        Ok(())
    }
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

fn warn_of_faults(
    title: &str,
    Outcome { completeness, skipped, unknown }: Outcome,
    purpose: Purpose,
) {
    match completeness {
        Completeness::Whole => {}
        Completeness::CutShort => {
            warn(format!("{title} is cut short; using the events that it has"))
        }
        Completeness::Damaged(error) => {
            warn(format!("{title}: {error}; using the events before that"))
        }
    }
    if let Some((count, fault)) = skipped {
        warn(format!("{title}: skipped {count} of its events; the first because {fault}"));
    }
    if purpose == Purpose::Merge && unknown > 0 {
        warn(format!(
            "{title}: only a JSON output keeps its {unknown} flows and other such events"
        ));
    }
}
