//! Carries a live trace from the collector to the thread that serves one asker.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

use range_sys::fork::Busy;
use range_sys::os::wait_until;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::thread;
use std::time::Duration;

/// With this many bytes unsent, the collector waits for the asker, and so the program sheds calls.
const MAX_UNSENT: usize = 1 << 20;

/// How often the thread that serves an asker looks for a new batch.
const POLL_PERIOD: Duration = Duration::from_millis(5);

/// An asker that takes nothing for this long has been stopped, and is given up.
pub const TIMEOUT: Duration = Duration::from_secs(2);

/// Where the collector writes the trace for one asker. The [crate documentation](crate) has an example.
pub struct Feed {
    batches: Sender<Vec<u8>>,
    unsent: Arc<AtomicUsize>,
}

/// The other end of a [`Feed`].
pub struct Batches {
    receiver: Receiver<Vec<u8>>,
    unsent: Arc<AtomicUsize>,
}

pub fn new() -> (Feed, Batches) {
    let ((batches, receiver), unsent) = (mpsc::channel(), Arc::<AtomicUsize>::default());
    (Feed { batches, unsent: Arc::clone(&unsent) }, Batches { receiver, unsent })
}

impl Batches {
    /// Writes each batch, until the feed is dropped.
    pub fn send_to(self, out: &mut impl Write, busy: &Busy) -> io::Result<()> {
        loop {
            match self.receiver.try_recv() {
                Ok(batch) => {
                    busy.idle(|| out.write_all(&batch))?;
                    self.unsent.fetch_sub(batch.len(), Relaxed);
                }
                Err(TryRecvError::Disconnected) => return Ok(()),
                // A `recv` would allocate as it waits, which `idle` doesn't allow.
                Err(TryRecvError::Empty) => busy.idle(|| thread::sleep(POLL_PERIOD)),
            }
        }
    }
}

impl Feed {
    /// Waits until fewer bytes than this are unsent. Returns `false` if the asker has gone or is stopped.
    fn wait_for_fewer(&self, bytes: usize) -> bool {
        let has_fewer = || self.unsent.load(Relaxed) < bytes;
        wait_until(TIMEOUT, || has_fewer() || Arc::strong_count(&self.unsent) == 1);
        has_fewer()
    }
}

/// The process may be about to end, and the asker would lose the end of its trace.
impl Drop for Feed {
    fn drop(&mut self) {
        self.wait_for_fewer(1);
    }
}

impl Write for Feed {
    fn write(&mut self, batch: &[u8]) -> io::Result<usize> {
        self.wait_for_fewer(MAX_UNSENT).then_some(()).ok_or(io::ErrorKind::TimedOut)?;
        self.unsent.fetch_add(batch.len(), Relaxed);
        self.batches.send(batch.into()).or(Err(io::ErrorKind::BrokenPipe))?;
        Ok(batch.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
