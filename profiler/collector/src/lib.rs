//! Turns the memory of a probe into events.
//!
//! Each of the program's threads has a log of its timed calls there, and counts of its short ones. The
//! [`Collector`] reads all the logs in batches, and merges them in the order of time. The `decoder`
//! turns the words of a log into events, with the help of what is known of that `thread`. Between
//! batches, a `sampler` for each thread finds the time of the calls that are only counted. `cpu`
//! gives each of the probe's CPU samples its time and its function.
//!
//! The probe reads the [`clock`] in *ticks*, and events get nanoseconds. If the memory is shared,
//! [`Processes`] tells the sink when each process begins and ends.
//!
//! ```
//! use range_collector::{Collector, SampleRate, clock};
//! use range_probe::Memory;
//!
//! let memory = Box::leak(Box::new(Memory::new()));
//! let mut collector = Collector::new(memory, std::process::id(), clock::TickConverter::new(clock::CLOCK));
//! assert!(collector.sample() == SampleRate::Never);
//! let time = collector.drain(&mut range_report::Analysis::default(), || ());
//! assert!(time <= collector.now());
//! collector.pending_names().wait(std::time::Duration::from_secs(1));
//! ```

#![forbid(unsafe_code)]

pub mod clock;
mod collector;
mod cpu;
mod decoder;
mod processes;
#[cfg(test)]
mod properties;
mod sampler;
mod sites;
mod thread;

pub use collector::Collector;
pub use cpu::PendingNames;
pub use processes::{Processes, WallTime};
pub use sampler::SampleRate;
