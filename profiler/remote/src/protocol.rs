//! What an asker can ask for, and how that is written.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

use crate::feed::Feed;

/// What an asker wants. The [crate documentation](crate) has an example.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Request {
    /// The events from now on, in Perfetto's format.
    Watch,
    /// What the program has kept of the recent past, in either format.
    Newest,
}

/// The side that has the events. The [crate documentation](crate) has an example.
pub trait Program: Send + Sync + 'static {
    /// Writes a trace to `feed`, until the result is dropped. The feed has to be dropped then too.
    ///
    /// # Errors
    ///
    /// The asker gets the text of the error.
    fn watch(&self, feed: Feed) -> Result<impl Sized, String>;

    /// A whole trace of the recent past, if the program keeps one.
    fn newest(&self) -> Option<Vec<u8>>;
}

pub const OK: &str = "ok";

fn release() -> String {
    format!("{} (revision {})", env!("CARGO_PKG_VERSION"), range_formats::REVISION)
}

impl Request {
    pub(crate) fn to_line(self) -> String {
        format!("{self:?} {}\n", release())
    }

    /// The error is for the asker.
    pub(crate) fn from_line(line: &str) -> Result<Self, String> {
        [Self::Watch, Self::Newest].into_iter().find(|own| own.to_line() == line).ok_or_else(|| {
            let theirs = line.split_once(' ').map_or("", |(_, release)| release.trim());
            format!(
                "it has range-trace {}, and this command is {theirs}; use the same release of both",
                release()
            )
        })
    }
}
