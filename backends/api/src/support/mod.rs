//! What a backend needs of `std`, where `std` lacks it or a range can't use its version.
//!
//! Ranges run inside global allocators, destructors and forked children. So on Unix nothing here
//! calls the global allocator, and nothing waits for ever.

pub mod arena;
pub mod atomic_ref;
pub mod cuda;
pub mod follower;
pub mod guards;
pub mod heap;
pub mod joined;
pub mod library;
pub mod map;
pub mod once;
pub mod os;
pub mod profilers;
pub mod slab;
pub mod text;
