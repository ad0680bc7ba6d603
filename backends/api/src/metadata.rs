//! The description of a site: what all its calls have in common.

/// What a site puts on the timeline.
///
/// ```
/// # use range_backend::{Kind, Metadata};
/// assert_eq!(Metadata::from_static("queue depth", Kind::Counter).kind(), Kind::Counter);
/// ```
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Kind {
    /// A range that ends on the thread that began it. Such ranges nest like a stack.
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
    /// A reference to a slice reference is half the size of the slice reference itself, which makes
    /// every site's static eight bytes smaller.
    field_names: &'static &'static [&'static str],
    domain: Option<&'static str>,
    category: Option<&'static str>,
    module: &'static str,
    file: &'static str,
    line: u32,
}

impl Metadata {
    /// The prefix of the name of the mark that the throttle leaves when it mutes a range. The name
    /// of the muted range follows the prefix.
    pub const MUTED: &'static str = "muted: ";

    /// The site's name. If each call formats a name of its own, this is the template for those
    /// names.
    #[must_use]
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// Whether [`name`](Self::name) is only a template, because each call has a name of its own.
    #[must_use]
    pub const fn is_template(&self) -> bool {
        self.is_template
    }

    /// Whether this is a push/pop range, a start/end range, a mark or a counter.
    #[must_use]
    pub const fn kind(&self) -> Kind {
        self.kind
    }

    /// Whether the site's ranges may get fields after they begin.
    #[must_use]
    pub const fn may_record(&self) -> bool {
        self.may_record
    }

    /// The names in the option `fields(..)`. A call's [`fields`](crate::Values::fields) either have
    /// exactly these names, in this order, or are empty.
    ///
    /// A backend can therefore prepare for each field when it registers the site. A site that is
    /// made at run time is the exception: its list is empty, and its calls may have any fields.
    #[must_use]
    pub const fn field_names(&self) -> &'static [&'static str] {
        self.field_names
    }

    /// Whether a future of this site counts as finished at the end of its last poll, however much
    /// later the future is dropped.
    ///
    /// This is true for a `tracing` span. Any other future is finished when it completes or is
    /// cancelled.
    #[must_use]
    pub const fn ends_with_last_poll(&self) -> bool {
        self.ends_with_last_poll
    }

    /// If this site is the mark that the throttle leaves, returns the name of the muted range.
    #[must_use]
    pub fn muted_name(&self) -> Option<&'static str> {
        self.name.strip_prefix(Self::MUTED).filter(|_| self.is_throttle_mark)
    }

    /// Whether the name is local to the site's [module](Self::module), so that a site of the same
    /// name in another module counts as a different range.
    #[must_use]
    pub const fn has_local_name(&self) -> bool {
        self.has_local_name
    }

    /// The site's domain, or `None` for the global domain.
    #[must_use]
    pub const fn domain(&self) -> Option<&'static str> {
        self.domain
    }

    /// The site's category, if it has one.
    #[must_use]
    pub const fn category(&self) -> Option<&'static str> {
        self.category
    }

    /// The site's colour, as `0xRRGGBB`. The default colour comes from a hash of the name. Each of
    /// its channels is in `0x60..0xE0`, which is light enough for black text, and never white.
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

    /// The line in the source file, counted from 1.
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

    /// Makes the name a template, for a site whose calls each have a name of their own.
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

    /// Declares that the site's ranges may get fields after they begin.
    #[must_use]
    pub const fn with_records(self) -> Self {
        Self { may_record: true, ..self }
    }

    /// Declares that the name is [local to its module](Self::has_local_name), as the name of a
    /// `tracing` span is.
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
        Self { domain: Some(checked_name(domain)), ..self }
    }

    /// Sets the category.
    ///
    /// # Panics
    ///
    /// If it is empty, or has a NUL.
    #[must_use]
    #[track_caller]
    pub const fn with_category(self, category: &'static str) -> Self {
        Self { category: Some(checked_name(category)), ..self }
    }

    /// Sets the colour.
    ///
    /// # Panics
    ///
    /// If `rgb` is larger than `0xFF_FFFF`.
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

    /// Declares that the site's futures [end with their last poll](Self::ends_with_last_poll).
    #[must_use]
    pub const fn with_end_at_last_poll(self) -> Self {
        Self { ends_with_last_poll: true, ..self }
    }

    /// Turns the site into the mark that the throttle leaves. `name` has to start with
    /// [`MUTED`](Self::MUTED).
    #[must_use]
    pub const fn with_throttle_mark(self, name: &'static str) -> Self {
        Self { is_throttle_mark: true, ..self.with_name(name).with_kind(Kind::Mark) }
    }
}

/// Returns `text`, or panics if it is not a valid name for a domain or a category.
#[track_caller]
const fn checked_name(text: &'static str) -> &'static str {
    assert!(!text.is_empty(), "a domain or category cannot be empty; leave the option out");
    let mut rest = text.as_bytes();
    while let [byte, tail @ ..] = rest {
        assert!(*byte != 0, "NVTX ends a domain or category at a NUL; remove it");
        rest = tail;
    }
    text
}

/// The 64-bit FNV-1a hash of `text`. Default colours and category numbers are derived from this
/// hash, so the algorithm never changes.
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
