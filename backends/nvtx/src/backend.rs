//! The backend itself, and the names of CUDA's streams and devices.

use crate::handles::Handles;
use crate::recorded;
use crate::site::Site;
use core::ffi::c_void;
use core::fmt::Display;
use range_backend::support::os;
use range_backend::support::text::with_c_str;
use range_backend::{Backend, Fields, Kind, Metadata, RawCalls, Token, Values};

/// The backend, from [`load`](crate::load()).
pub struct Nvtx(pub(crate) &'static Handles);

impl Nvtx {
    /// Names a CUDA stream.
    ///
    /// # Safety
    ///
    /// The tool may follow `stream`, so it has to be a living `CUstream`, or one of CUDA's constants.
    pub unsafe fn name_cuda_stream(&self, stream: *mut c_void, name: &dyn Display) {
        // SAFETY: as the caller promised.
        with_c_str(name, |name| unsafe { self.0.tool.name_stream(stream, name) });
    }

    /// Names the CUDA device that has this ordinal.
    pub fn name_cuda_device(&self, ordinal: usize, name: &dyn Display) {
        match ordinal.try_into() {
            Ok(device) => with_c_str(name, |name| self.0.tool.name_device(device, name)),
            Err(_) => os::warn(format_args!("no CUDA device can have the ordinal {ordinal}")),
        }
    }
}

impl Backend for Nvtx {
    type Site = Site;

    fn register(&self, metadata: &'static Metadata) -> Option<Site> {
        Some(Site::new(self.0, metadata))
    }

    fn is_listening_to(&self, site: &Site) -> bool {
        site.is_enabled()
    }

    fn begin(&self, site: &Site, values: &Values<'_>) -> Token {
        if site.metadata.may_record() {
            recorded::begin(site, values)
        } else {
            Token(site.begin(values))
        }
    }

    fn record(&self, site: &Site, token: Token, fields: Fields<'_>) {
        recorded::record(site, if site.metadata.may_record() { token } else { Token(0) }, fields);
    }

    fn end(&self, site: &Site, token: Token) {
        if site.metadata.may_record() { recorded::end(site, token) } else { site.end(token.0) }
    }

    fn mark(&self, site: &Site, values: &Values<'_>) {
        site.mark(values, values.fields(), values.payload());
    }

    /// A tool that has no counters gets a mark with a payload.
    fn sample(&self, site: &Site, values: &Values<'_>) {
        let name = values.name().unwrap_or(site.metadata.name());
        if values.payload().and_then(|number| site.sample(name, number)).is_none() {
            self.mark(site, values);
        }
    }

    fn name_thread(&self, thread_id: u64, name: &str) {
        with_c_str(&name, |name| self.0.tool.name_thread(thread_id as u32, name));
    }

    fn forked(&self) {
        self.0.forget_all();
    }

    fn raw_calls(&self, site: &'static Site) -> Option<RawCalls> {
        let is_range = matches!(site.metadata.kind(), Kind::PushPop | Kind::StartEnd);
        site.raw_calls().filter(|_| is_range && !site.metadata.may_record())
    }
}
