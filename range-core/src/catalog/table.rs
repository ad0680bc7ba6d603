//! The catalog as a Markdown file, and the check that the file is up to date.

use super::entries::{Catalog, Entry};
use super::markdown::{Row, cell, rows};
use std::path::Path;
use std::string::{String, ToString};
use std::vec::Vec;
use std::{env, format, fs, io};

const HEADER: &str =
    "| Range | Domain | Category | Module | Description |\n|---|---|---|---|---|\n";
const BLESS: &str = "NVTX_RANGE_BLESS";

impl Catalog {
    /// A Markdown table. It names modules and not lines, so it doesn't change when code moves.
    ///
    /// ```
    /// range_core::nvtx_ids! {
    ///     /// Reads one row group.
    ///     static READ = "read", domain = "io";
    /// }
    /// assert!(range_core::catalog().to_markdown().contains("| read | io |"));
    /// ```
    #[must_use]
    pub fn to_markdown(&self) -> String {
        let mut rows: Vec<_> = self.entries().iter().map(row).collect();
        rows.dedup();
        HEADER.to_string() + &rows.concat()
    }

    /// For a test: checks that the file at `path` holds [`to_markdown`](Self::to_markdown).
    ///
    /// With `NVTX_RANGE_BLESS=1` in the environment, it writes the file instead.
    ///
    /// ```should_panic
    /// range_core::catalog().in_crate("app").check("no/such/file.md");
    /// ```
    ///
    /// # Panics
    ///
    /// If the file is missing or stale, or two ids have one name in one domain.
    ///
    /// CRLF line ends, a Markdown formatter's padding and escapes, and `{STEP}` in place of that constant's
    /// value are not differences.
    #[track_caller]
    pub fn check(&self, path: impl AsRef<Path>) {
        let duplicates = self.duplicate_ids();
        assert!(
            duplicates.is_empty(),
            "Nsight would merge these ids; rename one of each\n{duplicates}"
        );

        let (path, table) = (path.as_ref(), self.to_markdown());
        let shown = path.display();
        if env::var(BLESS).is_ok_and(|value| range_sys::flag::is_on(BLESS, &value)) {
            if let Err(error) = write(path, &table) {
                panic!("cannot write {shown}: {error}");
            }
            return;
        }
        let fix = format!("To rewrite it, run this test with {BLESS}=1.");
        let stored = match fs::read_to_string(path) {
            Ok(stored) => stored,
            Err(error) => panic!("cannot read {shown}: {error}\n{fix}"),
        };
        // A stored table may show a constant name as `{STEP}` instead of its value. Both are
        // accepted.
        if let Some(changes) = changes(&stored, &table)
            && rows(&stored) != rows(&self.with_constants_unevaluated().to_markdown())
        {
            panic!("{shown} is stale (- the file, + the program):\n{changes}{fix}");
        }
    }

    fn duplicate_ids(&self) -> String {
        let ids: Vec<_> = self.entries().iter().filter(|entry| entry.is_id).collect();
        let groups = ids.chunk_by(|a, b| (a.domain, &a.name) == (b.domain, &b.name));
        let lines = groups.filter(|same| same.len() > 1).flatten().map(|id| {
            let domain =
                id.domain.map_or("the global domain".into(), |name| format!("domain {name:?}"));
            format!("  {:?} in {domain}, at {}:{}\n", id.name, id.file, id.line)
        });
        lines.collect()
    }
}

fn row(entry: &Entry) -> String {
    let [domain, category] = [entry.domain, entry.category].map(Option::unwrap_or_default);
    let cells = [&entry.name, domain, category, entry.module, &entry.doc];
    format!("| {} |\n", cells.map(cell).join(" | "))
}

fn write(path: &Path, table: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, table)
}

/// Describes how `stored` differs from `table`, by listing the rows that only one of them has.
/// Returns `None` if their rows are equal.
fn changes(stored: &str, table: &str) -> Option<String> {
    let [stored, table] = [stored, table].map(rows);
    if stored == table {
        return None;
    }
    let only_in = |sign, own: &[Row<'_>], other: &[Row<'_>]| -> String {
        let rows = own.iter().filter(|row| !other.contains(row));
        rows.map(|row| format!("{sign} {}\n", row.line)).collect()
    };
    let changes = only_in('-', &stored, &table) + &only_in('+', &table, &stored);
    Some(if changes.is_empty() {
        "its rows are repeated or out of order\n".into()
    } else {
        changes
    })
}
