//! Counts the program's allocations, around whichever allocator it has.

/// Declares the global allocator, which counts and then leaves the work to the static or the unit
/// struct `$inner`. It takes the attribute, which may be under a `cfg_attr`.
///
/// ```
/// cargo_ranges_runtime::count_allocations!(#[global_allocator] cargo_ranges_runtime::System);
/// ```
#[macro_export]
macro_rules! count_allocations {
    (#[$($attribute:tt)*] $inner:path) => {
        const _: () = {
            // These names are not hygienic, so they must be none that `$inner` could have.
            struct __RangesAllocator;
            $crate::counting_allocator!(impl[] __RangesAllocator, |_this| $inner, |bytes| {
                $crate::count_allocation(&$inner, bytes)
            });
            #[$($attribute)*]
            static __RANGES_ALLOCATOR: __RangesAllocator = __RangesAllocator;
        };
    };
}

#[doc(hidden)]
#[inline(always)]
pub fn count_allocation<A>(_inner: &A, bytes: usize) {
    // The program's own `Counting` reaches the same range-trace.
    if !(cfg!(feature = "standalone") && std::any::type_name::<A>().starts_with("range_trace::")) {
        count(bytes);
    }
}

/// It is not inlined, so it is optimised even in a debug build of the program.
#[inline(never)]
fn count(_bytes: usize) {
    #[cfg(feature = "shared-memory")]
    crate::host::count_allocation(_bytes);
    #[cfg(feature = "standalone")]
    range_trace::count_allocation(_bytes);
}
