//! The `Policy` trait, and the identity of each type that implements it.

/// A type that says how generic code runs, and that `skip_if` can name.
///
/// Implement it with [`#[derive(Policy)]`](macro@crate::Policy). A reference, `Box`, `Rc` or `Arc`
/// of a policy counts as that policy. The trait is dyn-compatible.
///
/// ```
/// use range_core::{Policy, Seq, nvtx_range};
///
/// trait Executor: Policy {
///     fn run(&self, job: &dyn Fn());
/// }
///
/// #[nvtx_range(skip_if = Seq)]
/// fn launch(executor: &impl Executor) {
///     executor.run(&|| println!("working"));
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a policy",
    label = "not a policy",
    note = "put `#[derive(Policy)]` on a type of your own, or bound a type parameter by `Policy`"
)]
pub trait Policy {
    /// The type that holds this policy's `LINEAGE`. An associated constant on `Policy` itself would
    /// keep the trait from being dyn-compatible.
    #[doc(hidden)]
    type __Declared: Declared
    where
        Self: Sized;

    /// Returns the same `LINEAGE`, for a policy that isn't known to be `Sized`.
    #[doc(hidden)]
    fn __lineage(&self) -> &'static Lineage;
}

/// The sequential policy: work that is too small to show on a timeline.
///
/// ```
/// use range_core::{Policy, Seq, nvtx_range};
///
/// #[nvtx_range(skip_if = Seq)]
/// fn fill(_: impl Policy, xs: &mut [u8]) {
///     xs.fill(1);
/// }
///
/// fill(Seq, &mut [0]); // no range, and no code for one
/// ```
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq, range_macros::Policy)]
#[policy(crate = crate)]
pub struct Seq;

/// The parallel policy.
///
/// ```
/// use range_core::{Par, Policy};
///
/// #[derive(Policy)]
/// #[policy(extends = Par)]
/// struct OnDevice(u32);
/// ```
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq, range_macros::Policy)]
#[policy(crate = crate)]
pub struct Par;

/// The type that `#[derive(Policy)]` was put on.
#[doc(hidden)]
pub trait Declared {
    const LINEAGE: &'static Lineage;
}

/// A policy that `skip_if` can name. It has no type or const parameters, because a lineage doesn't
/// include type arguments, and so couldn't tell `With<A>` from `With<B>`.
#[diagnostic::on_unimplemented(
    message = "`skip_if` cannot name `{Self}`",
    label = "not a policy, or a generic one",
    note = "name a type that has `#[derive(Policy)]` and no type or const parameters, such as `Seq`",
    note = "or, to skip where a type such as `T` is this one, write `skip_if(T = {Self})`"
)]
#[doc(hidden)]
pub trait Nameable {
    const LINEAGE: &'static Lineage;
}

#[doc(hidden)]
pub const fn lineage_of<P: Policy>() -> &'static Lineage {
    P::__Declared::LINEAGE
}

/// A policy's identity, and those of the policies it extends.
pub struct Lineage {
    /// A hash of the declaration's package version, module, name and position.
    id: u64,
    parent: Option<&'static Lineage>,
    ancestors: usize,
}

#[doc(hidden)]
impl Lineage {
    pub const fn new(id: u64, parent: Option<&'static Self>) -> Self {
        let ancestors = match parent {
            Some(parent) => parent.ancestors + 1,
            None => 0,
        };
        Self { id, parent, ancestors }
    }

    /// Whether this policy is `other` or extends it. The loop runs a computed number of steps so
    /// that the optimizer can fold it even where it isn't evaluated as a constant.
    #[inline(always)]
    pub(super) const fn extends(&self, other: &Self) -> bool {
        let (mut lineage, mut steps) = (self, self.ancestors.saturating_sub(other.ancestors));
        while steps > 0 {
            if let Some(parent) = lineage.parent {
                lineage = parent;
            }
            steps -= 1;
        }
        lineage.id == other.id
    }
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<P: Policy> Policy for $pointer {
            type __Declared = P::__Declared;

            #[inline(always)]
            fn __lineage(&self) -> &'static Lineage {
                lineage_of::<P>()
            }
        }
    )*};
}

pointers!(&P, &mut P);
#[cfg(feature = "std")]
pointers!(std::boxed::Box<P>, std::rc::Rc<P>, std::sync::Arc<P>);
