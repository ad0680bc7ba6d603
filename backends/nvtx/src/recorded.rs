//! Ranges that may get fields after they have begun.
//!
//! Nsight accepts such fields with the pop of a range whose push had no payload, so for those
//! ranges the fields are deferred until the pop. Nsight accepts no fields at the end of a start/end
//! range. Fields that can't be deferred are sent on a mark that has the range's name.

use crate::blobs::MAX_FIELDS;
use crate::site::{NO_VALUES, Site};
use range_backend::{Field, Fields, Token, Values};
use range_sys::heap::{Box, SmallVec, boxed};
use range_sys::owned::OwnedValues;
use range_sys::slab::Slab;

/// The state of an open range, which is stored under the range's token. A push/pop range that needs
/// none of this state is not stored, and has the token zero.
struct OpenRange {
    /// The tool's id for a start/end range.
    id: u64,
    /// The values that the range began with, if it has a formatted name or args. The marks that
    /// carry its fields repeat that name and those args.
    call: Option<Box<OwnedValues>>,
    /// Whether the pop can carry fields.
    can_defer: bool,
    /// The fields that will be sent with the pop.
    deferred: Option<Box<OwnedValues>>,
}

static OPEN: Slab<OpenRange> = Slab::new();

pub fn begin(site: &Site, values: &Values<'_>) -> Token {
    let id = site.begin(values);
    let has_payload = values.payload().is_some() || values.fields().next().is_some();
    let can_defer = site.metadata.may_record() && site.can_pop_with_fields() && !has_payload;
    let has_own_name = values.name().is_some() || values.args().next().is_some();
    if site.is_push_pop() && !can_defer && !has_own_name {
        return Token(0);
    }
    let call = has_own_name.then(|| boxed(OwnedValues::copy_of(values)));
    OPEN.insert(OpenRange { id, call, can_defer, deferred: None })
}

pub fn record(site: &Site, token: Token, fields: Fields<'_>) {
    let found = OPEN.with(token, |range| {
        if !range.defer(fields.clone()) {
            range.mark(site, fields.clone());
        }
    });
    if found.is_none() {
        site.mark_recorded(NO_VALUES, fields);
    }
}

pub fn end(site: &Site, token: Token) {
    let Some(range) = OPEN.remove(token) else { return site.end(0) };
    if let Some(deferred) = &range.deferred {
        if deferred.lend(|deferred| site.pop_with(deferred.fields())).is_some() {
            return;
        }
        deferred.lend(|deferred| range.mark(site, deferred.fields()));
    }
    site.end(range.id);
}

impl OpenRange {
    /// Keeps the `new` fields until the pop, in place of earlier fields of the same names. Returns
    /// `false` if the pop can't carry fields, or if there would be too many.
    fn defer(&mut self, new: Fields<'_>) -> bool {
        if !self.can_defer {
            return false;
        }
        let all = with_values(&self.deferred, |old| {
            let mut all = SmallVec::<Field<'_>, 8>::new();
            for (name, value) in old.fields().chain(new) {
                match all.iter_mut().find(|field| field.name() == name) {
                    Some(field) => *field = Field::new(name, value),
                    None => all.push(Field::new(name, value)),
                }
            }
            let all = Fields::new(&all).filter(|all| all.len() <= MAX_FIELDS)?;
            Some(boxed(OwnedValues::copy_of(&Values::new().with_fields(all))))
        });
        all.map(|all| self.deferred = Some(all)).is_some()
    }

    fn mark(&self, site: &Site, fields: Fields<'_>) {
        with_values(&self.call, |call| site.mark_recorded(call, fields));
    }
}

/// Calls `then` with the `kept` values, or with empty values if there are none.
fn with_values<R>(kept: &Option<Box<OwnedValues>>, then: impl FnOnce(&Values<'_>) -> R) -> R {
    match kept {
        Some(kept) => kept.lend(|values| then(&values)),
        None => then(NO_VALUES),
    }
}
