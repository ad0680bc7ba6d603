//! `skip_if(B = NdArray)`: compares two types that need no bounds, not even `'static`.

use core::any::TypeId;
use core::marker::PhantomData;

/// Whether the types are the same, lifetimes aside. The optimizer turns this into a constant.
#[inline(always)]
pub fn is_same_type<A: ?Sized, B: ?Sized>() -> bool {
    id_of::<A>() == id_of::<B>()
}

/// `TypeId::of` demands `'static` so that nobody downcasts to a longer lifetime. Lifetimes are
/// erased before code is generated, so the method behind a `dyn` is the same for all of them.
#[inline(always)]
fn id_of<T: ?Sized>() -> TypeId {
    trait Identified {
        fn id(&self) -> TypeId
        where
            Self: 'static;
    }

    impl<T: ?Sized> Identified for PhantomData<T> {
        #[inline(always)]
        fn id(&self) -> TypeId
        where
            Self: 'static,
        {
            TypeId::of::<T>()
        }
    }

    let marker: &dyn Identified = &PhantomData::<T>;
    // SAFETY: the marker holds no data whose lifetime this could lengthen, and the id is only
    // compared.
    unsafe { core::mem::transmute::<&dyn Identified, &(dyn Identified + 'static)>(marker) }.id()
}
