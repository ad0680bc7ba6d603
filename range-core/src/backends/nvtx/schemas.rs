//! Tells the tool what a field's bytes mean.
//!
//! Nsight decodes a string only as the last entry of a blob of exactly its size. So each field is a
//! blob of its own, with a schema for its name and [`Shape`].

use super::abi::Handle;
use super::extension_abi::{self as abi, Enum, Schema, SchemaEntry, Variant};
use super::{extensions, handles};
use crate::support::atomic_ref::AtomicRef;
use crate::support::map::{Map, address, hash_pair};
use crate::support::text::intern;
use core::ptr;

/// How the bytes of a field are laid out.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Unsigned,
    Signed,
    Float,
    /// A 64-bit 0 or 1.
    Bool,
    /// UTF-8, and then a NUL.
    Text,
    /// A 64-bit length, and then that many 64-bit integers.
    UnsignedList,
    SignedList,
}

pub struct Known {
    name: &'static str,
    shape: Shape,
    /// Zero if the tool has no use for the schema.
    pub id: u64,
    /// The field that came after this one when it was last looked up.
    pub next: AtomicRef<Known>,
}

/// The schemas of one site's fields.
pub struct Schemas {
    /// The field that came first when it was last looked up. Most calls of a site have the same
    /// fields, and find them all by following this.
    pub first: AtomicRef<Known>,
    all: Map<Known>,
}

impl Known {
    #[inline]
    pub fn is(&self, name: &'static str, shape: Shape) -> bool {
        ptr::eq(self.name, name) && self.shape == shape
    }
}

impl Schemas {
    pub const fn new() -> Self {
        Self { first: AtomicRef::empty(), all: Map::new() }
    }

    /// Gives a field's schema, and leaves it in `guess`. `None` if the tool has no use for it.
    pub fn find(
        &self,
        guess: &AtomicRef<Known>,
        domain: Handle,
        name: &'static str,
        shape: Shape,
    ) -> Option<&'static Known> {
        guess.get().filter(|known| known.is(name, shape)).or_else(|| {
            let id = || register(domain, name, shape).unwrap_or(0);
            let new = || Known { name, shape, id: id(), next: AtomicRef::empty() };
            let known = self.all.find_or_add(
                hash_pair(address(name), 0),
                |known| known.is(name, shape),
                new,
            );
            Some(known).filter(|known| known.id != 0).inspect(|known| guess.set(Some(known)))
        })
    }
}

#[cold]
fn register(domain: Handle, name: &str, shape: Shape) -> Option<u64> {
    let entry = |flags, r#type| SchemaEntry {
        flags,
        r#type,
        name: handles::c_string(name),
        description: ptr::null(),
        detail: 0,
        offset: 0,
        semantics: ptr::null(),
        reserved: ptr::null(),
    };
    let list = |r#type| {
        // Nsight exports it although it is hidden, and has no other trace of an empty list.
        let length = entry(abi::ENTRY_HIDDEN, abi::TYPE_U64);
        let name = intern(|text| _ = write!(text, "{name}.len")).as_ptr().cast();
        [SchemaEntry { name, ..length }, entry(abi::ENTRY_LENGTH_INDEX, r#type)]
    };
    let entries: &[_] = match shape {
        Shape::Unsigned => &[entry(0, abi::TYPE_U64)],
        Shape::Signed => &[entry(0, abi::TYPE_I64)],
        Shape::Float => &[entry(0, abi::TYPE_F64)],
        Shape::Bool => &[entry(0, register_bool(domain).unwrap_or(abi::TYPE_U64))],
        Shape::Text => &[entry(abi::ENTRY_ZERO_TERMINATED, abi::TYPE_UTF8)],
        Shape::UnsignedList => &list(abi::TYPE_U64),
        Shape::SignedList => &list(abi::TYPE_I64),
    };
    let (r#type, has_size, static_size) = match shape {
        Shape::Text | Shape::UnsignedList | Shape::SignedList => (abi::SCHEMA_DYNAMIC, 0, 0),
        _ => (abi::SCHEMA_STATIC, abi::SCHEMA_HAS_STATIC_SIZE, size_of::<u64>()),
    };
    let schema = Schema {
        mask: abi::SCHEMA_HAS_ENTRIES | has_size,
        name: ptr::null(),
        r#type,
        flags: 0,
        entries: entries.as_ptr(),
        entry_count: entries.len(),
        static_size,
        pack_align: 0,
        id: 0,
        extension: ptr::null(),
    };
    // SAFETY: the domain is null or the tool's own, and the schema is whole.
    Some(unsafe { extensions::register_schema()?(domain, &schema) })
}

/// NVTX has no `bool`.
fn register_bool(domain: Handle) -> Option<u64> {
    let variants = [(c"false", 0), (c"true", 1)].map(|(name, value)| Variant {
        name: name.as_ptr(),
        value,
        is_flag: 0,
    });
    let bool = Enum {
        mask: abi::ENUM_HAS_VARIANTS,
        name: c"bool".as_ptr(),
        variants: variants.as_ptr(),
        variant_count: variants.len(),
        size: size_of::<u64>(),
        id: 0,
        extension: ptr::null(),
    };
    // SAFETY: the domain is null or the tool's own, and the enum is whole.
    Some(unsafe { extensions::register_enum()?(domain, &bool) }).filter(|&id| id != 0)
}
