//! `per_poll`: a push/pop range around each poll of a future.
//!
//! The future owns the arguments once it exists, so lazy options are evaluated once, just before,
//! and every poll shows those values.

use super::backend::{ANY, Range};
use super::kind::{Kind, Pushed};
use super::label::Label;
use super::message::Message;
use super::site::{Guard, Site};
use crate::adapter::Hook;
use crate::details::{Emit, Payload};
use std::boxed::Box;

pub struct Polls {
    site: &'static Site,
    shows: Shows,
}

enum Shows {
    /// Skipped, or `when` wasn't found true.
    Nothing,
    /// There are no lazy options, or no tool listened when they were due.
    Label,
    Saved(&'static Label, Option<Payload>, Option<Box<Message>>),
}

impl Site {
    #[inline(always)]
    pub fn per_poll(&'static self, skip: bool) -> Polls {
        Polls { site: self, shows: if skip { Shows::Nothing } else { Shows::Label } }
    }

    #[inline(always)]
    pub fn per_poll_with(
        &'static self,
        skip: bool,
        has_when: bool,
        mut lazy: impl FnMut(Emit<'_>),
    ) -> Polls {
        let saved = if skip || self.is_idle() { None } else { self.save(&mut lazy) };
        saved.map_or_else(|| self.per_poll(skip || has_when), |shows| Polls { site: self, shows })
    }

    #[cold]
    fn save(&'static self, lazy: &mut dyn FnMut(Emit<'_>)) -> Option<Shows> {
        let (_busy, _) = self.listeners::<ANY>()?;
        let mut saved = None;
        lazy(&mut |details| {
            saved = Some(self.describe(details, |range| {
                Shows::Saved(range.label, range.payload, range.message.cloned().map(Box::new))
            }));
        });
        saved
    }
}

impl Polls {
    #[cold]
    fn push(&self) -> Option<Pushed> {
        let (_busy, backends) = self.site.listeners::<ANY>()?;
        let (label, payload, message) = match &self.shows {
            Shows::Saved(label, payload, message) => (*label, *payload, message.as_deref()),
            _ => (self.site.label(None), None, None),
        };
        Some(Pushed::open(backends, &Range { label, payload, message }))
    }
}

impl Hook for Polls {
    #[inline(always)]
    fn around<R>(&self, step: impl FnOnce() -> R) -> R {
        let is_idle = matches!(self.shows, Shows::Nothing) || self.site.is_idle();
        let _range = Guard { site: self.site, open: if is_idle { None } else { self.push() } };
        step()
    }
}
