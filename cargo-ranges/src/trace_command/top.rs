//! `range-trace top`.
//!
//! One thread reads the program's live trace into an analysis. This one takes that analysis's totals
//! once in each period, and shows them on the [`Screen`], or prints them if the output is no terminal.

use super::duration::length;
use super::record::ask;
use super::screen::{Screen, View};
use anyhow::{Result, anyhow};
use range_formats::{Contents, Reader};
use range_remote::Request;
use range_report::event::{Event, Sink};
use range_report::tables::{RateColumn, Rates};
use range_report::{Analysis, Summary};
use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// Shows the ranges of a running program, in a table that refreshes
#[derive(clap::Args)]
pub struct Options {
    /// A program under `cargo ranges`, or one that was started with NVTX_RANGE_LISTEN=1
    pid: u32,
    /// The time that each table covers
    #[arg(long, value_name = "TIME", default_value = "2s", value_parser = length)]
    every: Duration,
    /// Ends after this many tables
    #[arg(short = 'n', long, value_name = "N")]
    count: Option<u64>,
    /// Begins with the call tree
    #[arg(long)]
    tree: bool,
    /// Begins with the rows in the order of this column
    #[arg(long, value_name = "COLUMN", default_value = "busy", ignore_case = true)]
    sort: Column,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Column {
    Calls,
    P99,
    Busy,
    Waiting,
    Cpu,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Analysis>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Analysis> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Sink for Shared {
    #[inline]
    fn event(&mut self, event: &Event<'_>) {
        self.lock().event(event);
    }
}

/// The totals of a live trace, one period at a time.
struct Periods {
    analysis: Shared,
    reader: JoinHandle<io::Result<()>>,
    began: Instant,
}

impl Periods {
    fn of(pid: u32) -> Result<Self> {
        let (answer, analysis) = (ask(pid, Request::Watch)?, Shared::default());
        let mut sink = analysis.clone();
        let reader = thread::spawn(move || {
            let (contents, header) = Contents::live(answer);
            Reader::new(&mut sink, 1).read("", contents, header, 0).map(drop)
        });
        Ok(Self { analysis, reader, began: Instant::now() })
    }

    fn take(&mut self) -> (Summary, Duration) {
        let mut analysis = self.analysis.lock();
        let length = std::mem::replace(&mut self.began, Instant::now()).elapsed();
        (analysis.take_period(), length)
    }
}

impl Options {
    pub fn run(self) -> Result<()> {
        let order = match self.sort {
            Column::Calls => RateColumn::Calls,
            Column::P99 => RateColumn::P99,
            Column::Busy => RateColumn::Busy,
            Column::Waiting => RateColumn::Waiting,
            Column::Cpu => RateColumn::Cpu,
        };
        let (mut periods, view) = (Periods::of(self.pid)?, View { order, is_tree: self.tree });
        let mut screen =
            io::stdout().is_terminal().then(|| Screen::open(self.pid, view)).transpose()?;
        for _ in 0..self.count.unwrap_or(u64::MAX) {
            let due = periods.began + self.every;
            match &mut screen {
                Some(screen) => {
                    if !screen.take_keys_until(due)? {
                        break;
                    }
                }
                None => thread::sleep(due.saturating_duration_since(Instant::now())),
            }
            if periods.reader.is_finished() {
                drop(screen);
                periods.reader.join().map_err(|_| anyhow!("the trace could not be read"))??;
                crate::traces::warn(format_args!(
                    "process {} has ended, or has stopped sending",
                    self.pid
                ));
                break;
            }
            let (summary, period) = periods.take();
            match &mut screen {
                Some(screen) => screen.show(summary, period)?,
                None => {
                    let rates = Rates { summary: &summary, period, order, is_tree: self.tree };
                    writeln!(io::stdout(), "{rates}\n")?;
                }
            }
        }
        Ok(())
    }
}
