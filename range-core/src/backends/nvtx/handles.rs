//! Tells the tool of each domain, category, constant name and counter once, however many sites share it.

use super::abi::Handle;
use super::extension_abi::{self, Counter};
use super::{api, extensions};
use crate::metadata::hash;
use crate::support::map::{Map, hash_pair};
use crate::support::once::Once;
use crate::support::text::intern;
use core::ffi::c_char;
use core::ptr;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Domain,
    Category,
    Name,
    Counter { is_float: bool },
}

#[derive(Clone, Copy, PartialEq)]
struct Key {
    role: Role,
    domain: Option<&'static str>,
    text: &'static str,
    forks: usize,
}

/// How many forks lie between the first process and this one.
static FORKS: AtomicUsize = AtomicUsize::new(0);

/// Nsight numbers a child's handles afresh, so the parent's would name the wrong things.
pub fn forget_all() {
    FORKS.fetch_add(1, Relaxed);
}

/// `text` as a C string that lives for ever.
pub fn c_string(text: &str) -> *const c_char {
    intern(|copy| _ = copy.write_str(text)).as_ptr().cast()
}

/// What `announce` made of the text, the first time.
fn once(
    role: Role,
    domain: Option<&'static str>,
    text: &'static str,
    announce: impl FnOnce(*const c_char) -> u64,
) -> u64 {
    static HANDLES: Map<(Key, Once<u64>)> = Map::new();
    let key = Key { role, domain, text, forks: FORKS.load(Relaxed) };
    let hash = hash_pair(domain.map_or(0, hash) as usize, hash(text) as usize);
    let (_, handle) = HANDLES.find_or_add(hash, |entry| entry.0 == key, || (key, Once::new()));
    *handle.get_or_init(|| announce(c_string(text)))
}

pub fn domain(name: Option<&'static str>) -> Handle {
    // SAFETY: `once` passes a C string.
    let create = |name| unsafe { api::create_domain(name) }.to_bits();
    name.map_or(Handle::NULL, |name| Handle::from_bits(once(Role::Domain, None, name, create)))
}

/// A category's number is a hash of its name. A counter would clash with the numbers of other
/// NVTX users in the same domain, another copy of this crate among them. It is never zero.
pub fn category(domain_name: Option<&'static str>, name: &'static str) -> u32 {
    let (domain, number) = (domain(domain_name), (hash(name) % i32::MAX as u64) as u32 + 1);
    once(Role::Category, domain_name, name, |name| {
        // SAFETY: `once` passes a C string, and the domain is null or the tool's own.
        unsafe { api::name_category(domain, number, name) };
        0
    });
    number
}

/// A tool gives null in a domain that it excludes, or if it doesn't register strings at all.
pub fn string(domain_name: Option<&'static str>, text: &'static str) -> Handle {
    let domain = domain(domain_name);
    // SAFETY: `once` passes a C string, and the domain is null or the tool's own.
    let register = |text| unsafe { api::register_string(domain, text) }.to_bits();
    Handle::from_bits(once(Role::Name, domain_name, text, register))
}

/// The counter's id, which is zero if the tool has no use for it.
pub fn counter(domain_name: Option<&'static str>, name: &'static str, is_float: bool) -> u64 {
    let domain = domain(domain_name);
    once(Role::Counter { is_float }, domain_name, name, |name| {
        let counter = Counter {
            size: size_of::<Counter>(),
            schema: if is_float { extension_abi::TYPE_F64 } else { extension_abi::TYPE_I64 },
            name,
            description: ptr::null(),
            scope: 0,
            semantics: ptr::null(),
            id: 0,
        };
        // SAFETY: `once` passes a C string, and the domain is null or the tool's own.
        extensions::register_counter().map_or(0, |register| unsafe { register(domain, &counter) })
    })
}
