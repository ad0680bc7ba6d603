//! Perfetto's protobuf format.

mod lanes;
pub mod proto;
mod sequence;
pub mod tracks;

pub use tracks::Writer;
