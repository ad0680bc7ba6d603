//! Perfetto's protobuf format.
//!
//! A file is a list of *packets*. Each process, thread and counter has a *track*, which [`tracks`]
//! describes before it puts events on it. The packets of one thread form a [`sequence`], which
//! shares a clock and interned text. Start/end ranges go on extra tracks, which are called [`lanes`].

mod lanes;
mod sequence;
pub mod tracks;

pub use tracks::Encoder;
