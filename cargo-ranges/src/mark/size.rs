//! Tells the functions that are too small to matter, and those that are loops in disguise.
//!
//! Length alone won't do: `fn load() { fs::read(path) }` is short, and may be the bottleneck. So a small
//! function also has no loop, and calls only what is known to be quick, or is judged in its own turn.

use super::calls::{self, Call, Owner};
use super::functions::Function;
use super::tokens::{for_each_tail, has_any};
use std::collections::HashSet;

/// With no loop and no slow call, code of this length takes some tens of nanoseconds at most.
const MAX_TOKENS: usize = 250;

const LOOPS: [&str; 4] = ["await", "for", "loop", "while"];

/// The standard library's methods and macros that take constant time.
const QUICK: &str = "\
    abs add and and_then assert assert_eq assert_ne borrow borrow_mut bytes cast cfg chars chunks \
    count_ones debug_assert debug_assert_eq debug_assert_ne deref deref_mut enumerate eq err expect \
    fetch_add fetch_sub filter first get get_mut get_unchecked get_unchecked_mut index index_mut into \
    into_iter iter iter_mut leading_zeros len map map_err map_or map_or_else matches offset ok ok_or \
    ok_or_else or or_else panic pop pow push rev set split_at sqrt sub swap take then then_some todo \
    trailing_zeros try_into unimplemented unreachable unwrap unwrap_or unwrap_or_default unwrap_or_else zip";

const QUICK_PREFIXES: [&str; 6] = ["as_", "checked_", "is_", "rotate_", "saturating_", "wrapping_"];

/// Its modules and types whose functions all do.
const QUICK_OWNERS: &str = "Arc Box Cell NonNull NonZero NonZeroU32 NonZeroU64 NonZeroUsize \
    Pin Rc char cmp f32 f64 i16 i32 i64 i8 isize mem ptr u16 u32 u64 u8 usize";

/// `in_crate` has the names of the crate's functions, types and modules.
pub fn is_small(function: &Function, in_crate: &HashSet<String>) -> bool {
    let mut length = 0;
    for_each_tail(&function.body, &mut |_| length += 1);
    let is_judged = |Call { name, owner, .. }: &Call| {
        let is_foreign = matches!(owner, Owner::Path(owner) if !in_crate.contains(owner));
        // Neither a function that calls itself, nor one that hands on to its namesake, leaves the time to another.
        !is_foreign && in_crate.contains(name) && *name != function.name
    };
    !function.is_entry_point
        && length <= MAX_TOKENS
        && !has_any(&function.body, &LOOPS)
        && calls::find(&function.body).iter().all(|call| is_quick(call) || is_judged(call))
}

/// Whether it calls itself, and only ever last. The optimiser makes a loop of that, but with a range it
/// would fill the stack.
pub fn is_tail_recursive(function: &Function) -> bool {
    let mut own = calls::find(&function.body);
    own.retain(|call| call.name == function.name && matches!(call.owner, Owner::None | Owner::Own));
    !own.is_empty() && own.iter().all(|call| call.is_last)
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
            _ => {
                is_among(QUICK, name)
                    || QUICK_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            }
        }
}
