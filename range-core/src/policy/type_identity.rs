//! Compares two types for `skip_if(B = NdArray)`. The types need no bounds, not even `'static`.

/// Whether the types are the same, lifetimes aside. The optimizer turns this into a constant.
#[cfg(feature = "runtime")]
#[inline(always)]
pub fn is_same_type<A: ?Sized, B: ?Sized>() -> bool {
    typeid::of::<A>() == typeid::of::<B>()
}

/// With ranges compiled out, the types are only checked to exist.
#[cfg(not(feature = "runtime"))]
pub fn is_same_type<A: ?Sized, B: ?Sized>() -> bool {
    false
}
