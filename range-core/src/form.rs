//! The forms of range, as types. They are the same with and without the `runtime` feature, so a
//! guard is `Send` in both builds or in neither.

use core::marker::PhantomData;

/// What a site puts on the timeline.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Kind {
    /// A range that ends on the thread that began it, before any range around it does.
    PushPop,
    /// A range that may end on any thread, in any order.
    StartEnd,
    /// An instant.
    Mark,
    /// A number that changes over time.
    Counter,
}

pub trait Form {
    const KIND: Kind;
}

/// It has to end on the thread that began it, so it is not `Send`.
pub struct PushPop(PhantomData<*const ()>);
pub struct StartEnd;
pub struct Mark;
pub struct Counter;
/// A call whose options are saved, for ranges that begin later. Its site says of what kind.
pub struct Later;

impl Form for PushPop {
    const KIND: Kind = Kind::PushPop;
}

impl Form for StartEnd {
    const KIND: Kind = Kind::StartEnd;
}

impl Form for Mark {
    const KIND: Kind = Kind::Mark;
}

impl Form for Counter {
    const KIND: Kind = Kind::Counter;
}
