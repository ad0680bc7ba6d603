//! Turns sites and their values into ROCTx calls, which take nothing but text.

use crate::hsa::Hsa;
use crate::library::RoctxLibrary;
use core::ffi::CStr;
use range_backend::{Backend, Fields, Kind, Metadata, Token, Values};
use range_sys::joined::Joined;
use range_sys::os::thread_id;
use range_sys::text::{leak_c_str, with_c_str};

/// The backend, from [`load`](crate::load()).
pub struct Roctx {
    pub(crate) library: RoctxLibrary,
    /// The HSA runtime, if the profiler attaches only when that runtime starts. The backend doesn't
    /// listen until then.
    pub(crate) awaited_runtime: Option<Hsa>,
    /// Whether marks are sent. They are not under `--kernel-rename`, which treats a mark as a push
    /// and would name the later kernels after the mark.
    pub(crate) sends_marks: bool,
}

/// The backend's data for one site.
pub struct Site {
    metadata: &'static Metadata,
    c_name: &'static CStr,
}

impl Site {
    /// Calls `then` with the text for a call, such as `name (rows=3, payload=4)`.
    fn with_text<R>(&self, call: &Values<'_>, then: impl FnOnce(&CStr) -> R) -> R {
        if call.is_empty() {
            return then(self.c_name);
        }
        let label = if self.metadata.kind() == Kind::Counter { "value" } else { "payload" };
        let last = call.payload().map(|number| (label, number.into()));
        let text = Joined { name: self.metadata.name(), call, fields: Some(call.fields()), last };
        with_c_str(format_args!("{text}"), then)
    }
}

impl Backend for Roctx {
    type Site = Site;

    fn register(&self, metadata: &'static Metadata) -> Option<Site> {
        let is_range = matches!(metadata.kind(), Kind::PushPop | Kind::StartEnd);
        (is_range || self.sends_marks)
            .then(|| Site { metadata, c_name: leak_c_str(&metadata.name()) })
    }

    fn is_listening(&self) -> bool {
        self.awaited_runtime.as_ref().is_none_or(Hsa::has_started)
    }

    fn begin(&self, site: &Site, values: &Values<'_>) -> Token {
        site.with_text(values, |text| {
            if site.metadata.kind() == Kind::StartEnd {
                return Token(self.library.start(text));
            }
            self.library.push(text);
            Token::default()
        })
    }

    fn record(&self, site: &Site, _: Token, fields: Fields<'_>) {
        if self.sends_marks {
            let text = Joined {
                name: site.metadata.name(),
                call: const { &Values::new() },
                fields: Some(fields),
                last: None,
            };
            with_c_str(format_args!("{text}"), |text| self.library.mark(text));
        }
    }

    fn end(&self, site: &Site, Token(id): Token) {
        if site.metadata.kind() == Kind::StartEnd {
            (self.library.stop)(id);
        } else {
            (self.library.pop)();
        }
    }

    fn mark(&self, site: &Site, values: &Values<'_>) {
        site.with_text(values, |text| self.library.mark(text));
    }

    fn sample(&self, site: &Site, values: &Values<'_>) {
        self.mark(site, values);
    }

    fn name_thread(&self, named_thread: u64, name: &str) {
        if named_thread == thread_id() {
            with_c_str(format_args!("{name}"), |name| self.library.name_this_thread(name));
        }
    }
}
