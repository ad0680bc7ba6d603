//! A site as it is written in the source.
//!
//! The macros build a [`Declaration`] in a constant, so a bad option fails the build. Some names,
//! such as a function's path, can't be computed in a constant. The engine resolves those names at
//! run time, before it passes the `Metadata` to a backend.

use core::fmt::{self, Write};
use range_backend::{Kind, Metadata};

#[derive(Clone, Copy)]
pub struct Declaration {
    pub metadata: Metadata,
    pub name_source: NameSource,
    /// Whether the site's calls open their ranges on *instances*, which are sites made at run time,
    /// one for each instantiation or constant name.
    pub has_instances: bool,
    /// Whether the site has the option `sync`.
    pub syncs: bool,
}

/// Where a site gets its name.
#[derive(Clone, Copy)]
pub enum NameSource {
    /// The metadata has the name or its template already.
    Metadata,
    /// The path of the enclosing function, from the type name of an item inside it. If another macro
    /// may have renamed the function, the metadata has its name as it was written.
    Function(fn() -> &'static str),
    /// The name is a `format_args!`, and the metadata has its format string. This variant holds the
    /// source of the whole expression, which a stored table of the catalog may show instead.
    FormatArgs(&'static &'static str),
    /// The function writes the value of a constant expression. If it fails, the expression is not a
    /// constant after all, and the site keeps the template in its metadata.
    Expression(fn(&mut dyn Write) -> fmt::Result),
}

impl Declaration {
    pub const DEFAULT: Self = Self {
        name_source: NameSource::Function(|| ""),
        ..Self::of(Metadata::from_static("", Kind::PushPop))
    };

    pub const fn of(metadata: Metadata) -> Self {
        Self { metadata, name_source: NameSource::Metadata, has_instances: false, syncs: false }
    }

    pub const fn with_name(self, name: &'static str) -> Self {
        Self { metadata: self.metadata.with_name(name), name_source: NameSource::Metadata, ..self }
    }

    pub const fn with_template(self, template: &'static str, name_source: NameSource) -> Self {
        Self {
            metadata: self.metadata.with_name(template).with_formatted_names(),
            name_source,
            ..self
        }
    }

    /// Sets the name that the enclosing function has in the source, before other macros rename it.
    pub const fn in_function(self, written: &'static str) -> Self {
        Self { metadata: self.metadata.with_name(written), ..self }
    }

    pub const fn with_field_names(self, names: &'static &'static [&'static str]) -> Self {
        Self { metadata: self.metadata.with_field_names(names), ..self }
    }

    pub const fn with_instances(self) -> Self {
        Self { has_instances: true, ..self }
    }

    pub const fn with_sync(self) -> Self {
        Self { syncs: true, ..self }
    }

    pub const fn with_records(self) -> Self {
        Self { metadata: self.metadata.with_records(), ..self }
    }

    #[track_caller]
    pub const fn with_domain(self, domain: &'static str) -> Self {
        Self { metadata: self.metadata.with_domain(domain), ..self }
    }

    #[track_caller]
    pub const fn with_category(self, category: &'static str) -> Self {
        Self { metadata: self.metadata.with_category(category), ..self }
    }

    #[track_caller]
    pub const fn with_color(self, rgb: u32) -> Self {
        Self { metadata: self.metadata.with_color(rgb), ..self }
    }

    /// The declaration that a block inherits from a function that has this declaration.
    pub const fn inherited(self) -> Self {
        let mut block = Self::DEFAULT;
        if let Some(domain) = self.metadata.domain() {
            block = block.with_domain(domain);
        }
        if let Some(category) = self.metadata.category() {
            block = block.with_category(category);
        }
        block
    }

    /// Completes the declaration with the site's kind and source location. `item` returns the type
    /// name that [`NameSource::Function`] needs.
    pub const fn at(
        mut self,
        kind: Kind,
        (module, file, line): (&'static str, &'static str, u32),
        item: fn() -> &'static str,
    ) -> Self {
        if let NameSource::Function(_) = self.name_source {
            self.name_source = NameSource::Function(item);
        }
        self.metadata = self.metadata.with_kind(kind).with_source(module, file, line);
        self
    }
}

#[cfg(feature = "runtime")]
impl Declaration {
    /// The metadata, with the name that the site has at run time.
    pub(crate) fn resolved(&'static self) -> Metadata {
        use crate::function_name::FunctionName;
        use core::cell::Cell;
        use range_sys::text::leak;

        /// Displays as the value of a [`NameSource::Expression`]. The `Cell` is set if writing the
        /// value succeeds.
        struct Constant(fn(&mut dyn Write) -> fmt::Result, Cell<bool>);

        impl fmt::Display for Constant {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0(f).inspect(|()| self.1.set(true))
            }
        }

        let written = &self.metadata;
        match self.name_source {
            NameSource::Metadata | NameSource::FormatArgs(_) => *written,
            NameSource::Function(item) => {
                let named = written.with_name(leak(&FunctionName::of(written, item())));
                if self.has_instances { named.with_formatted_names() } else { named }
            }
            NameSource::Expression(write) => {
                let value = Constant(write, Cell::new(false));
                let name = leak(&value);
                if value.1.get() { written.with_name(name) } else { *written }
            }
        }
    }
}
