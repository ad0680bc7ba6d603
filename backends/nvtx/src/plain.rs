//! The backends for plain ranges, which need only one call to the tool at each end. Nearly all
//! ranges are plain.
//!
//! Push/pop ranges and start/end ranges have a backend each, so that no call has to branch on the
//! kind of range. The tool's functions are trusted to preserve `errno`, as those of Nsight Systems
//! do.

use crate::handles::Handles;
use crate::site::{self, Site};
use crate::tool::{End, Pop, Push, Start};
use range_backend::{Backend, Fields, Kind, Metadata, Token, Values};

/// The backend for plain push/pop ranges.
pub struct PushPop(pub(crate) &'static Handles);

/// The backend for plain start/end ranges.
pub struct StartEnd(pub(crate) &'static Handles);

/// A site, with the tool's two functions for its kind of range.
pub struct PlainSite<Begin, End> {
    site: Site,
    begin: Begin,
    end: End,
}

/// Whether a site belongs to [`PushPop`] or [`StartEnd`]. If not, it belongs to
/// [`Nvtx`](crate::Nvtx).
pub fn is_plain(handles: &Handles, metadata: &Metadata) -> bool {
    let has_functions = match metadata.kind() {
        Kind::PushPop => handles.tool.push_and_pop().is_some(),
        Kind::StartEnd => handles.tool.start_and_end().is_some(),
        _ => false,
    };
    has_functions && !metadata.may_record() && handles.was_enabled(metadata.domain())
}

impl Backend for PushPop {
    type Site = PlainSite<Push, Pop>;

    fn register(&self, metadata: &'static Metadata) -> Option<Self::Site> {
        let (begin, end) = self.0.tool.push_and_pop()?;
        let is_accepted = metadata.kind() == Kind::PushPop && is_plain(self.0, metadata);
        is_accepted.then(|| PlainSite { site: Site::new(self.0, metadata), begin, end })
    }

    #[inline(always)]
    fn keeps_errno(&self) -> bool {
        true
    }

    #[inline(always)]
    fn begin(&self, plain: &Self::Site, values: &Values<'_>) -> Token {
        plain.site.with_event(values, move |event| {
            // SAFETY: the domain came from this tool, and an event borrows what it points to.
            unsafe { (plain.begin)(plain.site.domain, event) };
            Token(0)
        })
    }

    fn record(&self, plain: &Self::Site, _: Token, fields: Fields<'_>) {
        plain.site.mark_recorded(site::NO_VALUES, fields);
    }

    #[inline(always)]
    fn end(&self, plain: &Self::Site, _: Token) {
        // SAFETY: the domain came from this tool.
        unsafe { (plain.end)(plain.site.domain) };
    }
}

impl Backend for StartEnd {
    type Site = PlainSite<Start, End>;

    fn register(&self, metadata: &'static Metadata) -> Option<Self::Site> {
        let (begin, end) = self.0.tool.start_and_end()?;
        let is_accepted = metadata.kind() == Kind::StartEnd && is_plain(self.0, metadata);
        is_accepted.then(|| PlainSite { site: Site::new(self.0, metadata), begin, end })
    }

    #[inline(always)]
    fn keeps_errno(&self) -> bool {
        true
    }

    #[inline(always)]
    fn begin(&self, plain: &Self::Site, values: &Values<'_>) -> Token {
        plain.site.with_event(values, move |event| {
            // SAFETY: the domain came from this tool, and an event borrows what it points to.
            Token(unsafe { (plain.begin)(plain.site.domain, event) })
        })
    }

    fn record(&self, plain: &Self::Site, _: Token, fields: Fields<'_>) {
        plain.site.mark_recorded(site::NO_VALUES, fields);
    }

    #[inline(always)]
    fn end(&self, plain: &Self::Site, Token(id): Token) {
        // SAFETY: the domain came from this tool, and the tool takes any number for an id.
        unsafe { (plain.end)(plain.site.domain, id) };
    }
}
