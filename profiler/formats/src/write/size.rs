//! The two variables that bound the size of a trace.

use std::env;
use std::str::FromStr;
use std::time::Duration;

/// The most bytes that are kept of a time, unless a limit is given.
const DEFAULT_BYTES: u64 = 256_000_000;

/// How much of a trace to keep.
///
/// ```
/// let keep: range_formats::Keep = " 30S".parse().unwrap();
/// assert_eq!((keep.time.unwrap().as_secs(), keep.bytes), (30, 256_000_000));
/// assert_eq!("10 MB".parse::<range_formats::Keep>().unwrap().bytes, 10_000_000);
/// ```
#[derive(Clone, Copy)]
pub struct Keep {
    /// Events that are older than this are dropped.
    pub time: Option<Duration>,
    /// So are the oldest events of a trace that would be larger than this.
    pub bytes: u64,
}

impl FromStr for Keep {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let keep = match text.ends_with(['b', 'B', 'k', 'K', 'M', 'g', 'G']) {
            true => parse_size::parse_size(text).ok().map(|bytes| Self { time: None, bytes }),
            false => (humantime::parse_duration(&text.to_lowercase()).ok())
                .map(|time| Self { time: Some(time), bytes: DEFAULT_BYTES }),
        };
        keep.filter(|keep| keep.bytes > 0 && keep.time != Some(Duration::ZERO))
            .ok_or("write a time such as 30s, or a size such as 100MB")
    }
}

/// What `NVTX_RANGE_TRACE_LIMIT` and `NVTX_RANGE_TRACE_KEEP` say. The default is no bound.
///
/// ```
/// let (size, errors) = range_formats::Size::from_variables();
/// assert!(size.keep.is_none() && errors.is_empty());
/// let _writer = range_formats::Writer::of_size(Vec::new(), range_formats::Format::PERFETTO, size, None);
/// ```
#[derive(Clone, Copy, Default)]
pub struct Size {
    pub(crate) limit: Option<u64>,
    /// It is set if only the newest part is wanted.
    pub keep: Option<Keep>,
}

impl Size {
    /// Reads the variables. One that is wrong is left out, and has a message.
    #[must_use]
    pub fn from_variables() -> (Self, Vec<String>) {
        let mut errors = Vec::new();
        let limit = setting("NVTX_RANGE_TRACE_LIMIT", &mut errors, |text| {
            parse_size::parse_size(text).or(Err("write a size such as 500MB"))
        });
        let keep = setting("NVTX_RANGE_TRACE_KEEP", &mut errors, Keep::from_str).map(|keep| {
            // A limit takes the place of the default size for a time.
            let own = keep.time.is_none().then_some(keep.bytes);
            Keep { bytes: limit.into_iter().chain(own).min().unwrap_or(keep.bytes), ..keep }
        });
        (Self { limit, keep }, errors)
    }
}

fn setting<T>(
    name: &str,
    errors: &mut Vec<String>,
    parse: impl Fn(&str) -> Result<T, &'static str>,
) -> Option<T> {
    let text = env::var_os(name)?.to_string_lossy().into_owned();
    let text = Some(text.trim()).filter(|text| !text.is_empty())?;
    parse(text).inspect_err(|error| errors.push(format!("{name}={text:?}: {error}"))).ok()
}
