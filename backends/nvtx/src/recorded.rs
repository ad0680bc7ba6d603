//! The ranges of a site that may get fields after they have begun.
//!
//! Nsight takes such fields with the pop of a range whose push had no payload, so those wait here
//! until then. It takes none at the end of a start/end range. All others go on a mark that has the
//! range's name.

use crate::blobs::MOST_FIELDS;
use crate::site::{NO_VALUES, Site};
use range_backend::{Field, Fields, Token, Values};
use range_sys::heap::{Box, SmallVec, boxed};
use range_sys::owned::OwnedValues;
use range_sys::slab::Slab;

/// A push/pop range that would have nothing in this has the token zero instead.
struct OpenRange {
    /// The tool's id for a start/end range.
    id: u64,
    /// What it began with, if its name was formatted or has args.
    call: Option<Box<OwnedValues>>,
    /// Whether the pop can carry fields.
    can_wait: bool,
    waiting: Option<Box<OwnedValues>>,
}

static OPEN: Slab<OpenRange> = Slab::new();

pub fn begin(site: &Site, values: &Values<'_>) -> Token {
    let id = site.begin(values);
    let has_payload = values.payload().is_some() || values.fields().next().is_some();
    let can_wait = site.metadata.may_record() && site.can_pop_with_fields() && !has_payload;
    let has_own_name = values.name().is_some() || values.args().next().is_some();
    if site.is_push_pop() && !can_wait && !has_own_name {
        return Token(0);
    }
    let call = has_own_name.then(|| boxed(OwnedValues::copy_of(values)));
    OPEN.insert(OpenRange { id, call, can_wait, waiting: None })
}

pub fn record(site: &Site, token: Token, fields: Fields<'_>) {
    let found = OPEN.with(token, |range| {
        if !range.wait(fields.clone()) {
            range.mark(site, fields.clone());
        }
    });
    if found.is_none() {
        site.mark_recorded(NO_VALUES, fields);
    }
}

pub fn end(site: &Site, token: Token) {
    let Some(range) = OPEN.remove(token) else { return site.end(0) };
    if let Some(waiting) = &range.waiting {
        if waiting.lend(|waiting| site.pop_with(waiting.fields())).is_some() {
            return;
        }
        waiting.lend(|waiting| range.mark(site, waiting.fields()));
    }
    site.end(range.id);
}

impl OpenRange {
    /// Keeps fields for the pop, in place of any that have their names. Returns `false` if it can't.
    fn wait(&mut self, new: Fields<'_>) -> bool {
        if !self.can_wait {
            return false;
        }
        let all = lend(&self.waiting, |old| {
            let mut all = SmallVec::<Field<'_>, 8>::new();
            for (name, value) in old.fields().chain(new) {
                match all.iter_mut().find(|field| field.name() == name) {
                    Some(field) => *field = Field::new(name, value),
                    None => all.push(Field::new(name, value)),
                }
            }
            let all = Fields::new(&all).filter(|all| all.len() <= MOST_FIELDS)?;
            Some(boxed(OwnedValues::copy_of(&Values::new().with_fields(all))))
        });
        all.map(|all| self.waiting = Some(all)).is_some()
    }

    fn mark(&self, site: &Site, fields: Fields<'_>) {
        lend(&self.call, |call| site.mark_recorded(call, fields));
    }
}

fn lend<R>(kept: &Option<Box<OwnedValues>>, then: impl FnOnce(&Values<'_>) -> R) -> R {
    match kept {
        Some(kept) => kept.lend(|values| then(&values)),
        None => then(NO_VALUES),
    }
}
