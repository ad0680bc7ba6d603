//! Sites that are made at run time from another, for names that one static can't hold.
//!
//! A static in a generic function is shared by all its instantiations. So with `generics`, or a
//! name such as `T::NAME`, the static site only says whether anyone listens. Each call then goes
//! on to an *instance* of it, which is a site with a name of its own.

use super::callsite::{Callsite, InstanceKey};
use crate::function_name::FunctionName;
use crate::marked::declaration::Declaration;
use core::sync::atomic::Ordering::Relaxed;
use range_backend::support::map::{address, hash_number};
use range_backend::support::text::{LIMIT, leak};
use range_backend::{Metadata, hash};

/// A variable in capitals looks like a constant, and could fill the tool with names.
const MOST_NAMES: usize = 10_000;

impl Callsite {
    /// The instance for one instantiation. `closure` is the type name of a closure in the function.
    pub(super) fn instance_for_type(&'static self, closure: &'static str) -> &'static Self {
        let key = InstanceKey::Type(address(closure), closure.len());
        self.instance(address(closure), key, &|generic| {
            let name = FunctionName::of_closure(&self.declaration.metadata, closure);
            (key, generic.with_name(leak(&name)))
        })
    }

    /// The instance for a constant name. With no `text`, it is the one whose name is formatted.
    pub(super) fn instance_for_name(&'static self, text: Option<&str>) -> &'static Self {
        // `leak` has to leave the text as it is, or the key would not match it.
        let is_plain = |text: &&str| text.len() <= LIMIT && !text.contains('\0');
        let has_room = self.state().instance_count.load(Relaxed) < MOST_NAMES;
        let Some(text) = text.filter(is_plain).filter(|_| has_room) else {
            let key = InstanceKey::Formatted;
            return self.instance(0, key, &|generic| (key, generic.with_formatted_names()));
        };
        self.instance(hash(text) as usize, InstanceKey::Name(text), &|generic| {
            let name = leak(&text);
            (InstanceKey::Name(name), generic.with_name(name))
        })
    }

    /// The site of the mark which says that this one is muted.
    pub(super) fn throttle_mark(&'static self) -> &'static Self {
        let key = InstanceKey::ThrottleMark;
        self.instance(0, key, &|range| (key, range.throttle_mark()))
    }

    #[inline]
    fn instance(
        &'static self,
        hash: usize,
        key: InstanceKey<'_>,
        describe: &dyn Fn(&Metadata) -> (InstanceKey<'static>, Metadata),
    ) -> &'static Self {
        let state = self.state();
        let new = || {
            state.instance_count.fetch_add(1, Relaxed);
            let (key, metadata) = describe(state.metadata());
            let syncs = self.declaration.syncs;
            (key, Self::instance_of(state, Declaration { syncs, ..Declaration::of(metadata) }))
        };
        &state.instances.find_or_add(hash_number(hash), |known| known.0 == key, new).1
    }
}
