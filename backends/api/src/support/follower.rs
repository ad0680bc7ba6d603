//! What a recorder needs beyond [`Backend`](crate::Backend), to follow a request.

pub use crate::values::Id;
use crate::values::{Fields, Values};

/// A backend's data for one site, if that backend takes all the polls of a future as one call.
pub trait Follower: Sync {
    /// A future has been made on this thread. Its polls will have the id in their [`Values`].
    fn create(&self, values: &Values<'_>) -> Option<Id>;

    fn record(&self, future: Id, fields: Fields<'_>);

    fn end(&self, future: Id, when: Ending);
}

/// When a future's time stops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Now,
    WithLastPoll,
}
