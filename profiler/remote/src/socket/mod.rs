//! The two ends of the socket.

mod asker;
mod listener;
mod peer;

pub use asker::{Answer, ask};
pub use listener::listen;
