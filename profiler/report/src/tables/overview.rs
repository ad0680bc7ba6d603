//! The report that a program prints as it exits, which is read from the top.

use super::columns::{Column, Columns};
use super::ranking::Ranking;
use super::text::{Remarks, Title, file_and_line};
use super::units::SampledTime;
use super::{footer, hot_spots};
use crate::printable::Printable;
use crate::summary::hot_spot::{self, Grouping};
use crate::summary::{Breakdown, HotSpot, Row, Summary};
use std::fmt::{self, Display};

/// The columns of the screen that the lines are made to fit.
const WIDTH: usize = 120;

/// The most rows that each table has.
const HEAVY_ROWS: usize = 8;
const BLOCKED_ROWS: usize = 3;
const WAITING_ROWS: usize = 4;
const TREE_ROWS: usize = 16;

/// Each heavy row has two hot spots, and they share out this many more.
const HOT_SPOTS: f64 = 7.0;

/// A row or a hot spot with less than this share of the time is left out.
const SMALL: f64 = 0.01;

/// A row with this share of the time gets its hot spots.
const HEAVY: f64 = 0.05;

/// A hot spot with fewer samples than this may be chance.
const MIN_SAMPLES: u32 = 3;

/// Where the time went, with the hot spots of the heavy rows, and then the heavy part of the call tree.
///
/// ```
/// use range_report::tables::Overview;
///
/// let stats = range_trace::stats();
/// range_core::nvtx_block!("load", {});
/// let overview = Overview { summary: &stats.summary(), has_colour: false }.to_string();
/// assert!(overview.starts_with("where the time went:"));
/// ```
pub struct Overview<'a> {
    /// The totals.
    pub summary: &'a Summary,
    /// Whether the text has a terminal's codes for colour.
    pub has_colour: bool,
}

/// The numbers are a terminal's codes.
#[derive(Clone, Copy)]
enum Style {
    Title = 1,
    Detail = 2,
    Share = 33,
    HotSpot = 36,
}

impl Display for Overview<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Column::*;
        let (ranking, tree) = (Ranking::new(self.summary), self.tree());
        let shares = ranking.shares();
        if shares.is_empty() && tree.rows().is_empty() {
            return self.summary.fmt(f);
        }
        let blocked = [Blocked, CpuSelf, Calls];
        let waiting = [Waiting, Busy, Calls, Mean, P99];
        let tables = [
            self.heavy_rows(&shares),
            self.list("blocked while others worked:", &blocked, &ranking.blocked(), BLOCKED_ROWS),
            self.list("the most waiting:", &waiting, &ranking.waiting(), WAITING_ROWS),
            self.tree_table(&tree),
        ];
        f.write_str(&Vec::from_iter(tables.into_iter().flatten()).join("\n\n"))?;
        footer::write(f, self.summary, tree.rows().iter())
    }
}

impl Overview<'_> {
    fn paint(&self, style: Style, text: &str) -> String {
        match self.has_colour && !text.is_empty() {
            true => format!("\x1B[{}m{text}\x1B[0m", style as u8),
            false => text.into(),
        }
    }

    fn head(&self, title: &str, columns: &str) -> String {
        let columns = self.paint(Style::Detail, &format!("{columns}  range"));
        format!("{}\n{columns}", self.paint(Style::Title, title))
    }

    /// A name and its place in the source, for a line that has this many columns before them.
    fn label(&self, before: usize, name: &str, style: Option<Style>, place: &str) -> String {
        let (room, length) = (WIDTH.saturating_sub(before), |text: &str| text.chars().count());
        let fits = length(name) + 2 + length(place) <= room;
        let place = if fits { place } else { place.rsplit(['/', '\\']).next().unwrap_or(place) };
        let gap = if place.is_empty() { "" } else { "  " };
        let name = shorten(name, room.saturating_sub(gap.len() + length(place)));
        let name = style.map_or(name.clone(), |style| self.paint(style, &name));
        format!("{name}{gap}{}", self.paint(Style::Detail, place))
    }

    fn row_label(&self, before: usize, row: &Row) -> String {
        let place = row.source.map(file_and_line).unwrap_or_default();
        let is_dropped = row.waiting_cancelled > row.waiting / 2;
        let name = format!("{}{}", Title(row), if is_dropped { " (cancelled)" } else { "" });
        self.label(before, &name, None, &place)
    }

    fn heavy_rows(&self, shares: &[(&Row, f64)]) -> Option<String> {
        use Column::*;
        let large = shares.iter().filter(|(_, share)| *share >= SMALL).count();
        let shown = &shares[..large.clamp(1, HEAVY_ROWS).min(shares.len())];
        let all = [SelfTime, CpuSelf, Blocked, GpuSelf, Calls, Allocations, Bytes];
        let columns = Columns::of(&all, shown.iter().map(|(row, _)| *row));
        let titles = format!("  share{}", columns.titles());
        let mut text = self.head("where the time went:", &titles);
        for &(row, share) in shown {
            let cells = columns.0.iter().map(|column| match column {
                SelfTime | Calls if row.is_heading => column.pad("-"),
                _ => column.cell(row, self.summary.notes.wall),
            });
            let percent = self.paint(Style::Share, &format!("{:>6.1}%", 100.0 * share));
            let label = self.row_label(titles.len() + 2, row);
            text += &format!("\n{percent}{}  {label}", String::from_iter(cells));
            if share >= HEAVY {
                let spots = self.hot_spots(row).take(2 + (share * HOT_SPOTS) as usize);
                text.extend(spots.map(|spot| self.hot_spot_line(row, &spot)));
            }
        }
        (!shown.is_empty()).then_some(text)
    }

    fn hot_spots(&self, row: &Row) -> impl Iterator<Item = HotSpot> {
        let cpu = self.summary.notes.cpu;
        let least = cpu.map(|cpu| cpu.time.mul_f64(2.0 * SMALL).max(MIN_SAMPLES * cpu.period));
        let all = hot_spot::of_rows([row], Grouping::ByFunction).into_iter();
        all.filter(move |spot| Some(spot.cpu_time) >= least)
    }

    /// A hot spot's line has no other numbers, so its name begins early.
    fn hot_spot_line(&self, row: &Row, spot: &HotSpot) -> String {
        let error = row.cpu_error(spot.cpu_time).div_duration_f64(spot.cpu_time);
        let time = format!("{:>25}  in ", SampledTime(spot.cpu_time, error));
        let (name, before) = (Printable(spot.name).to_string(), time.chars().count());
        let label = self.label(before, &name, Some(Style::HotSpot), &hot_spots::place(spot));
        format!("\n{time}{label}")
    }

    fn list(&self, title: &str, columns: &[Column], rows: &[&Row], most: usize) -> Option<String> {
        let rows = rows.iter().copied().take(most);
        let columns = Columns::of(columns, rows.clone());
        let titles = columns.titles();
        let lines = String::from_iter(rows.map(|row| {
            let cells = columns.cells(row, self.summary.notes.wall);
            format!("\n{cells}  {}", self.row_label(titles.len() + 2, row))
        }));
        (!lines.is_empty()).then(|| self.head(title, &titles) + &lines)
    }

    /// A tree that is too long loses its small rows, and then its lightest ones.
    fn tree(&self) -> Breakdown {
        let (tree, least) = (self.summary.tree(), self.summary.notes.wall.mul_f64(SMALL));
        let large = tree.rows().iter().filter(|row| row.summed.max(row.gpu_time) >= least).count();
        let count = if tree.rows().len() <= TREE_ROWS { TREE_ROWS } else { large.max(1) };
        tree.top(count.min(TREE_ROWS))
    }

    fn tree_table(&self, tree: &Breakdown) -> Option<String> {
        use Column::*;
        let rows = tree.rows();
        let mut columns = Columns::of(&[Calls, Time, Wall, Cpu, Gpu, Mean, P99, Max], rows.iter());
        if rows.iter().all(|row| row.calls <= 1) {
            columns.0.retain(|column| ![Mean, P99, Max].contains(column));
        }
        let titles = columns.titles();
        let mut text = self.head("the call tree:", &titles);
        for row in rows {
            let (indent, remarks) = (2 * row.depth, Remarks(row).to_string());
            let before = titles.len() + 2 + indent + remarks.chars().count();
            let name = self.label(before, &Title(row).to_string(), None, "");
            let (cells, remarks) =
                (columns.cells(row, tree.wall), self.paint(Style::Detail, &remarks));
            text += &format!("\n{cells}  {:indent$}{name}{remarks}", "");
        }
        if tree.left_out > 0 {
            let why = if rows.len() < TREE_ROWS { "each under 1%" } else { "with less time" };
            text += &self.paint(Style::Detail, &format!("\nand {} more, {why}", tree.left_out));
        }
        (!rows.is_empty()).then_some(text)
    }
}

/// Takes the first segments off a path until it fits. The last two always stay.
fn shorten(name: &str, room: usize) -> String {
    let mut depth = 0_i32;
    let cuts = name.char_indices().filter_map(|(at, char)| {
        depth += i32::from(char == '<') - i32::from(char == '>');
        (depth == 0 && name[at..].starts_with("::")).then(|| format!("…{}", &name[at..]))
    });
    let mut shortest = name.to_owned();
    for cut in cuts.filter(|cut| cut.matches("::").count() > 1) {
        if shortest.chars().count() > room {
            shortest = cut;
        }
    }
    shortest
}

#[test]
fn a_long_path_loses_its_first_segments() {
    let name = "<app::Model as app::Layer>::forward";
    assert_eq!([99, 0].map(|room| shorten(name, room)), [name, name]);
    assert_eq!(
        [21, 0].map(|room| shorten("app::model::Model::run", room)),
        ["…::model::Model::run", "…::Model::run"]
    );
    assert_eq!(shorten("a name that is no path", 5), "a name that is no path");
}
