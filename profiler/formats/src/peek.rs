//! A quick look at a file that a recording is about to replace. It needs neither reader.

use crate::format::Format;
use crate::json_text;
use crate::states::name_of;
use flate2::read::MultiGzDecoder;
use range_report::event::State;
use std::io::{Read, Seek, SeekFrom};
use std::time::{Duration, SystemTime};

/// How many bytes at a file's beginning or end are looked at.
const PEEK: u64 = 1 << 20;

/// What a trace of ours says of the first process that it has.
///
/// ```
/// use range_formats::{Format, Recorded};
///
/// let text = r#"[{"args":{"name":"app","os_pid":7,"unix_ns":"1000","muted":[]}}]"#;
/// let format = Format::of_path("trace.json".as_ref());
/// let recorded = Recorded::peek(std::io::Cursor::new(text), format).unwrap();
/// assert!(recorded.is_of_program("app") && recorded.pid() == Some(7));
/// ```
pub struct Recorded {
    /// The text before the key `muted`, which both formats have in their JSON about the process.
    about: String,
}

impl Recorded {
    /// `None` if the file is no trace of ours.
    pub fn peek(file: impl Read + Seek, format: Format) -> Option<Self> {
        let head = text_at(file, 0, format).filter(|head| head.starts_with(['[', '\n']))?;
        head.split_once("\"muted\":").map(|(about, _)| Self { about: about.into() })
    }

    /// Whether the program had this name.
    #[must_use]
    pub fn is_of_program(&self, name: &str) -> bool {
        self.has("name", name)
    }

    /// Whether the machine had this name.
    #[must_use]
    pub fn is_from_host(&self, host: &str) -> bool {
        self.has("host", host)
    }

    /// The id of the process.
    #[must_use]
    pub fn pid(&self) -> Option<u32> {
        self.number("os_pid")?.try_into().ok()
    }

    /// When the recording began.
    #[must_use]
    pub fn began(&self) -> Option<SystemTime> {
        Some(SystemTime::UNIX_EPOCH + Duration::from_nanos(self.number("unix_ns")?))
    }

    fn has(&self, key: &str, text: &str) -> bool {
        self.about.contains(&format!("\"{key}\":{}", json_text::to_string(&text)))
    }

    fn number(&self, key: &str) -> Option<u64> {
        let (_, rest) = self.about.rsplit_once(&format!("\"{key}\":"))?;
        rest.split(',').next()?.trim_matches('"').parse().ok()
    }
}

/// Whether the end of a trace says that its recording has finished.
pub fn is_finished(mut file: impl Read + Seek, format: Format) -> bool {
    let start = file.seek(SeekFrom::End(0)).unwrap_or_default().saturating_sub(PEEK);
    let tail = text_at(file, start, format).unwrap_or_default();
    name_of(State::Finished).is_some_and(|name| tail.contains(&name))
}

fn text_at(mut file: impl Read + Seek, start: u64, format: Format) -> Option<String> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(start)).ok()?;
    let contents: &mut dyn Read =
        if format.is_compressed { &mut MultiGzDecoder::new(file) } else { &mut file };
    // A killed process may have left its last gzip member unfinished.
    _ = contents.take(PEEK).read_to_end(&mut bytes);
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
