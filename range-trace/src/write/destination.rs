//! Picks the file for a trace, so that no process destroys another's, or a file that is no trace.

use super::{gzip, json_text};
use crate::os::files::{Existing, Opened};
use crate::os::{self, program_name};
use flate2::read::MultiGzDecoder;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

/// Every recording of this program begins after this. One of this process that began earlier was made
/// before an `exec`.
static FIRST_USE: LazyLock<SystemTime> = LazyLock::new(SystemTime::now);

/// How much of a file's beginning and end is looked at.
const GLANCE: u64 = 1 << 20;

/// Whose path it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Destination {
    /// The program has chosen it, so whatever is there gives way, unless it is being recorded, or this
    /// process recorded it before an `exec`.
    Own,
    /// Nothing may be there yet, not even a link that another user has put in a shared folder.
    #[cfg(feature = "cli")]
    New,
    /// It is from the environment, which other programs get too.
    Shared,
    /// The same, in a forked child, whose parent may have finished its own trace there.
    #[cfg_attr(not(any(unix, windows)), expect(dead_code))]
    Inherited,
}

impl Destination {
    /// Gives an empty file, which is at `path` or else beside it.
    pub fn create(self, path: &Path) -> io::Result<(Opened, PathBuf)> {
        LazyLock::force(&FIRST_USE);
        #[cfg(feature = "cli")]
        if self == Self::New {
            return Ok((Opened::new(path, Existing::Refuse)?, path.into()));
        }
        if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
            return match self {
                Self::Inherited => {
                    Err(io::Error::other("it is no file, and the parent process has it"))
                }
                _ => Ok((Opened::new(path, Existing::Open)?, path.into())),
            };
        }
        let mut first_cause = None;
        for attempt in 0.. {
            let candidate = beside(path, attempt);
            let is_chosen = self == Self::Own && attempt == 0;
            let cause = match Opened::new(&candidate, Existing::Open) {
                Ok(mut opened) => {
                    let found = Found::at(&candidate, opened.file()?.metadata()?.len());
                    let obstacle = match is_chosen {
                        true => found.is_from_before_exec().then_some(BEFORE_EXEC),
                        false => {
                            found.obstacle(opened.is_locked, self == Self::Shared && attempt == 0)
                        }
                    };
                    let Some(obstacle) = obstacle else {
                        opened.file()?.set_len(0)?;
                        let [own, taken] = [&candidate, path].map(Path::display);
                        first_cause.inspect(|cause| {
                            os::warn(format_args!(
                                "recording to {own}, and leaving {taken} alone: {cause}"
                            ))
                        });
                        return Ok((opened, candidate));
                    };
                    obstacle.into()
                }
                Err(error) if !is_chosen && candidate.is_file() => error.to_string(),
                Err(error) => return Err(error),
            };
            first_cause.get_or_insert(cause);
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

const BEFORE_EXEC: &str = "it is this process's trace from before its `exec`";

/// A file that is at a trace's path already.
struct Found<'a> {
    path: &'a Path,
    length: u64,
    /// The text before the key `muted`, which both formats have in their JSON about the process.
    /// `None` if it is no trace of ours.
    about: Option<String>,
}

impl<'a> Found<'a> {
    fn at(path: &'a Path, length: u64) -> Self {
        let head =
            text_at(path, 0).filter(|head| head.starts_with(['[', '\n'])).unwrap_or_default();
        let about = head.split_once("\"muted\":").map(|(about, _)| about.into());
        Self { path, length, about }
    }

    fn has(&self, key: &str, text: &str) -> bool {
        let member = format!("\"{key}\":{}", json_text::to_string(&text));
        self.about.as_ref().is_some_and(|about| about.contains(&member))
    }

    fn number(&self, key: &str) -> Option<u64> {
        let (_, rest) = self.about.as_ref()?.rsplit_once(&format!("\"{key}\":"))?;
        rest.split(',').next()?.trim_matches('"').parse().ok()
    }

    /// The id of the process that recorded it, and when it began to, if that process still runs. Each
    /// run in a container has the same id, so the process also has to be older than the recording.
    fn living_recorder(&self) -> Option<(u32, SystemTime)> {
        const PRECISION: Duration = Duration::from_millis(20);
        let pid = self.number("os_pid")?.try_into().ok()?;
        let began = SystemTime::UNIX_EPOCH + Duration::from_nanos(self.number("unix_ns")?);
        let is_living = match os::birth_of(pid) {
            Some(birth) => birth <= began + PRECISION,
            None => pid == process::id(),
        };
        (is_living && self.has("host", &os::host_name())).then_some((pid, began))
    }

    fn is_from_before_exec(&self) -> bool {
        self.living_recorder()
            .is_some_and(|(pid, began)| pid == process::id() && began < *FIRST_USE)
    }

    /// Why the file must stay as it is.
    fn obstacle(&self, has_locks: bool, may_replace: bool) -> Option<&'static str> {
        let is_finished = || {
            text_at(self.path, self.length.saturating_sub(GLANCE))
                .is_some_and(|tail| tail.contains("range_trace_finish"))
        };
        // A daemon lets go of its lock for a moment when it closes its descriptors.
        let is_in_use = || self.living_recorder().is_some_and(|(pid, _)| pid != process::id());
        Some(match &self.about {
            _ if self.length == 0 => return None,
            None => "it is no trace of ours",
            _ if self.is_from_before_exec() => BEFORE_EXEC,
            _ if !self.has("name", &program_name()) => "it is the trace of another program",
            _ if !may_replace || (!has_locks || is_in_use()) && !is_finished() => {
                "it is the trace of another process"
            }
            _ => return None,
        })
    }
}

fn text_at(path: &Path, start: u64) -> Option<String> {
    let mut bytes = Vec::new();
    let mut file = File::open(path).ok()?;
    file.seek(SeekFrom::Start(start)).ok()?;
    let contents: Box<dyn Read> =
        if gzip::is_wanted(path) { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    // A killed process may have left its last member unfinished.
    _ = contents.take(GLANCE).read_to_end(&mut bytes);
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
