//! The kinds of site, as types. They are the same with and without the `runtime` feature, so a
//! guard is `Send` in both builds or in neither.

use core::marker::PhantomData;
use range_backend::Kind;

pub trait Form {
    const KIND: Kind;
}

/// A push/pop range has to end on the thread that began it, so this type is not `Send`.
pub struct PushPop(PhantomData<*const ()>);
pub struct StartEnd;
pub struct Mark;
pub struct Counter;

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
