//! Safe wrappers for a tool's functions. If the tool lacks a function, its wrapper does nothing,
//! and returns zero or a null handle.

use crate::abi::{Callbacks, Event, Handle};
use core::ffi::{CStr, c_char, c_int, c_uint, c_void};
use core::sync::atomic::Ordering::Relaxed;
use core::{mem, ptr};

// Each is an `NVTX_CB_MODULE_*`.
const CORE: c_uint = 1;
const CUDA: c_uint = 2;
const CORE2: c_uint = 5;

/// Declares [`Tool`], from the module and `NVTX_CBID_*` of each function's slot.
macro_rules! functions {
    ($($module:ident[$id:literal]: fn $name:ident $arguments:tt $(-> $result:ty)?;)*) => {
        pub struct Tool {
            $($name: Option<unsafe extern "system" fn $arguments $(-> $result)?>,)*
        }

        impl Tool {
            /// Reads the slots, after the tool has filled them.
            #[allow(clippy::missing_transmute_annotations)]
            pub fn new(callbacks: &Callbacks) -> Self {
                // SAFETY: each slot is null, or has a function of the type that the headers give it.
                unsafe { Self { $($name: mem::transmute(read_slot(callbacks, $module, $id)),)* } }
            }
        }
    };
}

functions! {
    CORE[14]: fn name_thread(u32, *const c_char);
    CUDA[1]: fn name_device(c_int, *const c_char);
    CUDA[5]: fn name_stream(*mut c_void, *const c_char);
    CORE2[1]: fn mark(Handle, &Event<'_>);
    CORE2[2]: fn start(Handle, &Event<'_>) -> u64;
    CORE2[3]: fn end(Handle, u64);
    CORE2[4]: fn push(Handle, &Event<'_>) -> c_int;
    CORE2[5]: fn pop(Handle) -> c_int;
    CORE2[8]: fn name_category(Handle, u32, *const c_char);
    CORE2[10]: fn register_string(Handle, *const c_char) -> Handle;
    CORE2[12]: fn create_domain(*const c_char) -> Handle;
}

fn read_slot(callbacks: &Callbacks, module: c_uint, id: c_uint) -> *mut c_void {
    let mut table = ptr::null();
    let mut len = 0;
    (callbacks.module_table)(module, Some(&mut table), Some(&mut len));
    // SAFETY: the table has `len` entries.
    let slot = if id < len { unsafe { *table.add(id as usize) } } else { None };
    slot.map_or(ptr::null_mut(), |slot| slot.load(Relaxed))
}

/// Calls one of the tool's functions, or gives the result type's default if the tool lacks it.
macro_rules! call {
    ($function:expr, $($argument:expr),*) => {
        // SAFETY: text is a `&CStr`, an `Event` borrows what it points to, and a `Handle` is null or
        // came from this tool.
        $function.map(|function| unsafe { function($($argument),*) }).unwrap_or_default()
    };
}

impl Tool {
    /// Whether any tool has filled the slots.
    pub fn is_present(&self) -> bool {
        self.push.is_some() || self.start.is_some() || self.mark.is_some()
    }

    pub fn mark(&self, domain: Handle, event: &Event<'_>) {
        call!(self.mark, domain, event);
    }

    pub fn start(&self, domain: Handle, event: &Event<'_>) -> u64 {
        call!(self.start, domain, event)
    }

    pub fn end(&self, domain: Handle, id: u64) {
        call!(self.end, domain, id);
    }

    pub fn push(&self, domain: Handle, event: &Event<'_>) {
        call!(self.push, domain, event);
    }

    pub fn pop(&self, domain: Handle) {
        call!(self.pop, domain);
    }

    pub fn create_domain(&self, name: &CStr) -> Handle {
        call!(self.create_domain, name.as_ptr())
    }

    pub fn register_string(&self, domain: Handle, text: &CStr) -> Handle {
        call!(self.register_string, domain, text.as_ptr())
    }

    pub fn name_category(&self, domain: Handle, number: u32, name: &CStr) {
        call!(self.name_category, domain, number, name.as_ptr());
    }

    pub fn name_thread(&self, id: u32, name: &CStr) {
        call!(self.name_thread, id, name.as_ptr());
    }

    pub fn name_device(&self, device: c_int, name: &CStr) {
        call!(self.name_device, device, name.as_ptr());
    }

    /// # Safety
    ///
    /// The tool may dereference `stream`, so it has to be a live CUDA stream.
    pub unsafe fn name_stream(&self, stream: *mut c_void, name: &CStr) {
        call!(self.name_stream, stream, name.as_ptr());
    }

    /// The functions that begin and end a push/pop range, if the tool has both.
    pub fn push_and_pop(&self) -> Option<(Push, Pop)> {
        self.push.zip(self.pop)
    }

    /// The functions that begin and end a start/end range, if the tool has both.
    pub fn start_and_end(&self) -> Option<(Start, End)> {
        self.start.zip(self.end)
    }
}

pub type Push = unsafe extern "system" fn(Handle, &Event<'_>) -> c_int;
pub type Pop = unsafe extern "system" fn(Handle) -> c_int;
pub type Start = unsafe extern "system" fn(Handle, &Event<'_>) -> u64;
pub type End = unsafe extern "system" fn(Handle, u64);
