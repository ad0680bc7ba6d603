//! The ranges of a site that may get fields after they have begun.
//!
//! Nsight takes such fields with the pop of a range whose push had no payload, so those wait here
//! until then. It takes none at the end of a start/end range. All others go on a mark that has the
//! range's name.

use crate::blobs::MOST_FIELDS;
use crate::site::Site;
use range_backend::support::heap::{Box, boxed};
use range_backend::support::slab::Slab;
use range_backend::{Field, Fields, Token, Values};

/// A push/pop range that would have nothing in this has the token zero instead.
struct OpenRange {
    /// The tool's id for a start/end range.
    id: u64,
    /// What it began with, if its name was formatted or has args.
    call: Option<Box<Values<'static>>>,
    /// Whether the pop can carry fields.
    can_wait: bool,
    waiting: Option<Box<Values<'static>>>,
}

static OPEN: Slab<OpenRange> = Slab::new();
static NO_VALUES: Values<'_> = Values::new();

pub fn begin(site: &Site, values: &Values<'_>) -> Token {
    let id = site.begin(values);
    let has_payload = values.payload().is_some() || values.fields().next().is_some();
    let can_wait = site.can_pop_with_fields() && !has_payload;
    let has_own_name = values.name().is_some() || values.args().next().is_some();
    if site.is_push_pop() && !can_wait && !has_own_name {
        return Token(0);
    }
    let call = has_own_name.then(|| values.to_boxed());
    OPEN.insert(OpenRange { id, call, can_wait, waiting: None })
}

pub fn record(site: &Site, token: Token, fields: Fields<'_>) {
    let found = OPEN.with(token, |range| {
        if !range.wait(fields.clone()) {
            range.mark(site, fields.clone());
        }
    });
    if found.is_none() {
        site.mark(&NO_VALUES, fields, None);
    }
}

pub fn end(site: &Site, token: Token) {
    let Some(range) = OPEN.remove(token) else { return site.end(0) };
    if let Some(waiting) = &range.waiting {
        if site.pop_with(waiting.fields()).is_some() {
            return;
        }
        range.mark(site, waiting.fields());
    }
    site.end(range.id);
}

impl OpenRange {
    /// Keeps fields for the pop, in place of any that have their names. Returns `false` if it can't.
    fn wait(&mut self, new: Fields<'_>) -> bool {
        if !self.can_wait {
            return false;
        }
        let old = self.waiting.as_deref().unwrap_or(&NO_VALUES).fields();
        let mut all = Values::new();
        for (name, _) in old.clone().chain(new.clone()) {
            let latest = old.clone().chain(new.clone()).filter(|field| field.0 == name).last();
            if let Some((_, value)) = latest.filter(|_| all.fields().all(|field| field.0 != name)) {
                all.add(&Field::new(name, value));
            }
        }
        let fits = all.fields().len() <= MOST_FIELDS;
        if fits {
            self.waiting = Some(boxed(all));
        }
        fits
    }

    fn mark(&self, site: &Site, fields: Fields<'_>) {
        site.mark(self.call.as_deref().unwrap_or(&NO_VALUES), fields, None);
    }
}
