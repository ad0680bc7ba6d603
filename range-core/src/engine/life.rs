//! A future as the recorder knows it: one call, however many polls it takes.

use super::open::{Active, Opener};
use super::route::Route;
use range_backend::support::follower::{Ending, Follower, Id};
use range_backend::support::guards::ErrnoGuard;
use range_backend::{Field, ReentrancyGuard, Values};

/// The call ends when this is dropped.
pub struct Life {
    route: &'static Route,
    id: Id,
    ending: Ending,
}

impl Life {
    /// `None` unless the route has a follower.
    pub(super) fn begin(
        route: &'static Route,
        values: &Values<'_>,
        ending: Ending,
    ) -> Option<Self> {
        let id = route.follower.filter(|_| route.is_current())?.create(values)?;
        Some(Self { route, id, ending })
    }

    /// `None` in the child of a `fork`, where the call is the parent's.
    pub fn id(&self) -> Option<Id> {
        self.route.is_current().then_some(self.id)
    }

    pub fn record(&self, fields: &[Field<'_>]) {
        self.with_follower(|follower| {
            let mut values = Values::new();
            fields.iter().for_each(|field| values.add(field));
            follower.record(self.id, values.fields());
        });
    }

    fn with_follower(&self, work: impl FnOnce(&dyn Follower)) {
        if let Some(follower) = self.route.follower.filter(|_| self.route.is_current()) {
            let _guards = (ReentrancyGuard::enter(), ErrnoGuard::save());
            work(follower);
        }
    }
}

impl Drop for Life {
    fn drop(&mut self) {
        self.with_follower(|follower| follower.end(self.id, self.ending));
    }
}

impl Active {
    /// A call whose time stops with its last poll. Its values are not worked out unless it is followed.
    pub(crate) fn follow(self, options: &mut dyn FnMut(Opener<'_>)) -> Option<Life> {
        self.if_listening(|route| route.follower).flatten()?;
        let mut life = None;
        self.evaluate(options, &mut |_, route, values| {
            life = Life::begin(route, values, Ending::WithLastPoll)
        });
        life
    }
}
