//! Answers `range-trace top` and `range-trace record`.
//!
//! Each asker gets a session of its own, whose file is the asker's feed. So ranges are idle again as
//! soon as the last asker has gone.

use crate::recorder::{Handle, SessionFile, newest_trace};
use range_formats::{Format, Keep, Writer};
use range_remote::{Feed, Program};
use range_report::event::{Event, Sink};
use std::io::{self, Write};

struct ThisProcess;

impl Program for ThisProcess {
    fn watch(&self, feed: Feed) -> Result<impl Sized, String> {
        let file = Unnamed(Writer::new(feed, Format::PERFETTO, None));
        Handle::with_file(None, Box::new(file)).map_err(|error| error.to_string())
    }

    fn newest(&self) -> Option<Vec<u8>> {
        newest_trace()
    }
}

pub fn start() -> io::Result<()> {
    range_remote::listen(ThisProcess)
}

/// Starts a session that only keeps the newest events for an asker.
pub fn keep_in_memory(keep: Keep) -> io::Result<Handle> {
    let writer = Writer::keeping(io::sink(), Format::PERFETTO, keep, None);
    Handle::with_file(None, Box::new(Unnamed(writer)))
}

/// A trace that is in no file. A write fails if the asker has gone, which is no error of the program's.
struct Unnamed<W>(Writer<W>);

impl<W: Write> Sink for Unnamed<W> {
    #[inline]
    fn event(&mut self, event: &Event<'_>) {
        self.0.event(event);
    }
}

impl<W: Write + Send> SessionFile for Unnamed<W> {
    fn flush(&mut self) -> bool {
        self.0.flush();
        false
    }

    fn has_failed(&self) -> bool {
        false
    }

    fn newest(&mut self) -> Option<Vec<u8>> {
        self.0.newest()
    }

    fn close(self: Box<Self>) -> io::Result<()> {
        drop(self.0.finish());
        Ok(())
    }
}
