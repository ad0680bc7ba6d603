//! Tells the tool what a field's bytes mean.
//!
//! Nsight decodes a string only as the last entry of a blob of exactly its size. So each field is a
//! blob of its own, with a schema for its name and [`Shape`].

use crate::abi::Handle;
use crate::extension_abi::{self as abi, Enum, Name, Schema, SchemaEntry, Variant};
use crate::extensions::Extensions;
use core::ptr;
use range_backend::support::map::{Map, address, hash_number};
use range_backend::support::text::leak_c_str;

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

/// The schemas of one site's fields.
pub struct Schemas {
    extensions: &'static Extensions,
    domain: Handle,
    /// The id for each name and shape.
    ids: Map<(&'static str, Shape, u64)>,
}

impl Schemas {
    pub fn new(extensions: &'static Extensions, domain: Handle) -> Self {
        Self { extensions, domain, ids: Map::new() }
    }

    /// The id of a field's schema. `None` if the tool has no use for it.
    #[inline]
    pub fn id(&self, name: &'static str, shape: Shape) -> Option<u64> {
        let &(.., id) = self.ids.find_or_add(
            hash_number(address(name)),
            |known| ptr::eq(known.0, name) && known.1 == shape,
            || (name, shape, self.register(name, shape).unwrap_or(0)),
        );
        (id != 0).then_some(id)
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
