//! A project in a folder of the running test's own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{fs, thread};

pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// A body that is never too small for a mark.
pub const WORK: &str = "{ std::thread::sleep(std::time::Duration::from_micros(50)); }";

pub struct Project(pub PathBuf);

impl Project {
    /// Its root package is called `name`, and `more` ends that package's manifest. No two tests
    /// have a package of one name, because they share a target folder.
    pub fn new(name: &str, more: &str) -> Self {
        let test = thread::current().name().unwrap().replace("::", "-");
        let project = Self(Path::new(env!("CARGO_TARGET_TMPDIR")).join("with space").join(test));
        _ = fs::remove_dir_all(&project.0);
        project.package(".", name, 2024, &format!("{more}\n[workspace]\nexclude = ['outside']"));
        project
    }

    pub fn package(&self, folder: &str, name: &str, edition: u16, more: &str) -> &Self {
        let head = format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '{edition}'");
        self.file(&format!("{folder}/Cargo.toml"), &format!("{head}\n{more}"))
    }

    /// `WORK` in the text stands for that body.
    pub fn file(&self, path: &str, text: &str) -> &Self {
        let path = self.0.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text.replace("WORK", WORK)).unwrap();
        self
    }

    pub fn command(&self, arguments: &str) -> Command {
        self.run(env!("CARGO_BIN_EXE_cargo-ranges"), &format!("ranges {arguments}"))
    }

    /// The command, as the last arguments of another.
    pub fn command_under(&self, outer: &str, arguments: &str) -> Command {
        let (program, first) = outer.split_once(' ').unwrap_or((outer, ""));
        let mut command = self.run(program, first);
        command.arg(env!("CARGO_BIN_EXE_cargo-ranges")).args(arguments.split_whitespace());
        command
    }

    pub fn cargo(&self, arguments: &str) -> Command {
        self.run(env!("CARGO"), arguments)
    }

    fn run(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).args(arguments.split_whitespace());
        command
            .env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("shared target"));
        command.env("CARGO_TERM_COLOR", "never");
        command
    }

    #[track_caller]
    pub fn ranges(&self, arguments: &str) -> Printed {
        Printed::of(&mut self.command(arguments), 0)
    }

    /// What [`Printed::tree`] gives, but for a trace, and with the small rows too.
    pub fn whole_tree(&self, trace: &str) -> Vec<String> {
        let mut report = self.run(env!("CARGO_BIN_EXE_range-trace"), "report --tree");
        outline(Printed::of(report.arg(trace), 0).out.lines())
    }

    /// Every file, with its contents.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let entries = fs::read_dir(&self.0).unwrap().map(|entry| entry.unwrap().path());
        let of_entry = |path: PathBuf| match fs::read(&path) {
            Ok(contents) => [(path, contents)].into(),
            Err(_) => Self(path).snapshot(),
        };
        entries.flat_map(of_entry).collect()
    }
}

#[derive(Debug)]
pub struct Printed {
    pub out: String,
    pub err: String,
}

impl Printed {
    #[track_caller]
    pub fn of(command: &mut Command, code: i32) -> Self {
        let output = command.output().unwrap();
        let found = output.status.code();
        let printed = Self::from(output);
        assert_eq!(found, Some(code), "{}\n{}", printed.out, printed.err);
        printed
    }

    /// Each row of the report's tree as its indented name and its calls, in the order of the names.
    pub fn tree(&self) -> Vec<String> {
        outline(self.err.lines().skip_while(|line| *line != "the call tree:").skip(1))
    }

    /// The last word of each name in the tree.
    pub fn functions(&self) -> Vec<String> {
        let last = |row: &String| row.trim().rsplit([':', ' ']).nth(1).unwrap().to_owned();
        let mut names = Vec::from_iter(self.tree().iter().map(last));
        names.sort();
        names.dedup();
        names
    }

    /// The packages that Cargo compiled, other than for the runtime.
    pub fn compiled(&self) -> Vec<&str> {
        let after_runtime = self.err.rsplit("Finished `runtime`").next().unwrap();
        let rests = after_runtime.lines().filter_map(|line| line.trim().strip_prefix("Compiling "));
        rests.map(|rest| rest.split(' ').next().unwrap()).collect()
    }

    /// The calls of the rows of the tree whose names end like this.
    pub fn calls(&self, end: &str) -> u64 {
        let rows = self.tree();
        let rows = rows
            .iter()
            .flat_map(|row| row.rsplit_once(' '))
            .filter(|(name, _)| name.ends_with(end));
        rows.map(|(_, calls)| calls.parse::<u64>().unwrap()).sum()
    }
}

/// The rows of the table that these lines begin with.
fn outline<'a>(mut lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    let column = lines.next().map_or(0, |titles| titles.len() - "range".len());
    let mut rows = Vec::from_iter(lines.take_while(|line| !line.is_empty()).map(|line| {
        assert!(!line.starts_with("and "), "the tree is too long to be printed whole");
        let name = String::from_iter(line.chars().skip(column));
        format!("{} {}", name.split(" (").next().unwrap(), line[..9].trim())
    }));
    // The depth decides between namesakes, whose order in the report goes by their times.
    rows.sort_by_key(|row| (row.trim().to_owned(), row.len()));
    rows
}

impl From<Output> for Printed {
    fn from(output: Output) -> Self {
        let [out, err] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        Self { out, err }
    }
}

/// What `range-trace report` makes of a trace.
pub fn report_of(trace: &Path) -> serde_json::Value {
    let mut command = Command::new(env!("CARGO_BIN_EXE_range-trace"));
    let printed = Printed::of(command.args(["report", "--format=json"]).arg(trace), 0);
    assert!(printed.err.lines().all(|line| line.contains("still open")), "{}", printed.err);
    serde_json::from_str(&printed.out).unwrap()
}
