//! The listing that each site and id puts in a section of the binary, for the catalog to read.

use crate::marked::declaration::Declaration;

/// Adds a range to the catalog.
#[doc(hidden)]
#[macro_export]
macro_rules! __list {
    ($options:expr, is_id: $is_id:expr, $line:expr, [$($doc:expr),*]) => {
        const _: () = {
            enum __NvtxHere {}
            #[$crate::__private::linkme::distributed_slice($crate::__private::LISTINGS)]
            #[linkme(crate = $crate::__private::linkme)]
            static __NVTX_LISTING: $crate::__private::Listing = $crate::__private::Listing {
                declaration: $options.at(
                    $crate::__private::Kind::PushPop,
                    (::core::module_path!(), ::core::file!(), $line),
                    ::core::any::type_name::<__NvtxHere>,
                ),
                is_id: $is_id,
                docs: &[$($doc),*],
            };
        };
    };
}

pub struct Listing {
    pub declaration: Declaration,
    pub is_id: bool,
    pub docs: &'static [&'static str],
}

/// linkme names its section after the static, and rejects two statics of one name. So each copy of
/// this crate in a program needs a name of its own.
macro_rules! declare_listings {
    ($name:ident) => {
        #[linkme::distributed_slice]
        pub static $name: [Listing];

        pub use $name as LISTINGS;
    };
}

range_macros::__with_name_of_this_copy!(declare_listings);
