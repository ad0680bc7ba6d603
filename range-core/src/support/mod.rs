//! What a range needs of `std`, where `std` lacks it or a range can't use its version.
//!
//! Ranges run inside global allocators, signal handlers, destructors and forked children. So
//! nothing here calls the global allocator, takes a lock, or waits for ever.

pub mod atomic_ref;
pub mod heap;
pub mod map;
pub mod once;
pub mod os;
pub mod reentrancy;
pub mod registers;
pub mod text;
