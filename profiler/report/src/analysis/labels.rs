//! Gives each name a number, so that adding a range up compares no text.
//!
//! A *label* is a site together with one of its names; a site with a formatted name has many.
//! Labels of different sites that have the same name share a *row*.

use crate::event::Site;
use crate::summary::{NAMES_PER_SITE, Row};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// An index into [`Labels`].
pub type LabelId = usize;

/// What identifies a row.
#[derive(Clone, Eq, Hash, PartialEq)]
pub struct RowName {
    pub name: Arc<str>,
    pub domain: Option<&'static str>,
    pub module: Option<&'static str>,
    pub is_merged: bool,
}

#[derive(Clone)]
pub struct Label {
    pub row_name: RowName,
    /// The first label that has this row name, which stands for the row.
    pub row: LabelId,
    pub site: &'static Site,
    pub is_start_end: bool,
}

impl Label {
    /// Gives a row of numbers this label's name.
    pub fn name(&self, row: Row) -> Row {
        let RowName { name, domain, module, is_merged } = self.row_name.clone();
        Row {
            name: name.to_string(),
            domain,
            module,
            source: self.site.source.get().copied(),
            is_merged,
            is_start_end: self.is_start_end,
            ..row
        }
    }

    /// Whether a user who types `name` may mean this label. They may type its name or its template,
    /// or only the last segments of either.
    pub fn is_called(&self, name: &str) -> bool {
        let is_path = |own: &str| {
            let start = own.len().checked_sub(name.len()).and_then(|at| own.split_at_checked(at));
            start.is_some_and(|(start, end)| {
                end.eq_ignore_ascii_case(name) && (start.is_empty() || start.ends_with("::"))
            })
        };
        let in_module =
            |module| name.contains("::") && is_path(&format!("{module}::{}", self.site.name));
        is_path(&self.row_name.name)
            || is_path(self.site.name)
            || self.site.module.is_some_and(in_module)
    }
}

#[derive(Clone, Default)]
pub struct Labels {
    all: Vec<Label>,
    rows: FxHashMap<RowName, LabelId>,
    /// Each site has two entries, for its push/pop and its start/end ranges. In another tool's
    /// file, one name may have both.
    sites: Vec<OfSite>,
}

#[derive(Clone, Default)]
struct OfSite {
    /// The label of the constant name, or of the formatted names that are merged.
    usual: Option<LabelId>,
    formatted: FxHashMap<Arc<str>, LabelId>,
}

impl Labels {
    #[inline]
    pub fn find(&mut self, site: &'static Site, name: Option<&str>, is_start_end: bool) -> LabelId {
        let index = 2 * site.index + usize::from(is_start_end);
        match (self.sites.get(index).and_then(|own| own.usual), name) {
            (Some(usual), None) => usual,
            _ => self.find_or_add(index, site, name),
        }
    }

    /// The label in this set that corresponds to a label of another set.
    pub fn adopt(&mut self, other: &Label) -> LabelId {
        let name = Some(&*other.row_name.name).filter(|&name| name != other.site.name);
        self.find(other.site, name, other.is_start_end)
    }

    fn find_or_add(&mut self, index: usize, site: &'static Site, name: Option<&str>) -> LabelId {
        if self.sites.len() <= index {
            self.sites.resize_with(index + 1, OfSite::default);
        }
        let Self { all, rows, sites } = self;
        let own = &mut sites[index];
        let mut add = |name: Arc<str>, is_merged| {
            let row_name = RowName { name, domain: site.domain, module: site.module, is_merged };
            let row = *rows.entry(row_name.clone()).or_insert(all.len());
            all.push(Label { row_name, row, site, is_start_end: index % 2 == 1 });
            all.len() - 1
        };
        match name.map(|name| (name, own.formatted.get(name))) {
            Some((_, Some(&known))) => known,
            Some((name, None)) if own.formatted.len() < NAMES_PER_SITE => {
                let name = Arc::<str>::from(name);
                *own.formatted.entry(name.clone()).or_insert(add(name, false))
            }
            _ => *own.usual.get_or_insert_with(|| add(site.name.into(), name.is_some())),
        }
    }
}

impl std::ops::Index<LabelId> for Labels {
    type Output = Label;

    #[inline]
    fn index(&self, id: LabelId) -> &Label {
        &self.all[id]
    }
}
