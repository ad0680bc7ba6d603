use crate::{block_on, tree};
use range_core::{Par, Policy, Seq, nvtx_block, nvtx_range};
use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Policy)]
struct Host;

#[derive(Policy)]
#[policy(extends = Seq)]
struct Pinned<'a>(PhantomData<&'a u8>);

#[derive(Policy)]
#[policy(extends = P)]
struct WithArena<P: Policy>(P);

const PINNED: Pinned<'_> = Pinned(PhantomData);

fn shows<R>(work: impl FnOnce() -> R) -> bool {
    !tree(work).is_empty()
}

#[nvtx_range(skip_if = Seq)]
fn fill<P: Policy>(_: P) {}

#[test]
fn a_million_sequential_calls_show_nothing() {
    let seen = tree(|| ((0..1_000_000).for_each(|_| fill(Seq)), fill(Par)));
    assert_eq!(seen, "policies::fill\n");
}

#[test]
fn extends_is_transitive_and_goes_one_way() {
    #[nvtx_range(skip_if = [Pinned, Host])]
    fn narrow(_: impl Policy) {}
    assert!(!shows(|| (fill(PINNED), fill(WithArena(WithArena(PINNED))))));
    assert!(shows(|| fill(WithArena(Par))) && shows(|| fill(Host)));
    assert!(!shows(|| (narrow(PINNED), narrow(Host), narrow(WithArena(Host)))));
    assert!(shows(|| narrow(Seq)));
}

#[test]
#[expect(clippy::needless_borrows_for_generic_args)]
fn pointers_are_their_policy() {
    assert!(!shows(|| (
        fill(&Seq),
        fill(&mut &Seq),
        fill(Box::new(Seq)),
        fill(Rc::new(Arc::new(Seq)))
    )));
    assert!(shows(|| fill(Arc::new(&Par))));
}

#[test]
fn a_policy_is_its_declaration() {
    type Alias = range_core::Seq;
    #[derive(Policy)]
    struct Seq;
    #[nvtx_range(skip_if = Seq)]
    fn local(_: impl Policy) {}
    #[nvtx_range(skip_if = Alias)]
    fn aliased(_: impl Policy) {}

    assert!(shows(|| fill(Seq)) && !shows(|| local(Seq)) && !shows(|| aliased(range_core::Seq)));
    #[derive(Policy)]
    struct Twin;
    #[nvtx_range(skip_if = Twin)]
    fn first(_: impl Policy) {}
    assert!(!shows(|| first(Twin)));
    {
        #[derive(Policy)]
        struct Twin;
        assert!(shows(|| first(Twin)));
    }
}

#[test]
fn several_policies_must_all_match() {
    #[nvtx_range(skip_if = Seq)]
    fn copy<A: Policy>(_: A, _: &impl Policy, _: u8) {}
    #[nvtx_range(skip_if = Seq, policy = A)]
    fn from<A: Policy>(_: A, _: impl Policy) {}
    assert!(!shows(|| copy(Seq, &PINNED, 0)));
    assert!(shows(|| copy(Seq, &Par, 0)) && shows(|| copy(Par, &Seq, 0)));
    assert!(!shows(|| from(Seq, Par)) && shows(|| from(Par, Seq)));
}

trait Executor: Policy {
    #[nvtx_range(skip_if = Seq)]
    fn run(&self) {}
}

impl Executor for Seq {}
impl Executor for Par {}

#[test]
fn policies_are_found_by_type() {
    #[nvtx_range(skip_if = Seq)]
    fn supertrait<E>()
    where
        E: Executor,
    {
    }
    #[nvtx_range(skip_if = Seq)]
    fn concrete(_: &Pinned<'_>) {}
    #[nvtx_range(skip_if = Seq)]
    async fn unbounded<T>(_: T, _: impl Executor) {}
    #[nvtx_range(skip_if = Seq)]
    fn dynamic(_: &dyn Executor, _: Box<dyn Executor>) {}

    assert!(!shows(|| (supertrait::<Seq>(), concrete(&PINNED), block_on(unbounded(Par, Seq)))));
    assert!(shows(supertrait::<Par>) && shows(|| block_on(unbounded(Seq, Par))));
    assert!(!shows(|| (Seq.run(), dynamic(&Seq, Box::new(Seq)))));
    assert!(shows(|| Par.run()) && shows(|| dynamic(&Seq, Box::new(Par))));
}

#[test]
fn an_impl_lends_its_parameters_and_spares_functions_without_a_policy() {
    struct Buffer<P>(P);
    #[nvtx_range(skip_if = Seq)]
    impl<P: Policy> Buffer<P> {
        fn push(&self) {}
    }
    #[nvtx_range(skip_if = Seq)]
    impl Buffer<u8> {
        fn plain(&self) {}
    }
    impl<P: Policy> Buffer<P> {
        #[nvtx_range(skip_if = Seq, policy = P)]
        fn pop(&self) {}
    }
    assert!(!shows(|| (Buffer(Seq).push(), Buffer(Seq).pop())));
    assert!(
        shows(|| Buffer(Par).push()) && shows(|| Buffer(Par).pop()) && shows(|| Buffer(1).plain())
    );
}

#[test]
fn blocks_follow_a_policy_that_has_moved() {
    #[nvtx_range("outer", skip_if = Seq)]
    fn outer(policy: impl Policy) -> impl Fn() {
        drop(policy);
        nvtx_block!("host", skip_if = Host, {});
        #[nvtx_range("closure")]
        || {}
    }
    assert_eq!(tree(|| outer(Seq)()), "host\n");
    assert_eq!(tree(|| outer(Host)()), "outer\nclosure\n");
}

#[test]
fn a_constant_can_skip_and_skipping_evaluates_nothing() {
    #[nvtx_range("sized", skip_if = const { N < 64 }, payload = 128 / (N / 64))]
    fn sized<const N: usize>() {}
    fn free<P: Policy>() {
        range_core::nvtx_scope!("free", skip_if = Seq, policy = P);
    }
    assert_eq!(
        tree(|| (sized::<63>(), sized::<64>(), free::<Seq>(), free::<Par>())),
        "sized = 128\nfree\n"
    );
}

#[test]
fn an_unsized_policy_is_found_behind_two_pointers() {
    #[nvtx_range(skip_if = Seq)]
    fn copy<P: Executor + ?Sized>(_: Box<P>, _: &Arc<dyn Executor>) {}
    let [seq, par]: [Arc<dyn Executor>; 2] = [Arc::new(Seq), Arc::new(Par)];
    assert!(!shows(|| copy(Box::new(Seq), &seq)));
    assert!(shows(|| copy(Box::new(Seq), &par)) && shows(|| copy(Box::new(Par), &seq)));
}
