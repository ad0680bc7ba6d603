//! Tells the tool what a field's bytes mean.
//!
//! Nsight decodes a string only as the last entry of a blob of exactly its size. So each field is a
//! blob of its own, with a schema for its name and [`Shape`].

use crate::abi::Handle;
use crate::extension_abi::{self as abi, Enum, Name, Schema, SchemaEntry, Variant};
use crate::extensions::Extensions;
use core::ptr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU64};
use range_sys::arena;
use range_sys::heap::SmallVec;
use range_sys::map::{Map, hash_number};
use range_sys::text::leak_c_str;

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

const SHAPES: usize = Shape::SignedList as usize + 1;

/// The schemas of one site's fields.
pub struct Schemas {
    extensions: &'static Extensions,
    domain: Handle,
    by_name: Map<Named>,
    /// The entries of `by_name` for the fields that the site's metadata names. They need no lookup.
    pub declared: &'static [&'static Named],
}

/// The schemas of the fields that have one name.
pub struct Named {
    name: &'static str,
    /// The tool's id for each [`Shape`]. It is zero until the tool has been asked, and if it has no use for the schema.
    ids: [AtomicU64; SHAPES],
    is_declined: [AtomicBool; SHAPES],
}

impl Named {
    #[inline]
    pub fn known_id(&self, shape: Shape) -> Option<u64> {
        Some(self.ids[shape as usize].load(Acquire)).filter(|&id| id != 0)
    }
}

impl Schemas {
    pub fn new(extensions: &'static Extensions, domain: Handle, names: &[&'static str]) -> Self {
        let schemas = Self { extensions, domain, by_name: Map::new(), declared: &[] };
        let mut declared = SmallVec::<_, 8>::new();
        declared.extend(names.iter().map(|name| schemas.named(name)));
        Self { declared: arena::leak_slice(&declared), ..schemas }
    }

    fn named(&self, name: &'static str) -> &'static Named {
        let new = || Named { name, ids: Default::default(), is_declined: Default::default() };
        self.by_name.find_or_add(
            hash_number(name.len()),
            |old| ptr::eq(old.name, name) || old.name == name,
            new,
        )
    }

    /// The id of a field's schema. `None` if the tool has no use for it.
    pub fn id(&self, name: &'static str, shape: Shape) -> Option<u64> {
        let field = self.named(name);
        let is_declined = &field.is_declined[shape as usize];
        if field.known_id(shape).is_none() && !is_declined.load(Relaxed) {
            match self.register(name, shape) {
                None | Some(0) => is_declined.store(true, Relaxed),
                Some(id) => field.ids[shape as usize].store(id, Release),
            }
        }
        field.known_id(shape)
    }

    #[cold]
    fn register(&self, name: &str, shape: Shape) -> Option<u64> {
        let register = self.extensions.register_schema?;
        let c_name = Name::new(leak_c_str(&name));
        let entry = |flags, r#type| SchemaEntry {
            flags,
            r#type,
            name: c_name,
            description: Name::NULL,
            detail: 0,
            offset: 0,
            semantics: ptr::null(),
            reserved: ptr::null(),
        };
        let list = |r#type| {
            // Nsight exports it although it is hidden, and has no other trace of an empty list.
            let length = entry(abi::ENTRY_HIDDEN, abi::TYPE_U64);
            let name = Name::new(leak_c_str(&format_args!("{name}.len")));
            [SchemaEntry { name, ..length }, entry(abi::ENTRY_LENGTH_INDEX, r#type)]
        };
        let entries: &[_] = match shape {
            Shape::Unsigned => &[entry(0, abi::TYPE_U64)],
            Shape::Signed => &[entry(0, abi::TYPE_I64)],
            Shape::Float => &[entry(0, abi::TYPE_F64)],
            Shape::Bool => &[entry(0, self.register_bool().unwrap_or(abi::TYPE_U64))],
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
            name: Name::NULL,
            r#type,
            flags: 0,
            entries: entries.as_ptr(),
            entry_count: entries.len(),
            static_size,
            pack_align: 0,
            id: 0,
            extension: ptr::null(),
        };
        // SAFETY: the entries outlive the call, and `entry_count` counts them.
        Some(unsafe { register(self.domain, &schema) })
    }

    /// NVTX has no `bool`.
    fn register_bool(&self) -> Option<u64> {
        let variants = [(c"false", 0), (c"true", 1)].map(|(name, value)| Variant {
            name: Name::new(name),
            value,
            is_flag: 0,
        });
        let bool = Enum {
            mask: abi::ENUM_HAS_VARIANTS,
            name: Name::new(c"bool"),
            variants: variants.as_ptr(),
            variant_count: variants.len(),
            size: size_of::<u64>(),
            id: 0,
            extension: ptr::null(),
        };
        // SAFETY: the variants outlive the call, and `variant_count` counts them.
        Some(unsafe { self.extensions.register_enum?(self.domain, &bool) }).filter(|&id| id != 0)
    }
}
