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
            struct Counting;
            $crate::counting_allocator!(impl[] Counting, |_this| $inner, |bytes| {
                $crate::count_allocation(&$inner, bytes)
            });
            #[$($attribute)*]
            static COUNTING: Counting = Counting;
        };
    };
}

#[doc(hidden)]
#[inline(always)]
pub fn count_allocation<A>(_inner: &A, _bytes: usize) {
    #[cfg(feature = "shared-memory")]
    crate::host::count_allocation(_bytes);
    // The program's own `Counting` reaches the same range-trace.
    #[cfg(feature = "standalone")]
    if !std::any::type_name::<A>().starts_with("range_trace::") {
        range_trace::count_allocation(_bytes);
    }
}
