//! Declares protobuf messages for prost.
//!
//! prost's derive would do the same, but it needs another major version of syn than the rest of a
//! user's build has, and compiling that takes longer than all of this crate.

/// Each field is written as in a `.proto` file, with its Rust type after it:
/// `optional uint64 timestamp = 8: Option<u64>;`. The first word names a module of this file, and the
/// second one of `prost::encoding`.
macro_rules! messages {
    ($(
        $(#[$doc:meta])*
        message $name:ident {
            $($(#[$field_doc:meta])* $rule:ident $codec:ident $field:ident = $tag:literal: $type:ty;)*
        }
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Default)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $type,)*
        }

        impl prost::Message for $name {
            fn encode_raw(&self, bytes: &mut impl prost::bytes::BufMut) {
                $(for value in $crate::message::$rule::values(&self.$field) {
                    prost::encoding::$codec::encode($tag, value, bytes);
                })*
            }

            fn merge_field(
                &mut self,
                tag: u32,
                wire: prost::encoding::WireType,
                bytes: &mut impl prost::bytes::Buf,
                context: prost::encoding::DecodeContext,
            ) -> Result<(), prost::DecodeError> {
                match tag {
                    $($tag => {
                        let value = $crate::message::$rule::insert(&mut self.$field);
                        prost::encoding::$codec::merge(wire, value, bytes, context)
                    })*
                    _ => prost::encoding::skip_field(wire, tag, bytes, context),
                }
            }

            fn encoded_len(&self) -> usize {
                let mut len = 0;
                $(for value in $crate::message::$rule::values(&self.$field) {
                    len += prost::encoding::$codec::encoded_len($tag, value);
                })*
                len
            }

            fn clear(&mut self) {
                *self = Self::default();
            }
        }
    )*};
}

pub(crate) use messages;

// In each module, `values` gives what to encode, and `insert` gives the place to decode a value into.

/// A field that is left out if it has its default value.
pub mod implicit {
    #[inline]
    pub fn values<T: Default + PartialEq>(field: &T) -> &[T] {
        if *field == T::default() { &[] } else { std::slice::from_ref(field) }
    }

    pub fn insert<T>(field: &mut T) -> &mut T {
        field
    }
}

pub mod required {
    pub use crate::message::implicit::insert;
    pub use std::slice::from_ref as values;
}

pub mod optional {
    #[inline]
    pub fn values<T>(field: &Option<T>) -> &[T] {
        field.as_slice()
    }

    pub fn insert<T: Default>(field: &mut Option<T>) -> &mut T {
        field.get_or_insert_default()
    }
}

pub mod repeated {
    #[inline]
    pub fn values<T>(field: &[T]) -> &[T] {
        field
    }

    pub fn insert<T: Default>(field: &mut Vec<T>) -> &mut T {
        field.push(T::default());
        field.last_mut().expect("it has just been pushed")
    }
}
