//! Tells the functions that are too small to matter.
//!
//! Length alone won't do: `fn load() { fs::read(path) }` is short, and may be the bottleneck. So a small
//! function also has no loop, and calls only what is known to be quick, or is judged in its own turn.

use super::calls::{self, Call, Owner};
use super::names::Scope;
use super::tokens::{for_each_tail, has_any};
use proc_macro2::TokenTree;

/// With no loop and no slow call, code of this length takes some tens of nanoseconds at most.
const MAX_TOKENS: usize = 250;

const LOOPS: [&str; 4] = ["await", "for", "loop", "while"];

/// The standard library's methods and macros that take constant time.
const QUICK: &str = "\
    abs add and and_then assert assert_eq assert_ne borrow borrow_mut bytes capacity cast cfg \
    chars chunks clamp copied count_ones debug_assert debug_assert_eq debug_assert_ne deref \
    deref_mut enumerate eq err expect fetch_add fetch_sub filter first first_mut flatten get \
    get_mut get_unchecked get_unchecked_mut index index_mut into into_iter iter iter_mut \
    last_mut leading_zeros len map map_err map_or map_or_else matches ne offset ok ok_or \
    ok_or_else or or_else panic peekable pop pow push rev set signum skip skip_while split_at \
    split_first split_last sqrt sub swap take take_while then then_some todo trailing_zeros \
    try_into unimplemented unreachable unwrap unwrap_or unwrap_or_default unwrap_or_else windows \
    zip";

const QUICK_PREFIXES: [&str; 6] = ["as_", "checked_", "is_", "rotate_", "saturating_", "wrapping_"];

/// Its modules and types whose functions all do.
const QUICK_OWNERS: &str = "Arc Box Cell NonNull NonZero NonZeroU32 NonZeroU64 NonZeroUsize \
    Pin Rc char cmp f32 f64 i16 i32 i64 i8 isize mem ptr u16 u32 u64 u8 usize";

pub fn has_loop(body: &[TokenTree]) -> bool {
    has_any(body, &LOOPS)
}

fn is_short(body: &[TokenTree]) -> bool {
    let mut length = 0;
    for_each_tail(body, &mut |_| length += 1);
    length <= MAX_TOKENS && !has_loop(body)
}

/// Whether the body of a function with this name takes next to no time, apart from the functions of
/// the crate that it calls.
pub fn is_small(body: &[TokenTree], name: &str, scope: &Scope<'_>) -> bool {
    // Neither a function that calls itself, nor one that hands on to its namesake, leaves the time to another.
    let is_judged = |call: &Call| scope.is_own_call(call) && call.name != name;
    is_short(body) && calls::find(body).iter().all(|call| is_quick(call) || is_judged(call))
}

/// Whether the body takes next to no time, with all that it calls.
pub fn is_trivial(body: &[TokenTree]) -> bool {
    is_short(body) && calls::find(body).iter().all(is_quick)
}

fn is_quick(Call { name, owner, has_arguments, .. }: &Call) -> bool {
    let is_among = |words: &str, word: &str| words.split(' ').any(|one| one == word);
    name.starts_with(char::is_uppercase)
        || match owner {
            Owner::Path(owner) => {
                is_among(QUICK_OWNERS, owner) || !has_arguments && is_among("default new", name)
            }
            // With no argument, these go through an iterator.
            _ if is_among("max min", name) => *has_arguments,
            // A variable or a field that is asked for its last item is a slice, and no iterator.
            Owner::Value(Some(_)) if name == "last" => true,
            Owner::Range if name == "contains" => true,
            _ => {
                is_among(QUICK, name)
                    || QUICK_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            }
        }
}
