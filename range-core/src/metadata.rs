//! What all the calls of one range have in common.
//!
//! A *site* is one range in the source. The macros build its [`Metadata`] in a constant, so a bad
//! option fails the build. Some names can't be spelt out in a constant, such as a function's path.
//! The engine works those out before it shows the metadata to a backend.

use crate::form::{Form, Kind};
use core::fmt::{self, Write};

/// The constant options of a site, and its place in the source.
///
/// ```
/// # #[cfg(feature = "runtime")] {
/// use range_core::backend::{Kind, Metadata};
///
/// let site = Metadata::new("load", Kind::PushPop).with_domain("io").with_color(0x76B900);
/// assert_eq!((site.name(), site.domain(), site.category()), ("load", Some("io"), None));
/// # }
/// ```
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "runtime"), allow(dead_code))]
pub struct Metadata {
    pub(crate) name: Name,
    /// Whether calls of this site go to other sites, one for each instantiation or constant name.
    pub(crate) has_instances: bool,
    /// Whether it has the option `sync`.
    pub(crate) syncs: bool,
    /// Whether values may be recorded on its ranges after they begin.
    pub(crate) may_record: bool,
    pub(crate) color: Option<u32>,
    pub(crate) kind: Kind,
    domain: Option<&'static str>,
    category: Option<&'static str>,
    arg_names: &'static [&'static str],
    module: &'static str,
    file: &'static str,
    line: u32,
}

/// Where a site gets its name.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub enum Name {
    /// The path of the enclosing function. `item` gives the type name of an item inside it. Where
    /// another macro may have renamed the function, `written` is its name in the source.
    Function { item: fn() -> &'static str, written: Option<&'static str> },
    /// Text that is known already.
    Literal(&'static str),
    /// The name is formatted for each call, and this template stands for all of them.
    Template(&'static str),
    /// The same for a `format_args!`, whose format string is the template. A stored range table
    /// may show its `source` instead.
    Formatted { template: &'static str, source: &'static &'static str },
    /// That of a site which was made at run time from another.
    Derived { text: &'static str, origin: &'static Metadata },
    /// The value of an expression, which `write` gives. If that fails, the expression is not a
    /// constant after all, and the name is formatted for each call.
    Expression { template: &'static str, write: fn(&mut dyn Write) -> fmt::Result },
}

impl Metadata {
    /// The name, or the template of a formatted one.
    #[must_use]
    pub fn name(&self) -> &'static str {
        match self.name {
            Name::Literal(text) | Name::Template(text) | Name::Derived { text, .. } => text,
            Name::Formatted { template, .. } | Name::Expression { template, .. } => template,
            Name::Function { item, .. } => item(),
        }
    }

    /// Whether [`name`](Self::name) only stands for the names of the calls.
    #[must_use]
    pub fn is_template(&self) -> bool {
        matches!(self.name, Name::Template(_))
    }

    /// Whether this is a push/pop range, a start/end range, a mark or a counter.
    #[must_use]
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Whether its ranges may get fields after they begin.
    #[must_use]
    pub fn may_record(&self) -> bool {
        self.may_record
    }

    #[cfg(feature = "runtime")]
    pub(crate) fn origin(&self) -> Option<&'static Self> {
        if let Name::Derived { origin, .. } = self.name { Some(origin) } else { None }
    }

    /// `None` is the global domain.
    #[must_use]
    pub fn domain(&self) -> Option<&'static str> {
        self.domain
    }

    /// The category, if it has one.
    #[must_use]
    pub fn category(&self) -> Option<&'static str> {
        self.category
    }

    /// `0xRRGGBB`. The default comes from the name. Each of its channels is in `0x60..0xE0`, which
    /// is light enough for black text, and never white.
    #[must_use]
    pub fn color(&self) -> u32 {
        self.color.unwrap_or_else(|| {
            let hash = hash(self.name());
            ((hash ^ (hash >> 32)) as u32 & 0x7F_7F7F) + 0x60_6060
        })
    }

    /// The names in `args(..)`.
    #[must_use]
    pub fn arg_names(&self) -> &'static [&'static str] {
        self.arg_names
    }

    /// The path of the module that the site is written in.
    #[must_use]
    pub fn module(&self) -> &'static str {
        self.module
    }

    /// The source file, as `file!()` gives it.
    #[must_use]
    pub fn file(&self) -> &'static str {
        self.file
    }

    /// The line in that file, from 1.
    #[must_use]
    pub fn line(&self) -> u32 {
        self.line
    }
}

/// The builder.
impl Metadata {
    /// Makes the name a template, which stands for the names that its calls have.
    #[must_use]
    pub fn with_formatted_names(self) -> Self {
        self.with_name(Name::Template(self.name()))
    }

    /// Sets the module, which the filter matches, and the place in the source.
    #[must_use]
    pub const fn with_source(self, module: &'static str, file: &'static str, line: u32) -> Self {
        Self { module, file, line, ..self }
    }

    /// Says that its ranges may get fields after they begin.
    #[must_use]
    pub const fn with_records(mut self) -> Self {
        self.may_record = true;
        self
    }

    /// Sets the domain.
    ///
    /// # Panics
    ///
    /// If it is empty, or has a NUL.
    #[must_use]
    #[track_caller]
    pub const fn with_domain(mut self, domain: &'static str) -> Self {
        self.domain = Some(checked(domain));
        self
    }

    /// Sets the category.
    ///
    /// # Panics
    ///
    /// If it is empty, or has a NUL.
    #[must_use]
    #[track_caller]
    pub const fn with_category(mut self, category: &'static str) -> Self {
        self.category = Some(checked(category));
        self
    }

    /// Sets the colour.
    ///
    /// # Panics
    ///
    /// Unless it is `0xRRGGBB`.
    #[must_use]
    #[track_caller]
    pub const fn with_color(mut self, rgb: u32) -> Self {
        assert!(rgb <= 0xFF_FFFF, "a colour is 0xRRGGBB; remove the alpha byte");
        self.color = Some(rgb);
        self
    }
}

/// What only the macros call.
#[doc(hidden)]
impl Metadata {
    pub const DEFAULT: Self = Self {
        name: Name::Function { item: || "", written: None },
        has_instances: false,
        syncs: false,
        may_record: false,
        color: None,
        kind: Kind::PushPop,
        domain: None,
        category: None,
        arg_names: &[],
        module: "",
        file: "",
        line: 0,
    };

    pub const fn with_name(mut self, name: Name) -> Self {
        self.name = name;
        self
    }

    pub const fn in_function(self, written: &'static str) -> Self {
        self.with_name(Name::Function { item: || "", written: Some(written) })
    }

    pub const fn with_instances(mut self) -> Self {
        self.has_instances = true;
        self
    }

    pub const fn with_sync(mut self) -> Self {
        self.syncs = true;
        self
    }

    pub const fn with_args(mut self, names: &'static [&'static str]) -> Self {
        self.arg_names = names;
        self
    }

    /// What a block inherits from a function that has this metadata.
    pub const fn inherited(self) -> Self {
        Self { domain: self.domain, category: self.category, ..Self::DEFAULT }
    }

    /// Completes the options with the site's form and place. `item` is for [`Name::Function`].
    pub const fn at<F: Form>(
        mut self,
        module: &'static str,
        file: &'static str,
        line: u32,
        item: fn() -> &'static str,
    ) -> Self {
        if let Name::Function { written, .. } = self.name {
            self.name = Name::Function { item, written };
        }
        (self.kind, self.module, self.file, self.line) = (F::KIND, module, file, line);
        self
    }
}

#[track_caller]
const fn checked(text: &'static str) -> &'static str {
    assert!(!text.is_empty(), "a domain or category cannot be empty; leave the option out");
    let mut rest = text.as_bytes();
    while let [byte, tail @ ..] = rest {
        assert!(*byte != 0, "NVTX ends a domain or category at a NUL; remove it");
        rest = tail;
    }
    text
}

/// 64-bit FNV-1a. Colours and category numbers come from it, so it must not change.
pub const fn hash(text: &str) -> u64 {
    let mut hash = 0xCBF2_9CE4_8422_2325;
    let mut rest = text.as_bytes();
    while let [byte, tail @ ..] = rest {
        hash = (hash ^ *byte as u64).wrapping_mul(0x100_0000_01B3);
        rest = tail;
    }
    hash
}
