//! Sites that are made at run time, for names that one static can't hold.
//!
//! A static in a generic function is shared by all its instantiations. So with `generics`, or a
//! name such as `T::NAME`, the static site only says whether anyone listens. Each call then goes
//! on to an *instance* of it, which is a site with a name of its own.

use super::site::Site;
use crate::metadata::{Metadata, Name, hash};
use crate::name::FunctionName;
use crate::support::map::{Map, address, hash_pair};
use crate::support::text::{LIMIT, intern};
use core::ptr;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

/// A variable in capitals looks like a constant, and could fill the tool with names.
const MOST_NAMES: usize = 10_000;

struct Instance {
    parent: &'static Metadata,
    key: Key<'static>,
    site: Site,
}

#[derive(Clone, Copy, PartialEq)]
enum Key<'a> {
    /// The address and length of a type's name, which are quicker to compare than its text.
    Type(usize, usize),
    Text(&'a str),
    Formatted,
}

#[inline]
fn find(
    parent: &'static Metadata,
    hash: usize,
    key: Key<'_>,
    name: impl Fn() -> Name,
) -> &'static Site {
    static INSTANCES: Map<Instance> = Map::new();
    let new = || {
        let mut metadata = parent.with_name(name());
        metadata.has_instances = false;
        let key = match key {
            Key::Type(address, len) => Key::Type(address, len),
            Key::Text(_) => Key::Text(metadata.name()),
            Key::Formatted => Key::Formatted,
        };
        Instance { parent, key, site: Site::new(metadata) }
    };
    let matches = |instance: &Instance| ptr::eq(instance.parent, parent) && instance.key == key;
    &INSTANCES.find_or_add(hash_pair(address(parent), hash), matches, new).site
}

/// The instance for one instantiation. `closure` is the type name of a closure in the function.
pub fn of_type(
    site: &'static Site,
    parent: &'static Metadata,
    closure: &'static str,
) -> &'static Site {
    find(parent, address(closure), Key::Type(address(closure), closure.len()), || {
        let text = intern(|name| {
            _ = write!(name, "{}", FunctionName::of_closure(&site.metadata, closure))
        });
        Name::Derived { text, origin: parent }
    })
}

/// The instance for a constant name. With no `text`, it is the one whose name is formatted.
pub fn of_text(parent: &'static Metadata, text: Option<&str>) -> &'static Site {
    static NAMES: AtomicUsize = AtomicUsize::new(0);
    // `intern` has to leave the text as it is, or the key would not match it.
    let is_plain = |text: &&str| text.len() <= LIMIT && !text.contains('\0');
    match text.filter(is_plain).filter(|_| NAMES.load(Relaxed) < MOST_NAMES) {
        Some(text) => find(parent, hash(text) as usize, Key::Text(text), || {
            NAMES.fetch_add(1, Relaxed);
            Name::Derived { text: intern(|name| _ = name.write_str(text)), origin: parent }
        }),
        None => find(parent, 0, Key::Formatted, || Name::Template(parent.name())),
    }
}
