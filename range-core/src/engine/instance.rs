//! Sites that are made at run time from another, for names that one static can't hold.
//!
//! A static in a generic function is shared by all its instantiations. So with `generics`, or a
//! name such as `T::NAME`, the static site only says whether anyone listens. Each call then goes
//! on to an *instance* of it, which is a site with a name of its own.

use super::open::Opener;
use super::route::Callsite;
use super::state::SiteState;
use crate::filter::Subject;
use crate::function_name::FunctionName;
use crate::marked::declaration::Declaration;
use core::sync::atomic::Ordering::Relaxed;
use range_backend::{Metadata, Value, hash};
use range_sys::map::{Map, address, hash_number};
use range_sys::text::leak;

/// A variable in capitals looks like a constant, and could fill the tool with names.
const MOST_NAMES: usize = 10_000;

/// Tells the instances of one site apart.
#[derive(Clone, Copy, PartialEq)]
enum Key<'a> {
    /// The address and length of a type's name, which are quicker to compare than its text.
    Type(usize, usize),
    Name(&'a str),
    Formatted,
    ThrottleMark,
}

/// Each instance, after the address of its site and its key.
static INSTANCES: Map<(usize, Key<'static>, Callsite)> = Map::new();

impl Opener<'_> {
    /// For `generics`. `closure` is the type name of a closure in the function. Returns `false` if nobody
    /// wants the range of this instantiation.
    pub fn select_type(&mut self, closure: &'static str) -> bool {
        let (site, key) = (self.active.site, Key::Type(address(closure), closure.len()));
        self.select(site.instance(address(closure), key, &|generic| {
            let name = FunctionName::of_closure(&site.declaration.metadata, closure);
            (key, generic.with_name(leak(&name)))
        }))
    }

    /// For a name that may be a constant, whose `text` this is if it is a `&str`. Returns `false`
    /// if nobody wants the range of this name.
    pub fn select_name(&mut self, text: Option<&str>) -> bool {
        let site = self.active.site;
        if !site.metadata().is_template() && text == Some(site.metadata().name()) {
            return true;
        }
        let has_room = site.state().instance_count.load(Relaxed) < MOST_NAMES;
        // `leak` has to leave the text as it is, or the key would not match it.
        self.select(match text.filter(|text| has_room && Value::Text(text).is_within_limits()) {
            Some(text) => site.instance(hash(text) as usize, Key::Name(text), &|generic| {
                let name = leak(&text);
                (Key::Name(name), generic.with_name(name))
            }),
            None => site.instance(0, Key::Formatted, &|generic| {
                (Key::Formatted, generic.with_formatted_names())
            }),
        })
    }
}

impl Callsite {
    /// The site of the mark which says that this one is muted.
    pub(super) fn throttle_mark(&'static self) -> &'static Self {
        self.instance(0, Key::ThrottleMark, &|range| {
            let name = leak(&format_args!("{}{}", Metadata::MUTED, range.name()));
            (Key::ThrottleMark, range.with_throttle_mark(name))
        })
    }

    #[inline]
    fn instance(
        &'static self,
        hash: usize,
        key: Key<'_>,
        describe: &dyn Fn(&Metadata) -> (Key<'static>, Metadata),
    ) -> &'static Self {
        let new = || {
            self.state().instance_count.fetch_add(1, Relaxed);
            let (key, metadata) = describe(self.metadata());
            let new = Self::new(Declaration {
                syncs: self.declaration.syncs,
                ..Declaration::of(metadata)
            });
            // In a filter, an instance goes by the name of its site too.
            let subject = Subject {
                metadata,
                generic_name: Some(self.metadata().name()),
                has_instances: false,
            };
            new.state.set(Some(range_sys::arena::leak(SiteState::new(subject))));
            (address(self), key, new)
        };
        let is_same = |old: &(usize, Key<'_>, Self)| old.0 == address(self) && old.1 == key;
        &INSTANCES.find_or_add(hash_number(hash ^ address(self).rotate_left(20)), is_same, new).2
    }
}
