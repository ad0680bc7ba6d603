//! What the tally keeps with an open range.

use super::labels::LabelId;
use crate::event::{NO_VALUES, Values};
use crate::value::Value;

#[derive(Clone, Default)]
pub struct Frame {
    pub(super) place: Place,
    pub(super) in_children: u64,
    /// Within it so far. A start/end range has here what its thread had lost when it began.
    pub(super) lost: Lost,
    pub(super) extras: Option<Box<Extras>>,
}

/// Where a range is added up.
#[derive(Clone, Copy, Default)]
pub struct Place {
    /// `None` for a wait, which is in no row.
    pub node: Option<u32>,
    pub row: u32,
    /// Whether it is inside a range of the same row, and its node doesn't show that.
    pub is_repeat: bool,
}

/// The nanoseconds that went on being recorded.
#[derive(Clone, Copy, Default)]
pub struct Lost {
    pub waited: u64,
    /// An estimate of what the events themselves cost.
    pub overhead: u64,
}

impl std::ops::AddAssign for Lost {
    #[inline]
    fn add_assign(&mut self, more: Self) {
        self.waited += more.waited;
        self.overhead += more.overhead;
    }
}

/// What only some ranges have.
#[derive(Clone, Default)]
pub struct Extras {
    pub values: Values,
    pub counted: Vec<Counted>,
}

/// Time inside a range that has been added to a value of a field. If the range gets that value too
/// before it ends, it must not add that time again.
#[derive(Clone)]
pub struct Counted {
    pub field: (&'static str, Value),
    pub row: LabelId,
    /// What was added to the value, and to this row under it.
    pub nanos: [u64; 2],
}

impl Frame {
    pub(super) fn values(&self) -> &Values {
        self.extras.as_ref().map_or(&NO_VALUES, |extras| &extras.values)
    }
}
