//! The files on the command line, as one stream of events.

use crate::analyze::Pipeline;
use crate::os;
use crate::read::{Outcome, Reader, Receiver};
use crate::report::Summary;
use indicatif::{ProgressBar, ProgressBarIter, ProgressFinish, ProgressStyle};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

/// Files that have been opened and recognised, in the order that their recordings began.
pub struct Inputs<'a> {
    files: Vec<(&'a Path, Reader<ProgressBarIter<File>>)>,
    progress: ProgressBar,
}

fn cannot_read(path: &Path, error: &io::Error) -> io::Error {
    io::Error::other(format!("cannot read {}: {error}", path.display()))
}

impl<'a> Inputs<'a> {
    pub fn open(paths: &'a [PathBuf]) -> io::Result<Self> {
        let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {eta} left");
        let progress = ProgressBar::new(0)
            .with_style(style.map_err(io::Error::other)?)
            .with_finish(ProgressFinish::AndClear);
        let mut files = Vec::new();
        for path in paths {
            let open = || {
                let file = File::open(path)?;
                progress.inc_length(file.metadata()?.len());
                Reader::new(progress.wrap_read(file))
            };
            files.push((&**path, open().map_err(|error| cannot_read(path, &error))?));
        }
        files.sort_by_key(|(_, reader)| (reader.began.is_none(), reader.began));
        Ok(Self { files, progress })
    }

    pub fn warn(&self, message: impl std::fmt::Display) {
        self.progress.suspend(|| os::warn(message));
    }

    pub fn without_wall_clock(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().filter(|(_, reader)| reader.began.is_none()).map(|(path, _)| *path)
    }

    /// A file with no wall clock begins when the first of the others does.
    pub fn read(mut self, mut pipeline: Pipeline) -> io::Result<Pipeline> {
        let zero = self.files.first().and_then(|(_, reader)| reader.began).unwrap_or_default();
        let mut receiver = Receiver::new(&mut pipeline, self.files.len());
        for (path, reader) in std::mem::take(&mut self.files) {
            let shown = path.display();
            match reader.read(zero, &mut receiver).map_err(|error| cannot_read(path, &error))? {
                Outcome::Whole => {}
                Outcome::CutShort => {
                    self.warn(format_args!("{shown} is cut short; using the events that it has"))
                }
                Outcome::Damaged(error) => {
                    self.warn(format_args!("{shown}: {error}; using the events before that"))
                }
            }
        }
        pipeline.close()
    }
}

pub fn summary(paths: &[PathBuf]) -> io::Result<Summary> {
    Ok(Inputs::open(paths)?.read(Pipeline::default())?.summary())
}
