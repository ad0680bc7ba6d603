//! Picks the file for a trace, so that no process destroys another's trace, or a file that is no trace.

use super::locked::LockedFile;
use crate::os;
use range_formats::{Format, Recorded};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};
use std::{io, process};

/// Every recording of this program begins after this time. So a recording of this process that began
/// earlier was made by the program that it was before an `exec`.
static FIRST_USE: LazyLock<SystemTime> = LazyLock::new(SystemTime::now);

const BEFORE_EXEC: &str = "it is this process's trace from before its `exec`";

/// Where the path of a trace has come from, which decides what may be replaced there.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(any(unix, windows)), expect(dead_code))]
pub enum Destination {
    /// The program has chosen it. Whatever is there is replaced, unless it is being recorded, or this
    /// process recorded it before an `exec`.
    Chosen,
    /// It is from a variable, which other programs get too. Only an earlier trace of the same program
    /// is replaced.
    Variable,
    /// It is from a variable, and this is a forked child. Nothing is replaced, because the parent may
    /// have finished its own trace there.
    Inherited,
}

impl Destination {
    /// Gives an empty file, which is at `path` or else beside it.
    pub fn create(self, path: &Path) -> io::Result<(LockedFile, PathBuf)> {
        LazyLock::force(&FIRST_USE);
        if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
            return match self {
                Self::Inherited => {
                    Err(io::Error::other("it is no file, and the parent process has it"))
                }
                _ => Ok((LockedFile::open(path)?, path.into())),
            };
        }
        let mut first_objection = None;
        for attempt in 0.. {
            let candidate = beside(path, attempt);
            // A file beside the path is never replaced.
            let rule = if attempt == 0 { self } else { Self::Inherited };
            let objection = match LockedFile::open(&candidate) {
                Ok(mut file) => match rule.objection(&candidate, file.is_locked) {
                    Some(objection) => objection.into(),
                    None => {
                        file.get()?.set_len(0)?;
                        if let Some(why) = first_objection {
                            let [own, taken] = [&candidate, path].map(Path::display);
                            os::warn(format_args!(
                                "recording to {own}, and leaving {taken} alone: {why}"
                            ));
                        }
                        return Ok((file, candidate));
                    }
                },
                Err(error) if rule != Self::Chosen && candidate.is_file() => error.to_string(),
                Err(error) => return Err(error),
            };
            first_objection.get_or_insert(objection);
        }
        unreachable!("a folder has no file for every number")
    }

    /// Why the file that is at `path` must stay as it is.
    fn objection(self, path: &Path, has_locks: bool) -> Option<&'static str> {
        let format = Format::of_path(path);
        let found = File::open(path).ok().and_then(|file| Recorded::peek(file, format));
        let recorder = found.as_ref().and_then(running_recorder);
        let is_finished =
            || File::open(path).is_ok_and(|file| range_formats::is_finished(file, format));
        // A daemon loses its lock for a moment when it closes its descriptors, so the lock is not enough.
        let may_be_in_use = !has_locks || recorder.is_some_and(|(pid, _)| pid != process::id());
        Some(match found {
            _ if recorder
                .is_some_and(|(pid, began)| pid == process::id() && began < *FIRST_USE) =>
            {
                BEFORE_EXEC
            }
            _ if self == Self::Chosen || fs::metadata(path).is_ok_and(|file| file.len() == 0) => {
                return None;
            }
            None => "it is no trace of ours",
            Some(found) if !found.is_of_program(&os::program_name()) => {
                "it is the trace of another program"
            }
            _ if self == Self::Inherited || may_be_in_use && !is_finished() => {
                "it is the trace of another process"
            }
            _ => return None,
        })
    }
}

/// The id of the process that recorded a trace, and when it began to, if that process still runs. Each
/// run in a container has the same id, so the process also has to be older than the recording.
fn running_recorder(trace: &Recorded) -> Option<(u32, SystemTime)> {
    const PRECISION: Duration = Duration::from_millis(20);
    let (pid, began) = (trace.pid()?, trace.began()?);
    let is_running =
        start_time_of(pid).map_or(pid == process::id(), |start| start <= began + PRECISION);
    (is_running && trace.is_from_host(&os::host_name())).then_some((pid, began))
}

/// When the running process with this id was created, to within a hundredth of a second. `exec` doesn't
/// change that time. Only Linux can tell.
fn start_time_of(pid: u32) -> Option<SystemTime> {
    const TICKS_PER_SECOND: f64 = 100.0;
    let status = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut after_name = status.rsplit_once(") ")?.1.split(' ');
    after_name.next().filter(|&state| state != "Z")?;
    let ticks: f64 = after_name.nth(18)?.parse().ok()?;
    let uptime: f64 = fs::read_to_string("/proc/uptime").ok()?.split(' ').next()?.parse().ok()?;
    let age = Duration::try_from_secs_f64(uptime - ticks / TICKS_PER_SECOND);
    SystemTime::now().checked_sub(age.unwrap_or_default())
}

/// `app.pftrace`, then `app.4711.pftrace`, `app.4711.2.pftrace` and so on.
fn beside(path: &Path, attempt: u32) -> PathBuf {
    if attempt > 0 && Format::of_path(path).is_compressed {
        let mut name = beside(&path.with_extension(""), attempt).into_os_string();
        name.push(".gz");
        return name.into();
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
