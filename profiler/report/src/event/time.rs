//! The times of events.

/// Nanoseconds since 1970. In a file that has no wall clock, they count from an arbitrary zero.
pub type Time = u64;

/// About how many nanoseconds lie between two samples of a thread that counts calls.
pub const SAMPLE_INTERVAL: u64 = 300_000;
