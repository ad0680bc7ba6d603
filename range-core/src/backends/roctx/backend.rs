//! Turns sites and their values into ROCTx calls, which take nothing but text.

use super::api::Api;
use crate::backend_trait::{Backend, Token};
use crate::backends::joined::{with_c_string, with_joined};
use crate::field::Value;
use crate::form::Kind;
use crate::metadata::Metadata;
use crate::support::os;
use crate::support::text::intern;
use crate::values::{Fields, Values};
use core::ffi::c_char;
use core::iter;

pub struct Roctx(pub Api);

pub struct Site {
    /// A NUL follows it.
    name: &'static str,
    kind: Kind,
}

impl Site {
    /// Hands `then` the C string `name (rows=3, payload=4)`.
    #[inline]
    fn with_text<R>(&self, values: &Values<'_>, then: impl FnOnce(*const c_char) -> R) -> R {
        if values.is_empty() {
            return then(self.name.as_ptr().cast());
        }
        let label = if self.kind == Kind::Counter { "value" } else { "payload" };
        let payload = values.payload().map(|number| (label, Value::from(number)));
        with_joined(
            values.name().unwrap_or(self.name),
            values.args(),
            values.fields().chain(payload),
            then,
        )
    }
}

impl Backend for Roctx {
    type Site = Site;

    fn register(&self, metadata: &'static Metadata) -> Option<Site> {
        Some(Site {
            name: intern(|name| _ = name.write_str(metadata.name())),
            kind: metadata.kind(),
        })
    }

    fn begin(&self, site: &Site, values: &Values<'_>) -> Token {
        // SAFETY: the text is a C string.
        site.with_text(values, |text| unsafe {
            if site.kind == Kind::StartEnd {
                return Token((self.0.start)(text));
            }
            (self.0.push)(text);
            Token::default()
        })
    }

    fn record(&self, site: &Site, _: Token, fields: Fields<'_>) {
        // SAFETY: the text is a C string.
        with_joined(site.name, iter::empty(), fields, |text| unsafe { (self.0.mark)(text) });
    }

    fn end(&self, site: &Site, Token(id): Token) {
        if site.kind == Kind::StartEnd { (self.0.stop)(id) } else { _ = (self.0.pop)() }
    }

    fn mark(&self, site: &Site, values: &Values<'_>) {
        // SAFETY: the text is a C string.
        site.with_text(values, |text| unsafe { (self.0.mark)(text) });
    }

    fn sample(&self, site: &Site, values: &Values<'_>) {
        self.mark(site, values);
    }

    fn name_thread(&self, thread_id: u64, name: &str) {
        if let Some(name_thread) = self.0.name_thread.filter(|_| thread_id == os::thread_id()) {
            // SAFETY: the name is a C string.
            with_c_string(&name, |name| _ = unsafe { name_thread(name) });
        }
    }
}
