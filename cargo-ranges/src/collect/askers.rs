//! Serves `range-trace top` and `range-trace record` for the programs that the command runs.

use range_formats::{Format, Writer};
use range_remote::{Feed, Program};
use range_report::Analysis;
use range_report::event::{Event, Sink, Time};
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::sync::{Mutex, Once, PoisonError};

pub enum Request {
    /// The watch lasts until the sender of this receiver is dropped.
    Watch(Feed, Receiver<()>),
    Newest(Sender<Option<Vec<u8>>>),
}

/// The way to the collector that is running now. A build that is tried again has a new one.
static COLLECTOR: Mutex<Option<Sender<Request>>> = Mutex::new(None);

struct Command;

impl Command {
    fn send(request: Request) -> Option<()> {
        COLLECTOR.lock().unwrap_or_else(PoisonError::into_inner).as_ref()?.send(request).ok()
    }
}

impl Program for Command {
    fn watch(&self, feed: Feed) -> Result<impl Sized, String> {
        let (watch, has_ended) = mpsc::channel();
        Self::send(Request::Watch(feed, has_ended)).map(|()| watch).ok_or("it has ended".into())
    }

    fn newest(&self) -> Option<Vec<u8>> {
        let (sender, trace) = mpsc::channel();
        Self::send(Request::Newest(sender)).and_then(|()| trace.recv().ok()?)
    }
}

/// Gives the requests from now on. There are none on a system where nothing can listen.
pub fn listen() -> Receiver<Request> {
    static LISTENING: Once = Once::new();
    let (sender, requests) = mpsc::channel();
    *COLLECTOR.lock().unwrap_or_else(PoisonError::into_inner) = Some(sender);
    LISTENING.call_once(|| _ = range_remote::listen(Command));
    requests
}

/// One asker's live trace.
pub struct Watcher {
    writer: Writer<Feed>,
    has_ended: Receiver<()>,
}

impl Watcher {
    /// The trace begins at `time`, with the ranges that `analysis` has open.
    pub fn new(feed: Feed, has_ended: Receiver<()>, analysis: &Analysis, time: Time) -> Self {
        let mut writer = Writer::new(feed, Format::PERFETTO, None);
        analysis.replay(time, &mut writer);
        Self { writer, has_ended }
    }

    pub fn is_done(&self) -> bool {
        self.writer.has_failed() || self.has_ended.try_recv() == Err(TryRecvError::Disconnected)
    }

    pub fn flush(&mut self) {
        self.writer.flush();
    }
}

impl Sink for Watcher {
    #[inline]
    fn event(&mut self, event: &Event<'_>) {
        self.writer.event(event);
    }
}
