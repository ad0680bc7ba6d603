//! What the tracker keeps of each open range.

use crate::event::{
    Fields, Id, NO_VALUES, Parent, Role, Site, SiteKind, ThreadKey, Time, Values, set_field,
};
use std::borrow::Cow;

/// An open range of any kind. `T` is what the observer stores with it.
#[derive(Clone)]
pub struct Range<T> {
    /// The place in the source.
    pub site: &'static Site,
    /// What kind of range it is.
    pub role: Role,
    /// Its parent, which was open when this range began.
    pub parent: Parent,
    /// The nearest task that it is part of: the future that it polls, its named parent, or else the
    /// task that its enclosing range is part of.
    pub task: Option<Id>,
    /// When it began. A future has the time of its creation here, until its first poll.
    pub began: Time,
    /// The values that it began with. They are boxed, because most ranges have none.
    pub(super) values: Option<Box<Values>>,
    /// The fields that it got later.
    pub recorded: Fields,
    /// Whether it is ending only because its recording is.
    pub is_unfinished: bool,
    /// The observer's data.
    pub data: T,
}

impl<T> Range<T> {
    /// The values that the range began with.
    #[inline]
    #[must_use]
    pub fn values(&self) -> &Values {
        self.values.as_deref().unwrap_or(&NO_VALUES)
    }

    /// The fields that the range began with, and those that it got later, with the latest values.
    #[must_use]
    pub fn fields(&self) -> Cow<'_, Fields> {
        let mut fields = Cow::Borrowed(&self.values().fields);
        for (name, value) in &self.recorded {
            set_field(fields.to_mut(), name, value.clone());
        }
        fields
    }

    #[inline]
    pub(super) fn with_data<U>(self, data: U) -> Range<U> {
        let Self { site, role, parent, task, began, values, recorded, is_unfinished, .. } = self;
        Range { site, role, parent, task, began, values, recorded, is_unfinished, data }
    }
}

/// An open start/end range or future. Either belongs to no one thread.
#[derive(Clone)]
pub struct Task<T> {
    /// What it has in common with a push/pop range.
    pub range: Range<T>,
    /// The thread that it began on. For a future, that is the thread of its first poll.
    pub thread: ThreadKey,
    /// `false` for a future that has not been polled yet.
    pub has_begun: bool,
    /// Whether any range has named it as its parent.
    pub has_children: bool,
    /// When its latest poll ended, if it has had one.
    pub last_poll_ended: Option<Time>,
}

/// One thread's open push/pop ranges. The observer stores `T` with each, and `D` with the thread.
#[derive(Clone)]
pub struct Stack<T, D> {
    /// The thread.
    pub thread: ThreadKey,
    /// The innermost range is last.
    pub ranges: Vec<Range<T>>,
    /// The observer's data.
    pub data: D,
    /// The time of the thread's last event.
    pub(super) latest: Time,
    /// Its id in the operating system and its name, once an event has described it.
    pub(super) description: Option<(Option<u64>, Option<String>)>,
}

impl<T, D: Default> Stack<T, D> {
    pub(super) fn new(thread: ThreadKey) -> Box<Self> {
        Box::new(Self {
            thread,
            ranges: Vec::new(),
            data: D::default(),
            latest: 0,
            description: None,
        })
    }

    /// The range that [`Parent::Enclosing`] means. A wait for the collector is nobody's parent.
    #[inline]
    #[must_use]
    pub fn enclosing(&self) -> Option<&Range<T>> {
        self.ranges.iter().rfind(|range| range.site.kind != SiteKind::Wait)
    }
}
