//! Registers the schemas that tell the tool how to decode the bytes of a field.
//!
//! Nsight decodes a string only if the string is the last entry of a blob, and the blob has exactly
//! the size of its contents. So each field is a blob of its own, and each combination of a name and
//! a [`FieldType`] has a schema.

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

/// The type of a field, which decides how its bytes are laid out.
#[derive(Clone, Copy, PartialEq)]
pub enum FieldType {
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

const FIELD_TYPES: usize = FieldType::SignedList as usize + 1;

/// The schemas of one site's fields.
pub struct Schemas {
    extensions: &'static Extensions,
    domain: Handle,
    by_name: Map<FieldSchemas>,
    /// The entries of `by_name` for the fields that the site's metadata declares, in the same
    /// order, so that those fields need no lookup by name.
    pub declared: &'static [&'static FieldSchemas],
}

/// The schemas for one field name. There may be one for each [`FieldType`].
pub struct FieldSchemas {
    name: &'static str,
    /// The tool's schema id for each [`FieldType`]. An id is zero until the schema is registered,
    /// and stays zero if the tool declines the schema.
    ids: [AtomicU64; FIELD_TYPES],
    is_declined: [AtomicBool; FIELD_TYPES],
}

impl FieldSchemas {
    #[inline]
    pub fn known_id(&self, field_type: FieldType) -> Option<u64> {
        Some(self.ids[field_type as usize].load(Acquire)).filter(|&id| id != 0)
    }
}

impl Schemas {
    pub fn new(extensions: &'static Extensions, domain: Handle, names: &[&'static str]) -> Self {
        let schemas = Self { extensions, domain, by_name: Map::new(), declared: &[] };
        let mut declared = SmallVec::<_, 8>::new();
        declared.extend(names.iter().map(|name| schemas.for_name(name)));
        Self { declared: arena::leak_slice(&declared), ..schemas }
    }

    fn for_name(&self, name: &'static str) -> &'static FieldSchemas {
        let new =
            || FieldSchemas { name, ids: Default::default(), is_declined: Default::default() };
        self.by_name.find_or_add(
            hash_number(name.len()),
            |old| ptr::eq(old.name, name) || old.name == name,
            new,
        )
    }

    /// The id of a field's schema, which is registered on first use. Returns `None` if the tool
    /// declines the schema.
    pub fn id(&self, name: &'static str, field_type: FieldType) -> Option<u64> {
        let field = self.for_name(name);
        let is_declined = &field.is_declined[field_type as usize];
        if field.known_id(field_type).is_none() && !is_declined.load(Relaxed) {
            match self.register(name, field_type) {
                None | Some(0) => is_declined.store(true, Relaxed),
                Some(id) => field.ids[field_type as usize].store(id, Release),
            }
        }
        field.known_id(field_type)
    }

    #[cold]
    fn register(&self, name: &str, field_type: FieldType) -> Option<u64> {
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
            // The length needs a name, because Nsight exports that entry even though it is hidden.
            // The length is also the only trace of an empty list in the export.
            let length = entry(abi::ENTRY_HIDDEN, abi::TYPE_U64);
            let name = Name::new(leak_c_str(&format_args!("{name}.len")));
            [SchemaEntry { name, ..length }, entry(abi::ENTRY_LENGTH_INDEX, r#type)]
        };
        let entries: &[_] = match field_type {
            FieldType::Unsigned => &[entry(0, abi::TYPE_U64)],
            FieldType::Signed => &[entry(0, abi::TYPE_I64)],
            FieldType::Float => &[entry(0, abi::TYPE_F64)],
            FieldType::Bool => &[entry(0, self.register_bool().unwrap_or(abi::TYPE_U64))],
            FieldType::Text => &[entry(abi::ENTRY_ZERO_TERMINATED, abi::TYPE_UTF8)],
            FieldType::UnsignedList => &list(abi::TYPE_U64),
            FieldType::SignedList => &list(abi::TYPE_I64),
        };
        let (r#type, has_size, static_size) = match field_type {
            FieldType::Text | FieldType::UnsignedList | FieldType::SignedList => {
                (abi::SCHEMA_DYNAMIC, 0, 0)
            }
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

    /// Registers an enum of `false` and `true`, because NVTX has no type for `bool`.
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
