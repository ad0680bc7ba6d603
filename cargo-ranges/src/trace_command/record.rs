//! `range-trace record`.

use super::duration::length;
use crate::traces::{self, Trace};
use anyhow::{Context, Result, ensure};
use range_formats::Size;
use range_formats::{Contents, Reader};
use range_remote::{Answer, Request};
use range_report::Analysis;
use range_report::event::{Event, Sink};
use range_report::tables::Overview;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

/// Records some seconds of a running program, writes them to a trace, and prints their report
#[derive(clap::Args)]
pub struct Options {
    /// A program under `cargo ranges`, or one that was started with NVTX_RANGE_LISTEN=1
    pid: u32,
    /// How long to record, such as 10s. Without it, the recording lasts until Ctrl-C
    #[arg(long = "for", value_name = "TIME", value_parser = length)]
    length: Option<Duration>,
    /// Fetches the recent past, which a program with NVTX_RANGE_TRACE_KEEP has kept
    #[arg(long, conflicts_with = "length")]
    last: bool,
    /// The trace file, in place of PID.pftrace
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn ask(pid: u32, request: Request) -> Result<Answer> {
    range_remote::ask(pid, request).with_context(|| format!("cannot reach process {pid}"))
}

struct Both(Analysis, Trace);

impl Sink for Both {
    #[inline]
    fn event(&mut self, event: &Event<'_>) {
        self.0.event(event);
        self.1.event(event);
    }
}

impl Options {
    pub fn run(self, out: &mut impl Write) -> Result<()> {
        let pid = self.pid;
        // An earlier recording may be the only one of an incident, so a name that is made up is a new one.
        let numbered = (2..).map(|number| format!("{pid}-{number}.pftrace"));
        let mut names = [format!("{pid}.pftrace")].into_iter().chain(numbered).map(PathBuf::from);
        let path =
            self.output.clone().or_else(|| names.find(|path| !path.exists())).unwrap_or_default();
        let mut sinks =
            Both(Analysis::default(), Trace::open(&path, "range-trace", Size::default())?);
        let read = self.read(&mut sinks);
        let Both(analysis, trace) = sinks;
        let path = trace.path().to_owned();
        trace.finish().and(read)?;

        let summary = analysis.summary();
        ensure!(path.exists(), "process {pid} has sent no events");
        traces::warn(format_args!("the trace is in {}", path.display()));
        let has_colour = range_sys::os::wants_colour(&io::stdout());
        Ok(writeln!(out, "{}", Overview { summary: &summary, has_colour })?)
    }

    fn read(&self, sinks: &mut Both) -> Result<()> {
        let (contents, header) = match self.last {
            true => {
                // It is fetched before it is read, because the program may be about to end.
                let mut trace = Vec::new();
                ask(self.pid, Request::Newest)?.read_to_end(&mut trace)?;
                Contents::of(io::Cursor::new(trace))?.recognize()?
            }
            false => {
                let answer = ask(self.pid, Request::Watch)?;
                stop_after(self.length, answer.stopper()?)?;
                Contents::live(answer)
            }
        };
        Reader::new(sinks, 1).read(&format!("process {}", self.pid), contents, header, 0)?;
        Ok(())
    }
}

/// Calls `stop` after this time, or at the first Ctrl-C. A second one ends the command.
fn stop_after(length: Option<Duration>, stop: impl Fn() + Send + 'static) -> Result<()> {
    let is_interrupted = Arc::new(AtomicBool::new(false));
    #[cfg(unix)]
    for signal in [libc::SIGINT, libc::SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&is_interrupted))?;
        signal_hook::flag::register(signal, Arc::clone(&is_interrupted))?;
    }
    if length.is_none() {
        traces::warn("recording until Ctrl-C");
    }
    let began = std::time::Instant::now();
    thread::spawn(move || {
        const POLL_PERIOD: Duration = Duration::from_millis(20);
        let left = || length.map_or(POLL_PERIOD, |length| length.saturating_sub(began.elapsed()));
        while !is_interrupted.load(Relaxed) && !left().is_zero() {
            thread::sleep(left().min(POLL_PERIOD));
        }
        stop();
    });
    Ok(())
}
