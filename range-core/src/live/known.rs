//! The sites that have run while a backend was installed.

use crate::metadata::{Metadata, Name};
use crate::name::FunctionName;
use crate::support::map::{Map, address, hash_pair};
use crate::support::text::intern;
use core::ptr;

/// Each site's metadata as it was written, and with its name worked out.
static KNOWN: Map<(&Metadata, Metadata)> = Map::new();

pub fn any(test: &dyn Fn(&Metadata) -> bool) -> bool {
    let mut is_found = false;
    KNOWN.for_each(&mut |(_, site)| is_found = is_found || test(site));
    is_found
}

/// A copy of a site's metadata whose name is plain text. A site has only one, so its
/// address stands for the site.
pub fn with_name_worked_out(written: &'static Metadata) -> &'static Metadata {
    let copy = || {
        let mut copy = *written;
        copy.name = match written.name {
            Name::Literal(_) | Name::Template(_) | Name::Derived { .. } => written.name,
            Name::Formatted { template, .. } => Name::Template(template),
            Name::Function { .. } => {
                let path = intern(|name| _ = write!(name, "{}", FunctionName::of(written)));
                if written.has_instances { Name::Template(path) } else { Name::Literal(path) }
            }
            Name::Expression { template, write } => {
                let mut is_constant = false;
                let text = intern(|name| is_constant = write(name).is_ok());
                copy.has_instances &= !is_constant;
                if is_constant { Name::Literal(text) } else { Name::Template(template) }
            }
        };
        (written, copy)
    };
    &KNOWN.find_or_add(hash_pair(address(written), 0), |copy| ptr::eq(copy.0, written), copy).1
}
