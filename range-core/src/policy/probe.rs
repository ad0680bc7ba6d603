//! Finds a function's policies by type, and decides `skip_if`.
//!
//! A macro can't see which types are policies, so it probes them all, and method lookup sorts
//! them: `Probe::<T>::TYPE.__nvtx_find()` takes the first method whose bounds hold along a chain of
//! `Deref`s. The results form a list `(a, (b, c))`, and the types in `skip_if` one `(A, (B, ()))`.

use super::lineage::{Declared, Lineage, Nameable, Policy};
use core::marker::PhantomData;
use core::ops::Deref;

/// Asks whether `T` is a policy. `V` is `&T` if there is a value to ask, or else `()`.
pub struct Probe<T: ?Sized, V = ()>(PhantomData<fn(&T)>, Pointee<V>);

/// The second try: a pointer to a policy that may be unsized, as `&self` is in a trait.
pub struct Pointee<V>(Indirect<V>);

/// The third: a reference to such a pointer, as in `&Arc<dyn Executor>`.
pub struct Indirect<V>(V);

/// The last resort, and its result.
pub struct NoPolicy;

/// A policy that is known by type.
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

// A marked closure can outlive its function. So the results that blocks get are references to
// constants, with no trace of the policy's type or lifetime.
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

/// The result for a type in `policy =`, which has to be one.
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
/// Being `Copy`, it needs no cleanup, which would keep rustc from inlining [`skips`] early.
pub trait Found: Copy {
    /// `Yes` if there is a policy here, or else what `Otherwise` says.
    type Any<Otherwise>;
    const ANY: bool;
    /// Whether `S` covers the policies here that are known by type.
    type TypesIn<S: Skipped>: Answer;
    /// Whether the type of a policy here is known only at run time.
    const HAS_VALUES: bool = false;

    /// Whether `S` covers those.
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

/// A constant that depends on types. An associated constant can't have parameters of its own.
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

/// The decision: there are policies, and `S` covers them all.
///
/// Where it is a constant, rustc sees that a skipped function is small enough to inline into other crates.
#[inline(always)]
pub fn skips<S: Skipped, F: Found>(found: F) -> bool {
    F::ANY && <F::TypesIn<S>>::IS_YES && (!F::HAS_VALUES || found.values_in::<S>())
}

/// Makes "no policy" a trait error. `cargo check` would miss a failed constant assertion.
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

/// Takes a value that matches the pattern `Device::Cpu { .. }`, which is of that type if it is a
/// policy in a module, and of the enum if it is a variant.
pub fn not_a_variant<T: NotAVariant>(_: impl FnOnce(&T)) {}

#[diagnostic::on_unimplemented(
    message = "`skip_if` takes a type, and this is a variant of `{Self}`",
    label = "known only at run time",
    note = "decide at run time with `when`, as in `when = !matches!(device, Device::Cpu)`"
)]
pub trait NotAVariant {}

#[diagnostic::do_not_recommend]
impl<P: Nameable> NotAVariant for P {}
