//! Registers each domain, category, constant name and counter with the tool once, however many
//! sites share it, and caches the tool's answers.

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
use range_sys::once::{Once, TOOL_TIMEOUT};
use range_sys::text::leak_c_str;

/// A tool, and the cache of what has been registered with it.
pub struct Handles {
    pub tool: Tool,
    pub extensions: Extensions,
    cache: Map<(Key, Once<u64>)>,
    /// The number of forks between the first process and this one. It is part of every cache key.
    generation: AtomicUsize,
}

/// Which request to the tool a cache entry answers.
#[derive(Clone, Copy, PartialEq)]
enum Request {
    Domain,
    IsEnabled,
    Category,
    Name,
    Counter { is_float: bool },
}

#[derive(Clone, Copy, PartialEq)]
struct Key {
    request: Request,
    domain: Handle,
    text: &'static str,
    generation: usize,
}

impl Handles {
    pub fn new(tool: Tool, extensions: Extensions) -> Self {
        Self { tool, extensions, cache: Map::new(), generation: AtomicUsize::new(0) }
    }

    /// Invalidates the cache in a forked child. Nsight numbers a child's handles from the start
    /// again, so the parent's handles would refer to the wrong things.
    pub fn invalidate(&self) {
        self.generation.fetch_add(1, Relaxed);
    }

    pub fn domain(&self, name: Option<&'static str>) -> Handle {
        let create = |name: &CStr| self.tool.create_domain(name).0 as u64;
        Handle(name.map_or(0, |name| self.cached(Request::Domain, Handle::NULL, name, &create))
            as *const ())
    }

    /// Whether the tool has the domain enabled now.
    pub fn is_enabled(&self, domain: Handle) -> bool {
        self.extensions.is_domain_enabled.is_none_or(|is_enabled| is_enabled(domain) != 0)
    }

    /// Whether the domain was enabled when the tool was first asked. If not, each range has to ask
    /// [`is_enabled`](Self::is_enabled).
    pub fn was_enabled(&self, name: Option<&'static str>) -> bool {
        let (domain, name) = (self.domain(name), name.unwrap_or_default());
        self.cached(Request::IsEnabled, domain, name, &|_| self.is_enabled(domain).into()) != 0
    }

    /// Names a category, and returns its number, which is never zero.
    ///
    /// The number is a hash of the name. Sequential numbers would clash with those of other NVTX
    /// users in the same domain, such as another copy of this crate.
    pub fn category(&self, domain: Handle, name: &'static str) -> u32 {
        let number = (hash(name) % i32::MAX as u64) as u32 + 1;
        self.cached(Request::Category, domain, name, &|name| {
            self.tool.name_category(domain, number, name);
            0
        });
        number
    }

    /// Registers a string. The handle is null if the tool excludes the domain, or doesn't register
    /// strings at all.
    pub fn string(&self, domain: Handle, text: &'static str) -> Handle {
        let register = |text: &CStr| self.tool.register_string(domain, text).0 as u64;
        Handle(self.cached(Request::Name, domain, text, &register) as *const ())
    }

    /// Registers a counter, and returns its id. The id is zero if the tool declines the counter.
    pub fn counter(&self, domain: Handle, name: &'static str, is_float: bool) -> u64 {
        self.cached(Request::Counter { is_float }, domain, name, &|name| {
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

    /// Returns the cached result for this key. On a cache miss, calls `register` with `text` as a C
    /// string.
    fn cached(
        &self,
        request: Request,
        domain: Handle,
        text: &'static str,
        register: &dyn Fn(&'static CStr) -> u64,
    ) -> u64 {
        let key = Key { request, domain, text, generation: self.generation.load(Relaxed) };
        let hash = hash_number(hash(text) as usize ^ domain.0 as usize);
        let (_, handle) =
            self.cache.find_or_add(hash, |entry| entry.0 == key, || (key, Once::new()));
        *handle.get_or_race(TOOL_TIMEOUT, || register(leak_c_str(&text)))
    }
}
