//! Turns the memory of a probe into events.
//!
//! Each of the program's threads has a log of its timed calls there, and counts of its short ones. The
//! [`Collector`] reads all the logs in batches, and merges them in the order of time. The [`decoder`]
//! turns the words of a log into events, with the help of what is known of that [`thread`]. Between
//! batches, a [`sampler`] for each thread finds the time of the calls that are only counted.
//!
//! The probe reads the [`clock`] in *ticks*, and events get nanoseconds.

pub mod clock;
mod collector;
mod decoder;
#[cfg(test)]
mod properties;
mod sampler;
mod sites;
mod thread;

pub use collector::Collector;
pub use sampler::SampleRate;
