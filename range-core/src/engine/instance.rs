//! Instances: sites that are made at run time from a static site whose calls have several names.
//!
//! A static in a generic function is shared by all instantiations of the function. So with
//! `generics`, or a name such as `T::NAME`, the static site only says whether any backend listens.
//! Each call then looks up an *instance*, which is a site with its own name, gate and route, and
//! opens its range there.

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

/// The limit on the named instances of one site. The macros take a variable in capitals for a
/// constant, and its values could otherwise register any number of names with the tool.
const MAX_NAMES: usize = 10_000;

/// Tells the instances of one site apart.
#[derive(Clone, Copy, PartialEq)]
enum Key<'a> {
    /// The address and length of a type's name, which are quicker to compare than its text.
    Type(usize, usize),
    /// The value of a name that is a `&str`.
    Name(&'a str),
    /// The one instance for all other names, which are formatted for each call.
    Formatted,
    /// The mark that reports that the throttle has muted the site.
    ThrottleMark,
}

/// A cache of all instances. An entry is the address of the original site, the key, and the
/// instance.
static INSTANCES: Map<(usize, Key<'static>, Callsite)> = Map::new();

impl Opener<'_> {
    /// Selects the instance for one instantiation of a function that has the option `generics`.
    ///
    /// `closure` is the type name of a closure in the function, which includes the function's type
    /// arguments. Returns `false` if no backend wants the range of this instantiation.
    pub fn select_type(&mut self, closure: &'static str) -> bool {
        let (site, key) = (self.active.site, Key::Type(address(closure), closure.len()));
        self.select(site.instance(address(closure), key, &|generic| {
            let name = FunctionName::of_closure(&site.declaration.metadata, closure);
            (key, generic.with_name(leak(&name)))
        }))
    }

    /// Selects the instance for a name that may be a constant.
    ///
    /// `text` is the value of the name if it is a `&str`. Returns `false` if no backend wants the
    /// range with this name.
    pub fn select_name(&mut self, text: Option<&str>) -> bool {
        let site = self.active.site;
        if !site.metadata().is_template() && text == Some(site.metadata().name()) {
            return true;
        }
        let has_room = site.state().instance_count.load(Relaxed) < MAX_NAMES;
        // `leak` alters text that is too long or has a NUL, and the stored key would then never
        // match. Such a name is formatted for each call instead.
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
    /// The site of the `muted:` mark, which reports that the throttle has muted this site.
    pub(super) fn throttle_mark(&'static self) -> &'static Self {
        self.instance(0, Key::ThrottleMark, &|range| {
            let name = leak(&format_args!("{}{}", Metadata::MUTED, range.name()));
            (Key::ThrottleMark, range.with_throttle_mark(name))
        })
    }

    /// Finds the instance that has `key`, or creates it. `describe` gets this site's metadata, and
    /// returns the key to store and the metadata of the new instance.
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
            // The filter matches an instance by the name of its original site as well as by its
            // own.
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
