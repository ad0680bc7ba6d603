//! The trait between the engine and whatever listens to ranges.

use crate::metadata::Metadata;
use crate::values::{Fields, Values};
use core::ffi::{c_int, c_void};
use core::mem::MaybeUninit;
use core::ptr;

/// Something that ranges go to.
///
/// Its methods run on the marked code's thread, under none of the engine's locks. Marked code that
/// they call opens no range, and `errno` is put back after them. They should not panic. The
/// [module](crate::backend) has an example.
pub trait Backend: Sync + 'static {
    /// The backend's own data for one site. It is never dropped.
    type Site: Sync + 'static;

    /// Tells the backend of a site, before its first range. `None` means that it never wants any.
    ///
    /// This happens once for each site, and once more in the child of a `fork`. Other threads that
    /// reach the site wait for the answer, but after a second they ask for themselves.
    fn register(&self, metadata: &'static Metadata) -> Option<Self::Site>;

    /// Whether it wants ranges from this thread now. No option is evaluated unless a backend does.
    fn is_listening(&self) -> bool {
        true
    }

    /// Begins a range, and gives the token for its [`end`](Self::end).
    fn begin(&self, site: &Self::Site, values: &Values<'_>) -> Token;

    /// Adds fields to an open range. A later value replaces an earlier one of the same name.
    ///
    /// A push/pop range gets them on its own thread, though it may not be the innermost there.
    fn record(&self, _site: &Self::Site, _token: Token, _fields: Fields<'_>) {}

    /// Ends a range. Every range that began gets this, even if the backend is no longer installed.
    fn end(&self, site: &Self::Site, token: Token);

    /// Marks an instant.
    fn mark(&self, _site: &Self::Site, _values: &Values<'_>) {}

    /// Takes a sample of a counter, which is the [`payload`](Values::payload).
    fn sample(&self, _site: &Self::Site, _values: &Values<'_>) {}

    /// Names the thread that has this [`thread_id`](crate::backend::thread_id). A backend also
    /// hears, as it is installed, of the living threads that were named before.
    fn name_thread(&self, _thread_id: u64, _name: &str) {}

    /// Runs in the child of a `fork`, where only the forking thread lives on, if the backend has
    /// ever been installed. The ranges that are open belong to the parent, and don't end here.
    fn forked(&self) {}

    /// [`is_listening`](Self::is_listening), for one site that has no [`direct`](Self::direct).
    #[doc(hidden)]
    #[inline]
    fn is_listening_to(&self, _site: &Self::Site) -> bool {
        self.is_listening()
    }

    /// C functions that do the same as `begin` with no values and `end`, if the site is push/pop.
    ///
    /// A backend that gives them is always listening. While it is the only one, the engine calls
    /// them with no care for `errno`, which would cost a third more.
    #[doc(hidden)]
    fn direct(&self, _site: &Self::Site) -> Option<Direct> {
        None
    }
}

/// What a backend needs to end a range that it began, such as a tool's id for it.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Token(pub u64);

/// The two calls of [`Backend::direct`]: `push(context, &event)` and `pop(context)`.
///
/// The event comes first, so that a pointer to this is the argument of `push` already.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Direct {
    event: MaybeUninit<[u64; 6]>,
    context: *mut c_void,
    push: Push,
    pop: Pop,
}

type Push = unsafe extern "system" fn(*mut c_void, *const c_void) -> c_int;
type Pop = unsafe extern "system" fn(*mut c_void) -> c_int;

// SAFETY: as the caller of `new` promised.
unsafe impl Sync for Direct {}

impl Direct {
    /// Calls that do nothing.
    pub(crate) const NONE: Self = {
        extern "system" fn push(_: *mut c_void, _: *const c_void) -> c_int {
            0
        }
        extern "system" fn pop(_: *mut c_void) -> c_int {
            0
        }
        // SAFETY: they do nothing.
        unsafe { Self::new(push, pop, ptr::null_mut(), ()) }
    };

    /// # Safety
    ///
    /// Both calls have to be sound on any thread, for ever.
    pub(crate) const unsafe fn new<E: Copy>(
        push: Push,
        pop: Pop,
        context: *mut c_void,
        event: E,
    ) -> Self {
        const {
            assert!(size_of::<E>() <= size_of::<[u64; 6]>() && align_of::<E>() <= align_of::<u64>())
        };
        let mut direct = Self { event: MaybeUninit::uninit(), context, push, pop };
        // SAFETY: an `E` fits there.
        unsafe { direct.event.as_mut_ptr().cast::<E>().write(event) };
        direct
    }

    #[inline]
    pub(crate) fn push(&self) {
        // SAFETY: as the caller of `new` promised.
        unsafe { (self.push)(self.context, self.event.as_ptr().cast()) };
    }

    #[inline]
    pub(crate) fn pop(&self) {
        // SAFETY: as the caller of `new` promised.
        unsafe { (self.pop)(self.context) };
    }
}
