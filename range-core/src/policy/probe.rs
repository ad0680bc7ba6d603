//! Finds a function's policies by type, and decides `skip_if`.
//!
//! A macro can't see which types are policies, so it *probes* every type in the signature and lets
//! method resolution decide. `Probe::<T>::TYPE.__nvtx_find()` follows a chain of `Deref`s, from
//! [`Probe`] through [`Pointee`] and [`Indirect`] to [`NoPolicy`], and calls the first
//! `__nvtx_find` whose bounds hold.
//!
//! The results are collected in nested tuples, `(a, (b, c))`. The types in `skip_if` are a list of
//! the same shape, `(A, (B, ()))`.

use super::lineage::{Declared, Lineage, Nameable, Policy};
use core::marker::PhantomData;
use core::ops::Deref;

/// The first step of the chain, which matches if `T` itself is a policy. `V` is `&T` if a value is
/// probed, and `()` if only the type is.
pub struct Probe<T: ?Sized, V = ()>(PhantomData<fn(&T)>, Pointee<V>);

/// The second step, which matches a pointer to a policy that may be unsized, such as `&self` in a
/// trait.
pub struct Pointee<V>(Indirect<V>);

/// The third step, which matches a reference to such a pointer, such as `&Arc<dyn Executor>`.
pub struct Indirect<V>(V);

/// The last step, which matches anything. It is also the result for a type that is not a policy.
pub struct NoPolicy;

/// The result for a policy whose type is known at compile time.
pub struct Known<P>(PhantomData<fn(&P)>);

impl<P> Clone for Known<P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P> Copy for Known<P> {}

impl<T: ?Sized> Probe<T> {
    pub const TYPE: Self = Self(PhantomData, Pointee(Indirect(())));
}

impl<'a, T> Probe<T, &'a T> {
    #[inline(always)]
    pub fn value(value: &'a T) -> Self {
        Self(PhantomData, Pointee(Indirect(value)))
    }
}

impl<P: Policy, V> Probe<P, V> {
    #[inline(always)]
    pub fn __nvtx_find(&self) -> Known<P::__Declared> {
        explicit::<P>()
    }
}

impl<T: Deref<Target: Policy>> Pointee<&T> {
    #[inline(always)]
    pub fn __nvtx_find(&self) -> &'static Lineage {
        T::Target::__lineage(self.0.0)
    }
}

impl<T: Deref<Target: Deref<Target: Policy>>> Indirect<&T> {
    #[inline(always)]
    pub fn __nvtx_find(&self) -> &'static Lineage {
        (***self.0).__lineage()
    }
}

impl NoPolicy {
    #[inline(always)]
    pub fn __nvtx_find(&self) -> &'static Self {
        &Self
    }

    #[inline(always)]
    pub fn erase(&self) -> &'static Self {
        &Self
    }
}

impl<T: ?Sized, V> Deref for Probe<T, V> {
    type Target = Pointee<V>;

    #[inline(always)]
    fn deref(&self) -> &Pointee<V> {
        &self.1
    }
}

impl<V> Deref for Pointee<V> {
    type Target = Indirect<V>;

    #[inline(always)]
    fn deref(&self) -> &Indirect<V> {
        &self.0
    }
}

impl<V> Deref for Indirect<V> {
    type Target = NoPolicy;

    #[inline(always)]
    fn deref(&self) -> &NoPolicy {
        &NoPolicy
    }
}

// A marked closure can outlive its function. So `erase` turns the results that marked blocks use
// into references to constants, which mention neither the policy's type nor its lifetime.
impl<P: Declared> Known<P> {
    #[inline(always)]
    pub fn erase(self) -> &'static Lineage {
        P::LINEAGE
    }
}

impl Lineage {
    #[inline(always)]
    pub fn erase(&'static self) -> &'static Self {
        self
    }
}

/// The result for a type that is named in `policy =`. The bound requires it to be a policy.
#[inline(always)]
pub fn explicit<P: Policy>() -> Known<P::__Declared> {
    Known(PhantomData)
}

/// The list of types in `skip_if`.
pub trait Skipped {
    const FIRST: Option<&'static Lineage>;
    type Rest: Skipped;
}

impl Skipped for () {
    const FIRST: Option<&'static Lineage> = None;
    type Rest = ();
}

impl<P: Nameable, Rest: Skipped> Skipped for (P, Rest) {
    const FIRST: Option<&'static Lineage> = Some(P::LINEAGE);
    type Rest = Rest;
}

#[inline]
const fn is_skipped<S: Skipped>(policy: &Lineage) -> bool {
    match S::FIRST {
        Some(first) => policy.extends(first) || is_skipped::<S::Rest>(policy),
        None => false,
    }
}

/// The result of a probe, or a list of them.
///
/// A result is `Copy` so that it needs no drop code, which would keep rustc from inlining [`skips`]
/// early.
pub trait Found: Copy {
    /// [`Yes`] if this result contains a policy, and `Otherwise` if it doesn't.
    type Any<Otherwise>;
    /// Whether this result contains a policy.
    const ANY: bool;
    /// Whether `S` covers every policy in this result whose type is known at compile time. A list
    /// *covers* a policy if it has that policy or one that the policy extends.
    type TypesIn<S: Skipped>: Answer;
    /// Whether this result contains a policy whose type is known only at run time.
    const HAS_VALUES: bool = false;

    /// Whether `S` covers every policy in this result whose type is known only at run time.
    #[inline(always)]
    fn values_in<S: Skipped>(self) -> bool {
        true
    }
}

impl<P: Declared> Found for Known<P> {
    type Any<Otherwise> = Yes;
    const ANY: bool = true;
    type TypesIn<S: Skipped> = Covers<S, P>;
}

impl Found for &Lineage {
    type Any<Otherwise> = Yes;
    const ANY: bool = true;
    type TypesIn<S: Skipped> = Yes;
    const HAS_VALUES: bool = true;

    #[inline(always)]
    fn values_in<S: Skipped>(self) -> bool {
        is_skipped::<S>(self)
    }
}

impl Found for &NoPolicy {
    type Any<Otherwise> = Otherwise;
    const ANY: bool = false;
    type TypesIn<S: Skipped> = Yes;
}

impl<A: Found, B: Found> Found for (A, B) {
    type Any<Otherwise> = A::Any<B::Any<Otherwise>>;
    const ANY: bool = A::ANY || B::ANY;
    type TypesIn<S: Skipped> = (A::TypesIn<S>, B::TypesIn<S>);
    const HAS_VALUES: bool = A::HAS_VALUES || B::HAS_VALUES;

    #[inline(always)]
    fn values_in<S: Skipped>(self) -> bool {
        self.0.values_in::<S>() && self.1.values_in::<S>()
    }
}

/// A `bool` that is computed from types at compile time. [`Found::TypesIn`] is a type with this
/// trait because an associated constant can't have generic parameters of its own.
pub trait Answer {
    const IS_YES: bool;
}

pub struct Covers<S, P>(PhantomData<(S, P)>);

impl<S: Skipped, P: Declared> Answer for Covers<S, P> {
    const IS_YES: bool = is_skipped::<S>(P::LINEAGE);
}

impl Answer for Yes {
    const IS_YES: bool = true;
}

impl<A: Answer, B: Answer> Answer for (A, B) {
    const IS_YES: bool = A::IS_YES && B::IS_YES;
}

/// Whether to skip the range: `found` has at least one policy, and `S` covers all its policies.
///
/// Where the result is a constant, rustc sees that a skipped function is small enough to inline
/// into other crates.
#[inline(always)]
pub fn skips<S: Skipped, F: Found>(found: F) -> bool {
    F::ANY && <F::TypesIn<S>>::IS_YES && (!F::HAS_VALUES || found.values_in::<S>())
}

/// Fails to compile if `found` has no policy. The check is a trait bound because `cargo check`
/// would miss a failed constant assertion.
#[inline(always)]
pub fn require_policy<F: Found<Any<NoPolicy>: HasPolicy>>(found: F) -> F {
    found
}

pub struct Yes;

#[diagnostic::on_unimplemented(
    message = "`skip_if` finds no policy in this function's signature",
    label = "nothing to compare this with",
    note = "bound a type parameter by `Policy`, as in `fn sort<P: Policy>(policy: P, ..)`",
    note = "if the policy is a parameter of the enclosing `impl`, name it with `policy = P`",
    note = "for a type that is no policy, name both sides, as in `skip_if(T = f32)`"
)]
pub trait HasPolicy {}

#[diagnostic::do_not_recommend]
impl HasPolicy for Yes {}

/// Fails to compile, with a helpful message, if a path in `skip_if` is an enum's variant.
///
/// The closure matches its argument against a pattern such as `Device::Cpu { .. }`. So `T` is
/// inferred as the policy if the path names a policy, and as the enum if it names a variant.
pub fn not_a_variant<T: NotAVariant>(_: impl FnOnce(&T)) {}

#[diagnostic::on_unimplemented(
    message = "`skip_if` takes a type, and this is a variant of `{Self}`",
    label = "known only at run time",
    note = "decide at run time with `when`, as in `when = !matches!(device, Device::Cpu)`"
)]
pub trait NotAVariant {}

#[diagnostic::do_not_recommend]
impl<P: Nameable> NotAVariant for P {}
