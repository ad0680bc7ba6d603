//! `range-trace merge`.

use super::input::Inputs;
use crate::analyze::Pipeline;
use crate::os::files::{Existing, Opened};
use crate::read::Alignment;
use crate::write::{Destination, TraceFile, cannot_write};
use std::path::PathBuf;
use std::{fs, io, process};

/// Puts the ranks of a job on one timeline, aligned by the wall clock
#[derive(clap::Args)]
pub struct Merge {
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Gets Perfetto's format if it ends in .pftrace, and otherwise JSON. Either may have .gz after it
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
}

impl Merge {
    pub fn run(self) -> io::Result<()> {
        let inputs = Inputs::open(&self.files, Alignment::Exact)?;
        if self
            .files
            .iter()
            .any(|file| same_file::is_same_file(file, &self.output).unwrap_or(false))
        {
            return Err(cannot_write(
                &self.output,
                &io::Error::other("it is one of the files to merge"),
            ));
        }
        for path in inputs.without_wall_clock().filter(|_| self.files.len() > 1) {
            inputs.warn(format_args!(
                "{} has no wall clock, so it starts with the first file",
                path.display()
            ));
        }
        // An input may prove damaged halfway, which must not cost the output what it had before.
        let is_replaced = fs::symlink_metadata(&self.output).map_or(true, |found| found.is_file());
        let name = self.output.file_name().unwrap_or_default().to_string_lossy();
        let partial = self.output.with_file_name(format!(".partial-{}-{name}", process::id()));
        let file = match is_replaced {
            true => TraceFile::create(&partial, Destination::New, None)?,
            false => TraceFile::create(&self.output, Destination::Own, None)?,
        };
        // A recording has a lock on its file, and would go on writing to one that had been replaced.
        let lock = || {
            let is_there = is_replaced && self.output.exists();
            is_there
                .then(|| Opened::new(&self.output, Existing::Open))
                .transpose()
                .map_err(|error| cannot_write(&self.output, &error))
        };
        let merge = || {
            lock()?;
            inputs.read(Pipeline::new(Some(file)))?;
            let _lock = lock()?;
            if is_replaced { fs::rename(&partial, &self.output) } else { Ok(()) }
                .map_err(|error| cannot_write(&self.output, &error))
        };
        merge().inspect_err(|_| _ = fs::remove_file(&partial))
    }
}
