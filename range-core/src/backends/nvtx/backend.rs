//! Turns sites and their values into NVTX calls.
//!
//! NVTX's return values don't tell a tool from none, so nothing here reads them, except to hand
//! ids and handles back.

use super::pending::{self, Pending};
use super::site::{self, Site};
use super::{api, handles};
use crate::backend_trait::{Backend, Direct, Token};
use crate::backends::joined::with_c_string;
use crate::metadata::Metadata;
use crate::values::{Fields, Values};

pub struct Nvtx;

pub static NVTX: Nvtx = Nvtx;

impl Backend for Nvtx {
    type Site = Site;

    fn register(&self, metadata: &'static Metadata) -> Option<Site> {
        Some(Site::new(metadata))
    }

    #[inline]
    fn is_listening_to(&self, site: &Site) -> bool {
        site.was_enabled || site::is_enabled(site.domain)
    }

    #[inline]
    fn begin(&self, site: &Site, values: &Values<'_>) -> Token {
        // SAFETY: the domain is null or the tool's own, and the event outlives the call.
        unsafe {
            if site.pushes {
                site.with_event(values, |site: &Site, event| {
                    api::push(site.domain.0, event);
                    Token::default()
                })
            } else if site.starts {
                site.with_event(values, |site: &Site, event| {
                    Token(api::start(site.domain.0, event))
                })
            } else {
                Pending::begin(site, values)
            }
        }
    }

    fn record(&self, site: &Site, token: Token, fields: Fields<'_>) {
        if site.pushes || site.starts {
            return pending::mark(site, "", fields);
        }
        // SAFETY: `begin` gave the token, and the range is open.
        unsafe { Pending::record(site, token, fields) }
    }

    #[inline]
    fn end(&self, site: &Site, token: Token) {
        // SAFETY: the domain is null or the tool's own, and `begin` gave the token.
        unsafe {
            if site.starts {
                api::end(site.domain.0, token.0);
            } else if site.pushes {
                api::pop(site.domain.0);
            } else {
                Pending::end(site, token);
            }
        }
    }

    fn mark(&self, site: &Site, values: &Values<'_>) {
        site.mark(values);
    }

    /// A tool that has no counters gets a mark with a payload.
    fn sample(&self, site: &Site, values: &Values<'_>) {
        let (domain, name) =
            (site.metadata.domain(), values.name().unwrap_or(site.metadata.name()));
        let sample = |number| site.counters.sample(domain, site.domain, name, number);
        values.payload.and_then(sample).unwrap_or_else(|| site.mark(values));
    }

    fn name_thread(&self, thread_id: u64, name: &str) {
        // SAFETY: the name is a C string.
        with_c_string(&name, |name| unsafe { api::name_thread(thread_id as u32, name) });
    }

    fn forked(&self) {
        handles::forget_all();
    }

    fn direct(&self, site: &Site) -> Option<Direct> {
        // SAFETY: the domain is null or the tool's own, and the event's message lives for ever.
        let direct = unsafe { Direct::new(api::push, api::pop, site.domain.0, site.event) };
        (site.was_enabled && (site.pushes || site.starts)).then_some(direct)
    }
}
