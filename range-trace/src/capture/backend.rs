//! The backend behind both kinds of capture, which differ only in where they keep their builders.

use super::builder::{Builder, new_token};
use range_core::backend::{Backend, Fields, Metadata, Token, Values};

/// Where the captures in progress are kept.
pub trait Builders: Sync + 'static {
    /// Visits the captures that see this thread.
    fn each(&self, visit: impl FnMut(&mut Builder));

    /// Whether any capture sees this thread.
    fn sees_this_thread(&self) -> bool {
        true
    }

    /// Runs first in the child of a `fork`.
    fn forked(&self) {}
}

pub struct Capturing<C>(pub C);

impl<C: Builders> Backend for Capturing<C> {
    type Site = &'static Metadata;

    fn register(&self, metadata: &'static Metadata) -> Option<Self::Site> {
        Some(metadata)
    }

    fn is_listening(&self) -> bool {
        self.0.sees_this_thread()
    }

    fn begin(&self, site: &Self::Site, values: &Values<'_>) -> Token {
        let token = new_token();
        self.0.each(|builder| builder.begin(site, values, token));
        token
    }

    fn record(&self, _: &Self::Site, token: Token, fields: Fields<'_>) {
        self.0.each(|builder| builder.record(token, fields.clone()));
    }

    fn end(&self, _: &Self::Site, token: Token) {
        self.0.each(|builder| builder.end(token));
    }

    fn mark(&self, site: &Self::Site, values: &Values<'_>) {
        self.begin(site, values);
    }

    fn sample(&self, site: &Self::Site, values: &Values<'_>) {
        self.0.each(|builder| builder.sample(site, values));
    }

    fn forked(&self) {
        self.0.forked();
        self.0.each(Builder::forked);
    }
}
