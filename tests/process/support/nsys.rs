//! Running real Nsight Systems. `NSYS` is its path, if it is not on `PATH`.

use super::{Run, command, scratch};
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn nsys() -> Command {
    // Nsight reserves more address space than `command` allows.
    let mut nsys = Command::new("timeout");
    nsys.arg("300").arg(std::env::var_os("NSYS").unwrap_or("nsys".into()));
    nsys
}

/// An SQLite export, with a view `ranges` that has the names looked up.
pub struct Profile(pub PathBuf);

impl Profile {
    pub fn of(program: &Path, options: &[&str], arguments: &[&str]) -> Self {
        let database = scratch("profile.sqlite");
        let mut nsys = nsys();
        nsys.current_dir(database.parent().unwrap());
        nsys.args("profile -t nvtx -s none --cpuctxsw=none -f true -o profile".split(' '));
        nsys.args(options).arg(program).args(arguments).succeeds();
        let mut export = self::nsys();
        export.args("export -t sqlite --include-json true -f true -o".split(' '));
        export.arg(&database).arg(database.with_extension("nsys-rep")).succeeds();
        let profile = Self(database);
        // The event types: 33 names a category, 34 is a mark, 59 push/pop, 60 start/end, and 75
        // creates a domain.
        profile.query(
            "CREATE VIEW ranges AS SELECT e.*, coalesce(e.text, s.value) AS name,
               (SELECT text FROM NVTX_EVENTS WHERE eventType = 75 AND domainId = e.domainId) AS domain,
               (SELECT text FROM NVTX_EVENTS WHERE eventType = 33 AND domainId = e.domainId
                  AND category = e.category) AS categoryName
             FROM NVTX_EVENTS e LEFT JOIN StringIds s ON s.id = e.textId
             WHERE eventType IN (34, 59, 60)",
        );
        profile
    }

    pub fn query(&self, sql: &str) -> Vec<String> {
        let rows =
            command("sqlite3").args(["-init", "/dev/null"]).arg(&self.0).arg(sql).succeeds().out;
        rows.lines().map(String::from).collect()
    }

    pub fn names(&self) -> Vec<String> {
        self.query("SELECT name FROM ranges GROUP BY name ORDER BY min(start)")
    }

    /// The number of calls in each row of the report `nvtx_sum` that ends in `name`.
    pub fn calls_in_summary(&self, name: &str) -> Vec<u32> {
        let table =
            nsys().args(["stats", "-r", "nvtx_sum", "-f", "csv"]).arg(&self.0).succeeds().out;
        let rows = table.lines().filter(|row| row.ends_with(name));
        rows.map(|row| row.split(',').nth(2).unwrap().parse().unwrap()).collect()
    }
}
