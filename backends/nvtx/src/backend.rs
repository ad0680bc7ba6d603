//! The backend for all sites that are not plain ranges. It also names threads, and CUDA's streams
//! and devices.

use crate::handles::Handles;
use crate::plain::{self, PushPop, StartEnd};
use crate::recorded;
use crate::site::Site;
use core::ffi::c_void;
use core::fmt::Display;
use range_backend::{Backend, Fields, Metadata, Token, Values};
use range_sys::os;
use range_sys::text::with_c_str;

/// The backend that [`load`](crate::load()) returns. It takes marks, counters, and the ranges that
/// [`PushPop`] and [`StartEnd`] don't take, such as those that may get fields after they begin.
pub struct Nvtx {
    handles: &'static Handles,
    /// The backend for plain push/pop ranges.
    pub push_pop: PushPop,
    /// The backend for plain start/end ranges.
    pub start_end: StartEnd,
}

impl Nvtx {
    pub(crate) fn new(handles: &'static Handles) -> Self {
        Self { handles, push_pop: PushPop(handles), start_end: StartEnd(handles) }
    }

    /// Names a CUDA stream.
    ///
    /// # Safety
    ///
    /// The tool may dereference `stream`, so it has to be a live `CUstream`, or one of CUDA's
    /// constants for a stream.
    pub unsafe fn name_cuda_stream(&self, stream: *mut c_void, name: &dyn Display) {
        // SAFETY: as the caller promised.
        with_c_str(format_args!("{name}"), |name| unsafe {
            self.handles.tool.name_stream(stream, name)
        });
    }

    /// Names the CUDA device that has this ordinal.
    pub fn name_cuda_device(&self, ordinal: usize, name: &dyn Display) {
        match ordinal.try_into() {
            Ok(device) => with_c_str(format_args!("{name}"), |name| {
                self.handles.tool.name_device(device, name)
            }),
            Err(_) => os::warn(format_args!("no CUDA device can have the ordinal {ordinal}")),
        }
    }
}

impl Backend for Nvtx {
    type Site = Site;

    fn register(&self, metadata: &'static Metadata) -> Option<Site> {
        (!plain::is_plain(self.handles, metadata)).then(|| Site::new(self.handles, metadata))
    }

    fn is_listening_to(&self, site: &Site) -> bool {
        site.is_enabled()
    }

    fn begin(&self, site: &Site, values: &Values<'_>) -> Token {
        recorded::begin(site, values)
    }

    fn record(&self, site: &Site, token: Token, fields: Fields<'_>) {
        recorded::record(site, token, fields);
    }

    fn end(&self, site: &Site, token: Token) {
        recorded::end(site, token);
    }

    fn mark(&self, site: &Site, values: &Values<'_>) {
        site.mark(values);
    }

    /// If the tool doesn't accept the sample as a counter, it gets a mark with a payload instead.
    fn sample(&self, site: &Site, values: &Values<'_>) {
        let name = values.name().unwrap_or(site.metadata.name());
        if values.payload().and_then(|number| site.sample(name, number)).is_none() {
            self.mark(site, values);
        }
    }

    fn name_thread(&self, thread_id: u64, name: &str) {
        with_c_str(format_args!("{name}"), |name| {
            self.handles.tool.name_thread(thread_id as u32, name)
        });
    }

    fn forked(&self) {
        self.handles.invalidate();
    }
}
