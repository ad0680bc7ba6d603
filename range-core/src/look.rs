//! The constant options of a range.

/// Where a range gets its name.
#[derive(Clone, Copy, Debug)]
pub enum Name {
    /// The path of the enclosing function.
    Path,
    /// A literal.
    Constant(&'static str),
    /// Formatted for each call. This is its template, which stands for all of them.
    Formatted(&'static str),
}

/// How a range appears. It is built in a constant, so a bad value fails the build.
#[derive(Clone, Copy, Debug)]
pub struct Look {
    pub name: Name,
    pub domain: Option<&'static str>,
    pub category: Option<&'static str>,
    pub color: Option<u32>,
}

impl Look {
    pub const PLAIN: Self = Self { name: Name::Path, domain: None, category: None, color: None };

    pub const fn name(self, name: Name) -> Self {
        Self { name, ..self }
    }

    #[track_caller]
    pub const fn domain(self, domain: &'static str) -> Self {
        let domain = Some(checked(domain));
        Self { domain, ..self }
    }

    #[track_caller]
    pub const fn category(self, category: &'static str) -> Self {
        let category = Some(checked(category));
        Self { category, ..self }
    }

    #[track_caller]
    pub const fn color(self, rgb: u32) -> Self {
        assert!(rgb <= 0xFF_FFFF, "a colour is 0xRRGGBB; remove the alpha byte");
        let color = Some(rgb);
        Self { color, ..self }
    }

    /// What a block inherits from a function that has this look.
    pub const fn inherited(self) -> Self {
        Self { domain: self.domain, category: self.category, ..Self::PLAIN }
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
