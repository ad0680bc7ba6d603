//! Tells NVTX of each domain, category and constant name once, however many sites share it.

use crate::engine::backend::Label;
use crate::engine::message::Text;
use crate::engine::os;
use crate::look::hash;
use core::ffi::{c_char, c_void};
use core::fmt::Write;
use core::ptr;
use core::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use nvtx_sys::ffi;
use std::sync::OnceLock;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Domain,
    Category,
    Name,
    /// The template of a formatted name. No tool hears of it until it is sent as text.
    Template,
}

#[derive(Clone, Copy, PartialEq)]
struct Key {
    role: Role,
    domain: Option<&'static str>,
    text: &'static str,
}

struct Entry {
    key: Key,
    with_nul: &'static str,
    handle: AtomicPtr<c_void>,
    next: OnceLock<&'static Entry>,
}

/// A hash table that needs no global allocator. It is used only under the board's lock.
static TABLE: [OnceLock<&Entry>; 256] = [const { OnceLock::new() }; 256];

/// Gives `key` as a C string that lives for ever, and what `announce` made of it the first time.
fn once(key: Key, announce: impl Fn(*const c_char) -> *mut c_void) -> (*const c_char, *mut c_void) {
    let mut link = &TABLE[hash(key.text) as usize % TABLE.len()];
    loop {
        let entry = link.get_or_init(|| {
            let mut text = Text::new();
            _ = text.write_str(key.text);
            let with_nul = os::leak_str(text.with_nul());
            let handle = AtomicPtr::new(announce(with_nul.as_ptr().cast()));
            os::leak(Entry { key, with_nul, handle, next: OnceLock::new() })
        });
        if entry.key == key {
            return (entry.with_nul.as_ptr().cast(), entry.handle.load(Relaxed));
        }
        link = &entry.next;
    }
}

/// The global domain's handle is null.
pub fn domain(name: Option<&'static str>) -> ffi::nvtxDomainHandle_t {
    let Some(text) = name else {
        return ptr::null_mut();
    };
    let key = Key { role: Role::Domain, domain: None, text };
    // SAFETY: `once` passes a C string.
    once(key, |text| unsafe { ffi::nvtxDomainCreateA(text) }.cast()).1.cast()
}

/// A category's number is a hash of its name. A counter would clash with the numbers of other
/// NVTX users in the same domain, another copy of this crate among them. Zero means none.
pub fn category(label: &Label, domain: ffi::nvtxDomainHandle_t) -> u32 {
    let Some(text) = label.category else {
        return 0;
    };
    let number = (hash(text) % i32::MAX as u64) as u32 + 1;
    once(Key { role: Role::Category, domain: label.domain, text }, |text| {
        // SAFETY: `once` passes a C string, and the domain is null or NVTX's own.
        unsafe { ffi::nvtxDomainNameCategoryA(domain, number, text) };
        ptr::null_mut()
    });
    number
}

/// The label's name as a C string, and its handle, which may be null.
pub fn string(
    label: &Label,
    domain: ffi::nvtxDomainHandle_t,
) -> (*const c_char, ffi::nvtxStringHandle_t) {
    let role = if label.is_formatted { Role::Template } else { Role::Name };
    let (text, handle) =
        once(Key { role, domain: label.domain, text: label.name }, |text| match role {
            // SAFETY: `once` passes a C string, and the domain is null or NVTX's own.
            Role::Name => unsafe { ffi::nvtxDomainRegisterStringA(domain, text) }.cast(),
            _ => ptr::null_mut(),
        });
    (text, handle.cast())
}
