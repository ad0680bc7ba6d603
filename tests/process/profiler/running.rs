//! `range-trace top` and `record`, on a program that listens.

use super::{range_trace, report, row};
use crate::support::{Build, Run, command, scratch};
use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

const LISTEN: (&str, &str) = ("NVTX_RANGE_LISTEN", "1");

/// The program `server`, which ends when this is dropped.
struct Server {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    pid: u32,
}

impl Server {
    fn start(variables: &[(&str, &str)]) -> Self {
        let mut program = command(Build::release("trace").program("server"));
        program.envs(variables.iter().copied()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = program.spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Self { pid: lines.next().unwrap().unwrap().parse().unwrap(), child, lines }
    }

    /// Gives whether anything has listened to its ranges since.
    fn say(&mut self, line: &str) -> bool {
        writeln!(self.child.stdin.as_ref().unwrap(), "{line}").unwrap();
        self.lines.next().unwrap().unwrap() == "heard"
    }

    #[track_caller]
    fn becomes(&mut self, is_heard: bool) {
        assert!((0..300).any(|_| self.say("") == is_heard));
    }

    fn asking(&self, subcommand: &str, options: &str) -> Command {
        range_trace(&format!("{subcommand} {} {options}", self.pid))
    }

    fn address(&self) -> SocketAddr {
        SocketAddr::from_abstract_name(format!("range-trace/{}", self.pid)).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.stdin.take();
        _ = self.child.wait();
    }
}

/// Signals the program that a command of `support` runs, which is the child of `timeout`.
fn signal(child: &Child, name: &str) {
    command("pkill").args([name, "--parent", &child.id().to_string()]).succeeds();
}

#[test]
fn record_gives_those_seconds_and_leaves_the_program_idle() {
    let mut server = Server::start(&[LISTEN]);
    assert!(!server.say(""));
    for (options, name) in [
        ("-o a.json", "a.json".into()),
        ("", format!("{}.pftrace", server.pid)),
        ("", format!("{}-2.pftrace", server.pid)),
    ] {
        let printed = server.asking("record", &format!("--for 300ms {options}")).succeeds();
        assert!(
            printed.out.contains("the call tree:") && printed.err.contains(&name),
            "{}",
            printed.err
        );
        let flat = report(&name);
        assert!(
            flat["is_cut_short"] == false && flat["wall_ns"].as_u64() >= Some(300_000_000),
            "{flat}"
        );
        assert!(row(&flat, "handle")["calls"].as_u64() > Some(8), "{flat}");
        server.becomes(false);
    }
}

#[test]
fn two_askers_each_get_their_own_and_one_that_is_killed_leaves_the_program_idle() {
    let mut server = Server::start(&[LISTEN]);
    let [open, short] = ["open.pftrace", "short.pftrace"].map(scratch);
    let mut top = server.asking("top", "").stdout(Stdio::null()).spawn().unwrap();
    server.becomes(true);
    let mut record =
        server.asking("record", "-o open.pftrace").stdout(Stdio::null()).spawn().unwrap();
    server.asking("record", "--for 200ms -o short.pftrace").succeeds();
    while !open.exists() || !server.say("incident") {}
    server.say("");
    signal(&record, "-INT");
    assert!(record.wait().unwrap().success() && server.say(""));
    assert_eq!(row(&report("open.pftrace"), "incident")["calls"], 1);
    assert!(!fs::read(short).unwrap().windows(8).any(|text| text == b"incident"));

    signal(&top, "-KILL");
    top.wait().unwrap();
    server.becomes(false);
}

#[test]
fn piped_top_prints_plain_tables_and_ends_with_the_program() {
    let server = Server::start(&[LISTEN]);
    let printed = server.asking("top", "--every 500ms -n 2 --tree --sort CALLS").succeeds().out;
    let tables = Vec::from_iter(printed.split_terminator("\n\n"));
    assert!(tables.len() == 2 && !printed.contains('\x1B'), "{printed}");
    assert!(
        tables[1].starts_with(
            "  calls/s      p50      p99      max     busy  waiting cpu self  range\n"
        )
    );
    let query = tables[1].lines().find(|line| line.ends_with("      query")).expect(&printed);
    // Each query waits for one round, which has a pause of 2 ms.
    assert!(query.chars().skip(45).take(9).collect::<String>().ends_with(" ms"), "{printed}");

    let mut top = server
        .asking("top", "--every 100ms")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    top.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    drop(server);
    let output = top.wait_with_output().unwrap();
    assert!(
        output.status.success() && String::from_utf8(output.stderr).unwrap().contains("has ended")
    );
}

#[test]
fn on_a_terminal_keys_sort_open_the_tree_and_quit() {
    let server = Server::start(&[LISTEN]);
    let top = server.asking("top", "--every 200ms");
    let words = Vec::from_iter(top.get_args().skip(3).map(|word| format!("'{}'", word.display())));
    let mut terminal = command("script");
    terminal.args(["--quiet", "--return", "/dev/null", "--command"]);
    terminal.arg(format!("stty rows 30 cols 120; {}", words.join(" ")));
    let mut child = terminal.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut keys, mut screen) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).bytes());
    for (key, shown) in
        [("", "by busy"), ("w", "by waiting"), ("t", "      query"), ("q", "\x1B[?1049l")]
    {
        keys.write_all(key.as_bytes()).unwrap();
        let mut text = Vec::new();
        while !text.ends_with(shown.as_bytes()) {
            text.push(screen.next().expect(shown).unwrap());
        }
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn the_last_seconds_have_the_incident_and_what_began_before_them() {
    let file = scratch("own.json.gz");
    for more in [None, Some(("NVTX_RANGE_TRACE", file.to_str().unwrap()))] {
        let variables =
            Vec::from_iter([LISTEN, ("NVTX_RANGE_TRACE_KEEP", "2s")].into_iter().chain(more));
        let mut server = Server::start(&variables);
        range_trace("--version").succeeds();
        server.say("incident");
        thread::sleep(Duration::from_secs(3));
        server.say("incident");
        server.asking("record", "--last -o last.pftrace").succeeds();
        let flat = report("last.pftrace");
        let [incident, serve, hung] = ["incident", "serve", "hung"].map(|name| row(&flat, name));
        assert!(incident["calls"] == 1 && flat["is_cut_short"] == false, "{flat}");
        assert!(
            serve["time_ns"] == flat["wall_ns"] && hung["time_ns"] == flat["wall_ns"],
            "{flat}"
        );
        assert!(
            (1_900_000_000..3_000_000_000).contains(&flat["wall_ns"].as_u64().unwrap()),
            "{flat}"
        );
    }
}

#[test]
fn a_program_that_closes_its_descriptors_can_still_be_asked() {
    let mut server = Server::start(&[LISTEN]);
    server.say("close descriptors");
    for _ in 0..2 {
        server.asking("record", "--for 50ms -o a.pftrace").succeeds();
    }
}

#[test]
fn what_cannot_be_asked_is_a_clear_error_and_leaves_nothing() {
    let error = |mut command: Command, cause: &str| {
        let printed = command.ends(false).err;
        assert!(printed.contains(cause), "{printed}");
    };
    error(range_trace("top 4194305"), "cannot reach process 4194305: there is no such process");
    let deaf = Server::start(&[("NVTX_RANGE_REPORT", "0")]);
    assert!(UnixStream::connect_addr(&deaf.address()).is_err());
    error(deaf.asking("record", "--for 1s"), "it doesn't listen");
    let _impostor = UnixListener::bind_addr(&deaf.address()).unwrap();
    error(deaf.asking("top", ""), "it doesn't listen");

    let server = Server::start(&[LISTEN]);
    let trace = scratch(&format!("{}.pftrace", server.pid));
    error(server.asking("record", "--last"), "start it with NVTX_RANGE_TRACE_KEEP");
    error(server.asking("record", "--for 0s"), "more than zero");
    error(server.asking("record", "--for 1s -o no/folder.json"), "cannot write the trace");
    assert!(!trace.exists());

    let (mut stream, mut answer) =
        (UnixStream::connect_addr(&server.address()).unwrap(), String::new());
    writeln!(stream, "Watch 9.0.0 (revision 9)").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    assert!(
        answer.contains("this command is 9.0.0 (revision 9); use the same release"),
        "{answer}"
    );

    let address = server.address();
    drop(server);
    assert!(UnixStream::connect_addr(&address).is_err());
}

#[test]
#[ignore = "needs root, to be another user"]
fn another_user_gets_nothing() {
    const NOBODY: u32 = 65_534;
    let server = Server::start(&[LISTEN]);
    let connect = format!(
        "import socket; s = socket.socket(socket.AF_UNIX); s.connect('\\0range-trace/{}'); print(s.recv(99))",
        server.pid
    );
    let mut other = Command::new("/usr/bin/python3");
    assert_eq!(other.args(["-c", &connect]).uid(NOBODY).current_dir("/").succeeds().out, "b''\n");

    let mut theirs =
        Command::new("cat").uid(NOBODY).current_dir("/").stdin(Stdio::piped()).spawn().unwrap();
    let printed = range_trace(&format!("top {}", theirs.id())).ends(false).err;
    assert!(
        printed.contains("it is another user's") && theirs.wait().unwrap().success(),
        "{printed}"
    );
}
