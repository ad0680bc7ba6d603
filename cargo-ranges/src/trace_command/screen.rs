//! The screen of `range-trace top`, and its keys.

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};
use crossterm::style::{Attribute, Print, SetAttribute};
use crossterm::terminal::{self, ClearType};
use crossterm::{cursor, execute, queue};
use range_report::Summary;
use range_report::tables::{HumanTime, RateColumn, Rates};
use std::io::{self, Write};
use std::time::{Duration, Instant};

/// Each key that sorts, and the title of its column.
const ORDERS: [(char, &str, RateColumn); 5] = [
    ('c', "calls", RateColumn::Calls),
    ('p', "p99", RateColumn::P99),
    ('b', "busy", RateColumn::Busy),
    ('w', "waiting", RateColumn::Waiting),
    ('u', "cpu", RateColumn::Cpu),
];

#[derive(Clone, Copy)]
pub struct View {
    pub order: RateColumn,
    pub is_tree: bool,
}

/// It has the terminal until it is dropped.
pub struct Screen {
    pid: u32,
    view: View,
    /// How many rows have been scrolled off the top.
    scrolled: usize,
    latest: Option<(Summary, Duration)>,
}

impl Screen {
    pub fn open(pid: u32, view: View) -> io::Result<Self> {
        terminal::enable_raw_mode()?;
        let mut screen = Self { pid, view, scrolled: 0, latest: None };
        execute!(
            io::stdout(),
            terminal::EnterAlternateScreen,
            terminal::DisableLineWrap,
            cursor::Hide
        )?;
        screen.draw().map(|()| screen)
    }

    pub fn show(&mut self, summary: Summary, period: Duration) -> io::Result<()> {
        self.latest = Some((summary, period));
        self.draw()
    }

    /// Returns `false` if the user has asked to quit.
    pub fn take_keys_until(&mut self, due: Instant) -> io::Result<bool> {
        while let Some(left) = due.checked_duration_since(Instant::now())
            && event::poll(left)?
        {
            if let Event::Key(key) = event::read()?
                && !self.take_key(key)
            {
                return Ok(false);
            }
            self.draw()?;
        }
        Ok(true)
    }

    fn take_key(&mut self, key: KeyEvent) -> bool {
        match key.code {
            KeyCode::Char('c') if key.modifiers == KeyModifiers::CONTROL => return false,
            KeyCode::Char('q' | 'Q') | KeyCode::Esc => return false,
            KeyCode::Char('t' | 'T') | KeyCode::Enter => self.view.is_tree = !self.view.is_tree,
            KeyCode::Down => self.scrolled += 1,
            KeyCode::Up => self.scrolled = self.scrolled.saturating_sub(1),
            KeyCode::Char(typed) => {
                let order = ORDERS.iter().find(|(key, ..)| key.eq_ignore_ascii_case(&typed));
                self.view.order = order.map_or(self.view.order, |(.., order)| *order);
            }
            _ => {}
        }
        true
    }

    fn draw(&mut self) -> io::Result<()> {
        let (View { order, is_tree }, pid) = (self.view, self.pid);
        let by = ORDERS.iter().find(|(.., own)| *own == order).map_or("", |(_, title, _)| title);
        let (title, table) = match &self.latest {
            Some((summary, period)) => (
                format!("process {pid}, the last {}, by {by}", HumanTime(*period)),
                Rates { summary, period: *period, order, is_tree }.to_string(),
            ),
            None => (format!("process {pid}, measuring"), String::new()),
        };
        let keys = String::from_iter(ORDERS.map(|(key, title, _)| format!("{key} {title}  ")));
        let keys = format!(
            "sort: {keys}|  t {}  |  ↑↓ scroll  |  q quit",
            if is_tree { "list" } else { "tree" }
        );

        let (titles, rows) = table.split_once('\n').unwrap_or((&table, ""));
        let room = usize::from(terminal::size()?.1).saturating_sub(3);
        self.scrolled = self.scrolled.min(rows.lines().count().saturating_sub(room));
        let head =
            [(&*title, Attribute::Bold), (&keys, Attribute::Dim), (titles, Attribute::Reverse)];
        let rows = rows.lines().skip(self.scrolled).take(room).map(|row| (row, Attribute::Reset));
        let mut text = Vec::new();
        for (line, (own, style)) in (0..).zip(head.into_iter().chain(rows)) {
            queue!(text, cursor::MoveTo(0, line), terminal::Clear(ClearType::CurrentLine))?;
            queue!(text, SetAttribute(style), Print(own), SetAttribute(Attribute::Reset))?;
        }
        queue!(text, terminal::Clear(ClearType::FromCursorDown))?;
        io::stdout().write_all(&text).and_then(|()| io::stdout().flush())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        _ = execute!(
            io::stdout(),
            cursor::Show,
            terminal::EnableLineWrap,
            terminal::LeaveAlternateScreen
        );
        _ = terminal::disable_raw_mode();
    }
}
