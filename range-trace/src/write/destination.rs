//! Picks the file for a trace, so that no process destroys another's, or a file that is no trace.

use super::{gzip, json_text};
use crate::os::files::{Opened, open_exclusively};
use crate::os::{self, program_name};
use flate2::read::MultiGzDecoder;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process;

/// How much of a file's beginning and end is looked at.
const GLANCE: u64 = 1 << 20;

/// Whose path it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Destination {
    /// The program has chosen it, so whatever is there gives way, unless it is being recorded.
    Own,
    /// It is from the environment, which other programs get too.
    Shared,
    /// The same, in a forked child, whose parent may have finished its own trace there.
    Inherited,
}

impl Destination {
    /// Gives an empty file, which is at `path` or else beside it.
    pub fn create(self, path: &Path) -> io::Result<(File, PathBuf)> {
        let is_special = fs::metadata(path).is_ok_and(|found| !found.is_file());
        if is_special && self == Self::Inherited {
            return Err(io::Error::other("it is no file, and the parent process has it"));
        }
        if is_special || self == Self::Own {
            let Opened { file, .. } = open_exclusively(path)?;
            return if is_special { Ok(()) } else { file.set_len(0) }.map(|()| (file, path.into()));
        }
        let mut cause = None;
        for attempt in 0.. {
            let candidate = beside(path, attempt);
            match open_exclusively(&candidate) {
                Ok(opened) => {
                    match obstacle(&opened, &candidate, self == Self::Shared && attempt == 0) {
                        Some(obstacle) => cause = cause.or(Some(obstacle.into())),
                        None => {
                            opened.file.set_len(0)?;
                            let [own, taken] = [&candidate, path].map(Path::display);
                            cause.inspect(|cause: &String| {
                                os::warn(format_args!(
                                    "recording to {own}, and leaving {taken} alone: {cause}"
                                ))
                            });
                            return Ok((opened.file, candidate));
                        }
                    }
                }
                Err(error) if candidate.is_file() => cause = cause.or(Some(error.to_string())),
                Err(error) => return Err(error),
            }
        }
        unreachable!("a folder has no file for every number")
    }
}

/// `app.pftrace`, then `app.4711.pftrace`, `app.4711.2.pftrace` and so on.
fn beside(path: &Path, attempt: u32) -> PathBuf {
    if attempt > 0 && gzip::is_wanted(path) {
        let mut packed = beside(&gzip::unpacked(path), attempt).into_os_string();
        packed.push(".gz");
        return packed.into();
    }
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    match attempt {
        0 => return path.into(),
        1 => name.push(format!(".{}", process::id())),
        _ => name.push(format!(".{}.{attempt}", process::id())),
    }
    if let Some(extension) = path.extension() {
        name.push(".");
        name.push(extension);
    }
    path.with_file_name(name)
}

/// Why the file must stay as it is.
fn obstacle(opened: &Opened, path: &Path, may_replace: bool) -> Option<&'static str> {
    let length = opened.file.metadata().map_or(u64::MAX, |found| found.len());
    if length == 0 {
        return None;
    }
    let text_at = |start| {
        let mut bytes = Vec::new();
        let mut file = File::open(path).ok()?;
        file.seek(SeekFrom::Start(start)).ok()?;
        let contents: Box<dyn Read> = if gzip::is_wanted(path) {
            Box::new(MultiGzDecoder::new(file))
        } else {
            Box::new(file)
        };
        // A killed process may have left its last member unfinished.
        _ = contents.take(GLANCE).read_to_end(&mut bytes);
        Some(String::from_utf8_lossy(&bytes).into_owned())
    };
    // Both formats begin with the same JSON about the process.
    let head = text_at(0).filter(|head| head.starts_with(['[', '\n'])).unwrap_or_default();
    let Some((about, _)) = head.split_once("\"range_cost_ns\":") else {
        return Some("it is no trace of ours");
    };
    if !about.contains(&format!("\"name\":{}", json_text::to_string(&program_name()))) {
        return Some("it is the trace of another program");
    }
    let is_finished = || {
        text_at(length.saturating_sub(GLANCE))
            .is_some_and(|tail| tail.contains("range_trace_finish"))
    };
    (!may_replace || !opened.is_locked && !is_finished())
        .then_some("it is the trace of another process")
}
