//! The files on the command line, as one stream of events.

use crate::analyze::{Pipeline, Query};
use crate::os;
use crate::read::{Alignment, Contents, Format, Outcome, Receiver};
use crate::report::Summary;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// Files that have been recognised, in the order that their recordings began.
pub struct Inputs<'a> {
    files: Vec<Input<'a>>,
    progress: ProgressBar,
}

struct Input<'a> {
    path: &'a Path,
    format: Format,
    /// How many bytes it had at the start. A running program may add to it faster than it is read.
    length: u64,
    /// Only a pipe stays open. A job may have more ranks than a process may have files.
    contents: Option<Contents>,
}

fn cannot_read(path: &Path, error: &io::Error) -> io::Error {
    io::Error::other(format!("cannot read {}: {error}", path.display()))
}

impl<'a> Inputs<'a> {
    pub fn open(paths: &'a [PathBuf], alignment: Alignment) -> io::Result<Self> {
        let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {eta} left");
        let progress = ProgressBar::new(0)
            .with_style(style.map_err(io::Error::other)?)
            .with_finish(ProgressFinish::AndClear);
        let mut files = Vec::new();
        for path in paths {
            let open = || {
                let file = File::open(path)?;
                let found = file.metadata()?;
                progress.inc_length(found.len());
                let length = if found.is_file() { found.len() } else { u64::MAX };
                let (contents, format) = Contents::of(file.take(length))?.recognize(alignment)?;
                Ok(Input { path, format, length, contents: (!found.is_file()).then_some(contents) })
            };
            files.push(open().map_err(|error| cannot_read(path, &error))?);
        }
        files.sort_by_key(|input| (input.format.began.is_none(), input.format.began));
        Ok(Self { files, progress })
    }

    pub fn warn(&self, message: impl std::fmt::Display) {
        self.progress.suspend(|| os::warn(message));
    }

    pub fn without_wall_clock(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().filter(|input| input.format.began.is_none()).map(|input| input.path)
    }

    /// A file with no wall clock begins when the first of the others does.
    pub fn read(mut self, mut pipeline: Pipeline) -> io::Result<Pipeline> {
        let zero = self.files.first().and_then(|input| input.format.began).unwrap_or_default();
        let is_written = pipeline.has_file();
        let mut receiver = Receiver::new(&mut pipeline, self.files.len());
        for Input { path, format, length, contents } in std::mem::take(&mut self.files) {
            let shown = path.display();
            receiver.next_file(shown.to_string());
            let reopen = || Contents::of(self.progress.wrap_read(File::open(path)?.take(length)));
            let outcome = contents
                .map_or_else(reopen, Ok)
                .and_then(|contents| contents.read(format, zero, &mut receiver));
            match outcome.map_err(|error| cannot_read(path, &error))? {
                Outcome::Whole => {}
                Outcome::CutShort => {
                    self.warn(format_args!("{shown} is cut short; using the events that it has"))
                }
                Outcome::Damaged(error) => {
                    self.warn(format_args!("{shown}: {error}; using the events before that"))
                }
            }
            if let Some((count, fault)) = &receiver.odd {
                self.warn(format_args!(
                    "{shown}: skipped {count} of its events; the first because {fault}"
                ));
            }
            if is_written && receiver.unknown > 0 {
                let count = receiver.unknown;
                self.warn(format_args!(
                    "{shown}: only a JSON output keeps its {count} flows and other such events"
                ));
            }
        }
        pipeline.close()
    }
}

pub fn summary(paths: &[PathBuf], query: Query) -> io::Result<Summary> {
    Ok(Inputs::open(paths, Alignment::Rough)?.read(Pipeline::answering(query))?.summary())
}
