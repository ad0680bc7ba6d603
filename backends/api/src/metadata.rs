//! What all the calls of one range have in common.

/// What a site puts on the timeline.
///
/// ```
/// # use range_backend::{Kind, Metadata};
/// assert_eq!(Metadata::from_static("queue depth", Kind::Counter).kind(), Kind::Counter);
/// ```
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Kind {
    /// A range that ends on the thread that began it, and that others nest in.
    PushPop,
    /// A range that may end on any thread, in any order.
    StartEnd,
    /// An instant.
    Mark,
    /// A number that changes over time.
    Counter,
}

/// The constant options of a site, and its place in the source.
///
/// ```
/// use range_backend::{Kind, Metadata};
///
/// let site = Metadata::from_static("load", Kind::PushPop).with_domain("io").with_color(0x76B900);
/// assert_eq!((site.name(), site.domain(), site.category()), ("load", Some("io"), None));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Metadata {
    name: &'static str,
    kind: Kind,
    is_template: bool,
    may_record: bool,
    is_throttle_mark: bool,
    has_local_name: bool,
    ends_with_last_poll: bool,
    has_color: bool,
    color: u32,
    /// The second reference keeps every site's static eight bytes smaller.
    field_names: &'static &'static [&'static str],
    domain: Option<&'static str>,
    category: Option<&'static str>,
    module: &'static str,
    file: &'static str,
    line: u32,
}

impl Metadata {
    /// What the name of the throttle's mark starts with. The name of the muted range follows.
    pub const MUTED: &'static str = "muted: ";

    /// The name, or the template of a formatted one.
    #[must_use]
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// Whether [`name`](Self::name) only stands for the names of the calls.
    #[must_use]
    pub const fn is_template(&self) -> bool {
        self.is_template
    }

    /// Whether this is a push/pop range, a start/end range, a mark or a counter.
    #[must_use]
    pub const fn kind(&self) -> Kind {
        self.kind
    }

    /// Whether its ranges may get fields after they begin.
    #[must_use]
    pub const fn may_record(&self) -> bool {
        self.may_record
    }

    /// The names in `fields(..)`. A call's [`fields`](crate::Values::fields) are all of these in this order, or none.
    ///
    /// So a backend can prepare for each field as it registers the site. The list is empty for a site that is
    /// made at run time, whose calls may have any fields.
    #[must_use]
    pub const fn field_names(&self) -> &'static [&'static str] {
        self.field_names
    }

    /// Whether the work of a future of this site is over with its last poll, however much later it is dropped.
    ///
    /// That is so for a `tracing` span. Any other future is over when it completes or is cancelled.
    #[must_use]
    pub const fn ends_with_last_poll(&self) -> bool {
        self.ends_with_last_poll
    }

    /// If this is the mark that the throttle leaves, the name of the range that it has muted.
    #[must_use]
    pub fn muted_name(&self) -> Option<&'static str> {
        self.name.strip_prefix(Self::MUTED).filter(|_| self.is_throttle_mark)
    }

    /// Whether a site of the same name in another [module](Self::module) is another range.
    #[must_use]
    pub const fn has_local_name(&self) -> bool {
        self.has_local_name
    }

    /// `None` is the global domain.
    #[must_use]
    pub const fn domain(&self) -> Option<&'static str> {
        self.domain
    }

    /// The category, if it has one.
    #[must_use]
    pub const fn category(&self) -> Option<&'static str> {
        self.category
    }

    /// `0xRRGGBB`. The default comes from the name. Each of its channels is in `0x60..0xE0`, which
    /// is light enough for black text, and never white.
    #[must_use]
    pub fn color(&self) -> u32 {
        if self.has_color {
            return self.color;
        }
        let hash = hash(self.name);
        ((hash ^ (hash >> 32)) as u32 & 0x7F_7F7F) + 0x60_6060
    }

    /// The path of the module that the site is written in.
    #[must_use]
    pub const fn module(&self) -> &'static str {
        self.module
    }

    /// The source file, as `file!()` gives it.
    #[must_use]
    pub const fn file(&self) -> &'static str {
        self.file
    }

    /// The line in that file, from 1.
    #[must_use]
    pub const fn line(&self) -> u32 {
        self.line
    }
}

/// The builder.
impl Metadata {
    /// Metadata with a copy of `name`, which is never freed. A NUL becomes U+FFFD.
    #[cfg(feature = "std")]
    #[must_use]
    pub fn new(name: &str, kind: Kind) -> Self {
        Self::from_static(name.replace('\0', "\u{FFFD}").leak(), kind)
    }

    /// Metadata with a constant name, and no other option.
    #[must_use]
    pub const fn from_static(name: &'static str, kind: Kind) -> Self {
        Self {
            name,
            kind,
            is_template: false,
            may_record: false,
            is_throttle_mark: false,
            has_local_name: false,
            ends_with_last_poll: false,
            has_color: false,
            color: 0,
            field_names: &(&[] as &[_]),
            domain: None,
            category: None,
            module: "",
            file: "",
            line: 0,
        }
    }

    /// Sets a constant name.
    #[must_use]
    pub const fn with_name(self, name: &'static str) -> Self {
        Self { name, is_template: false, ..self }
    }

    /// Makes the name a template, which stands for the names that its calls have.
    #[must_use]
    pub const fn with_formatted_names(self) -> Self {
        Self { is_template: true, ..self }
    }

    /// Sets the kind.
    #[must_use]
    pub const fn with_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    /// Sets the module, which the filter matches, and the place in the source.
    #[must_use]
    pub const fn with_source(self, module: &'static str, file: &'static str, line: u32) -> Self {
        Self { module, file, line, ..self }
    }

    /// Says that its ranges may get fields after they begin.
    #[must_use]
    pub const fn with_records(self) -> Self {
        Self { may_record: true, ..self }
    }

    /// Says that its name means something only within its module, as that of a `tracing` span does.
    #[must_use]
    pub const fn with_local_name(self) -> Self {
        Self { has_local_name: true, ..self }
    }

    /// Sets the domain.
    ///
    /// # Panics
    ///
    /// If it is empty, or has a NUL.
    #[must_use]
    #[track_caller]
    pub const fn with_domain(self, domain: &'static str) -> Self {
        Self { domain: Some(checked(domain)), ..self }
    }

    /// Sets the category.
    ///
    /// # Panics
    ///
    /// If it is empty, or has a NUL.
    #[must_use]
    #[track_caller]
    pub const fn with_category(self, category: &'static str) -> Self {
        Self { category: Some(checked(category)), ..self }
    }

    /// Sets the colour.
    ///
    /// # Panics
    ///
    /// Unless it is `0xRRGGBB`.
    #[must_use]
    #[track_caller]
    pub const fn with_color(self, rgb: u32) -> Self {
        assert!(rgb <= 0xFF_FFFF, "a colour is 0xRRGGBB; remove the alpha byte");
        Self { has_color: true, color: rgb, ..self }
    }

    /// Sets the [names of the fields](Self::field_names).
    #[must_use]
    pub const fn with_field_names(self, field_names: &'static &'static [&'static str]) -> Self {
        Self { field_names, ..self }
    }

    /// Says that its futures [end with their last poll](Self::ends_with_last_poll).
    #[must_use]
    pub const fn with_end_at_last_poll(self) -> Self {
        Self { ends_with_last_poll: true, ..self }
    }

    /// Makes it the mark that the throttle leaves. `name` has to start with [`MUTED`](Self::MUTED).
    #[must_use]
    pub const fn with_throttle_mark(self, name: &'static str) -> Self {
        Self { is_throttle_mark: true, ..self.with_name(name).with_kind(Kind::Mark) }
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

/// The 64-bit FNV-1a hash of `text`. Default colours and category numbers come from it, so it never changes.
///
/// ```
/// assert_eq!(range_backend::hash("a"), 0xAF63_DC4C_8601_EC8C);
/// ```
#[inline]
#[must_use]
pub const fn hash(text: &str) -> u64 {
    let mut hash = 0xCBF2_9CE4_8422_2325;
    let mut rest = text.as_bytes();
    while let [byte, tail @ ..] = rest {
        hash = (hash ^ *byte as u64).wrapping_mul(0x100_0000_01B3);
        rest = tail;
    }
    hash
}
