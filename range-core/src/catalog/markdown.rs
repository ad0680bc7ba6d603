//! Writing the cells of a Markdown table, and reading them back as a viewer would show them.

use std::string::String;
use std::vec::Vec;

/// Escapes whatever Markdown would take for markup.
pub fn cell(text: &str) -> String {
    let mut cell = String::new();
    for (at, char) in text.char_indices() {
        let follows_word = || text[..at].ends_with(char::is_alphanumeric);
        match char {
            // An underscore after a letter or digit can't open emphasis. Paths are full of them, so
            // they are left unescaped.
            '_' if follows_word() => cell.push(char),
            '\\' | '|' | '`' | '*' | '_' | '[' | ']' | '~' | '$' => cell.extend(['\\', char]),
            '<' => cell.push_str("&lt;"),
            '>' => cell.push_str("&gt;"),
            '&' => cell.push_str("&amp;"),
            _ if char.is_control() => cell.extend(char.escape_debug()),
            _ => cell.push(char),
        }
    }
    cell
}

/// One line of a table. Two rows are equal if their cells render as the same text.
pub struct Row<'a> {
    pub line: &'a str,
    cells: Vec<String>,
}

impl PartialEq for Row<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cells == other.cells
    }
}

/// Parses the rows of a table.
///
/// The rows are unaffected by the changes that an editor, Git or a Markdown formatter may make:
/// CRLF, a BOM, blank lines, padding, alignment, the outer pipes, and other escapes for the same
/// text.
pub fn rows(table: &str) -> Vec<Row<'_>> {
    let lines = table.trim_start_matches('\u{FEFF}').split(['\n', '\r']).map(str::trim);
    let rows = lines.map(|line| Row { line, cells: cells(line) });
    // The rule under the header has only dashes and colons, and a blank line has nothing.
    let is_rule = |cell: &String| cell.chars().all(|char| matches!(char, '-' | ':'));
    rows.filter(|row| !row.cells.iter().all(is_rule)).collect()
}

fn cells(line: &str) -> Vec<String> {
    let (mut cells, mut cell) = (Vec::new(), String::new());
    let mut rest = line.strip_prefix('|').unwrap_or(line);
    while let Some((char, after)) = next_shown(rest) {
        match char {
            '|' if rest.starts_with('|') => cells.push(core::mem::take(&mut cell)),
            _ => cell.push(char),
        }
        rest = after;
    }
    cells.push(cell);
    for cell in &mut cells {
        *cell = Vec::from_iter(cell.split_whitespace()).join(" ");
    }
    while cells.pop_if(|last| last.is_empty()).is_some() {}
    cells
}

/// Decodes the first character of `text`, which may be an escape or an HTML entity. Returns that
/// character and the rest of `text`.
fn next_shown(text: &str) -> Option<(char, &str)> {
    let entities = [('<', "&lt;"), ('>', "&gt;"), ('&', "&amp;"), ('|', "&#124;")];
    let entity = entities.iter().find_map(|&(char, name)| Some((char, text.strip_prefix(name)?)));
    let escaped =
        text.strip_prefix('\\').filter(|rest| rest.starts_with(|c: char| c.is_ascii_punctuation()));
    let mut chars = escaped.unwrap_or(text).chars();
    entity.or_else(|| Some((chars.next()?, chars.as_str())))
}
