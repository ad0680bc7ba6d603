//! Tells the tool of each domain, category, constant name and counter once, however many sites share it.

use crate::abi::Handle;
use crate::extension_abi::{self, Counter, Name};
use crate::extensions::Extensions;
use crate::tool::Tool;
use core::ffi::CStr;
use core::ptr;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use range_backend::hash;
use range_sys::map::{Map, hash_number};
use range_sys::once::{Once, PATIENCE};
use range_sys::text::leak_c_str;

/// A tool, and what it has been told.
pub struct Handles {
    pub tool: Tool,
    pub extensions: Extensions,
    announced: Map<(Key, Once<u64>)>,
    /// How many forks lie between the first process and this one.
    generation: AtomicUsize,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Domain,
    IsEnabled,
    Category,
    Name,
    Counter { is_float: bool },
}

#[derive(Clone, Copy, PartialEq)]
struct Key {
    role: Role,
    domain: Handle,
    text: &'static str,
    generation: usize,
}

impl Handles {
    pub fn new(tool: Tool, extensions: Extensions) -> Self {
        Self { tool, extensions, announced: Map::new(), generation: AtomicUsize::new(0) }
    }

    /// Nsight numbers a forked child's handles afresh, so the parent's would name the wrong things.
    pub fn forget_all(&self) {
        self.generation.fetch_add(1, Relaxed);
    }

    pub fn domain(&self, name: Option<&'static str>) -> Handle {
        let create = |name: &CStr| self.tool.create_domain(name).0 as u64;
        Handle(name.map_or(0, |name| self.once(Role::Domain, Handle::NULL, name, &create))
            as *const ())
    }

    /// Whether the tool wants the domain now.
    pub fn is_enabled(&self, domain: Handle) -> bool {
        self.extensions.is_domain_enabled.is_none_or(|is_enabled| is_enabled(domain) != 0)
    }

    /// Whether the tool wanted the domain when it was first asked. If not, each range has to ask again.
    pub fn was_enabled(&self, name: Option<&'static str>) -> bool {
        let (domain, name) = (self.domain(name), name.unwrap_or_default());
        self.once(Role::IsEnabled, domain, name, &|_| self.is_enabled(domain).into()) != 0
    }

    /// A category's number is a hash of its name. A counter would clash with the numbers of other
    /// NVTX users in the same domain, another copy of this crate among them. It is never zero.
    pub fn category(&self, domain: Handle, name: &'static str) -> u32 {
        let number = (hash(name) % i32::MAX as u64) as u32 + 1;
        self.once(Role::Category, domain, name, &|name| {
            self.tool.name_category(domain, number, name);
            0
        });
        number
    }

    /// A tool gives null in a domain that it excludes, or if it doesn't register strings at all.
    pub fn string(&self, domain: Handle, text: &'static str) -> Handle {
        let register = |text: &CStr| self.tool.register_string(domain, text).0 as u64;
        Handle(self.once(Role::Name, domain, text, &register) as *const ())
    }

    /// The counter's id, which is zero if the tool has no use for it.
    pub fn counter(&self, domain: Handle, name: &'static str, is_float: bool) -> u64 {
        self.once(Role::Counter { is_float }, domain, name, &|name| {
            let counter = Counter {
                size: size_of::<Counter>(),
                schema: if is_float { extension_abi::TYPE_F64 } else { extension_abi::TYPE_I64 },
                name: Name::new(name),
                description: Name::NULL,
                scope: 0,
                semantics: ptr::null(),
                id: 0,
            };
            // SAFETY: the counter's only pointer is its name.
            self.extensions
                .register_counter
                .map_or(0, |register| unsafe { register(domain, &counter) })
        })
    }

    /// What `announce` made of the text, the first time.
    fn once(
        &self,
        role: Role,
        domain: Handle,
        text: &'static str,
        announce: &dyn Fn(&'static CStr) -> u64,
    ) -> u64 {
        let key = Key { role, domain, text, generation: self.generation.load(Relaxed) };
        let hash = hash_number(hash(text) as usize ^ domain.0 as usize);
        let (_, handle) =
            self.announced.find_or_add(hash, |entry| entry.0 == key, || (key, Once::new()));
        *handle.get_or_race(PATIENCE, || announce(leak_c_str(&text)))
    }
}
