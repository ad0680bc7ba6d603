//! A site's constant text, worked out when a tool first listens to it.

use super::message::Text;
use super::{board, nvtx, os};
use crate::look::{Look, Name, hash};
use crate::name::FunctionName;
use core::fmt::Write;
use std::sync::OnceLock;

/// What all calls of one site have in common. With `generics`, each instantiation has its own.
pub struct Label {
    /// The name, or the template of a formatted one.
    pub name: &'static str,
    pub is_formatted: bool,
    pub domain: Option<&'static str>,
    pub category: Option<&'static str>,
    /// `0xRRGGBB`.
    pub color: u32,
    #[cfg_attr(not(feature = "nvtx"), expect(dead_code))]
    pub(super) nvtx: nvtx::Cache,
    instance: Option<&'static str>,
    next: Labels,
}

/// A list that only grows, so that reading it takes no lock.
pub struct Labels(OnceLock<&'static Label>);

impl Labels {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    #[inline(always)]
    pub fn first(&self) -> Option<&'static Label> {
        self.0.get().copied()
    }

    /// The label of an instantiation, or with `None` that of the function as it is written.
    #[inline(always)]
    pub fn get(
        &self,
        instance: Option<&'static str>,
        look: &Look,
        item: fn() -> &'static str,
    ) -> &'static Label {
        match self.first() {
            Some(first) if instance.is_none() && first.instance.is_none() => first,
            _ => self.find_or_add(instance, look, item),
        }
    }

    #[inline(never)]
    fn find_or_add(
        &self,
        instance: Option<&'static str>,
        look: &Look,
        item: fn() -> &'static str,
    ) -> &'static Label {
        let mut link = self;
        loop {
            let label = link.first().unwrap_or_else(|| {
                let new = || os::leak(Label::new(instance, look, item));
                board::exclusive(|| *link.0.get_or_init(new))
            });
            if label.instance == instance {
                return label;
            }
            link = &label.next;
        }
    }
}

impl Label {
    #[cold]
    #[inline(never)]
    fn new(instance: Option<&'static str>, look: &Look, item: fn() -> &'static str) -> Self {
        let mut name = Text::new();
        _ = match (look.name, instance) {
            (Name::Constant(text) | Name::Formatted(text), _) => name.write_str(text),
            (Name::Path, Some(closure)) => write!(name, "{}", FunctionName::OfClosure(closure)),
            (Name::Path, None) => write!(name, "{}", FunctionName::OfItem(item())),
        };
        let name = os::leak_str(name.as_str());
        Self {
            name,
            is_formatted: matches!(look.name, Name::Formatted(_)),
            domain: look.domain,
            category: look.category,
            color: look.color.unwrap_or_else(|| color_of(name)),
            nvtx: nvtx::Cache::default(),
            instance,
            next: Labels::new(),
        }
    }
}

/// A colour with each channel in `0x60..0xE0`: light enough for black text, and never white.
fn color_of(name: &str) -> u32 {
    let hash = hash(name);
    ((hash ^ (hash >> 32)) as u32 & 0x7F_7F7F) + 0x60_6060
}
