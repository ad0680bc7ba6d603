//! Futures and parents, in both formats.

use super::{FORMATS, outline, profiled, range_trace, report, row, traced};
use crate::support::perfetto::query;
use crate::support::trace::events;
use crate::support::{Build, Run, command, peak_megabytes, scratch};

#[test]
fn a_file_has_the_tree_and_keeps_it_when_it_is_converted() {
    traced(profiled()("requests"), "a.json");
    events(&scratch("none").with_file_name("a.json"));
    let tree = report("a.json --tree");
    assert_eq!(outline(&tree)[..3], ["serve 1", "  handle 3", "    query 3"]);
    assert_eq!(
        [
            &row(&tree, "handle")["polls"],
            &row(&tree, "audit")["depth"],
            &row(&tree, "row")["depth"]
        ],
        [6, 2, 2]
    );
    assert!(
        row(&tree, "query")["waiting_ns"].as_u64() >= Some(200_000_000)
            && row(&tree, "serve")["busy_ns"].is_null()
    );

    range_trace("merge a.json -o b.pftrace").succeeds();
    range_trace("merge b.pftrace -o c.json").succeeds();
    for view in ["--tree", "--threads", "--by user", "--by status", "--slowest handle"] {
        let [a, b, c] =
            ["a.json", "b.pftrace", "c.json"].map(|name| report(&format!("{name} {view}")));
        assert!(a == b && b == c, "{a}\n{b}\n{c}");
    }
    let folded = range_trace("report b.pftrace --format folded").succeeds().out;
    assert!(
        folded.contains("\nserve;handle;query ") && folded.contains("\nserve;batch;row "),
        "{folded}"
    );
}

#[test]
fn slowest_names_the_call_and_its_cause() {
    traced(profiled()("requests"), "a.pftrace");
    let calls = &report("a.pftrace --slowest HANDLE --top 2")["calls"];
    assert_eq!(
        (calls.as_array().unwrap().len(), &calls[0]["fields"]),
        (2, &serde_json::json!({ "user": 1, "status": 200 }))
    );
    assert_eq!(outline(&calls[0]), ["handle 1", "  query 1", "  audit 1"]);
    assert!(
        calls[0]["start_ns"].as_u64() > Some(0)
            && calls[0]["time_ns"].as_u64() >= Some(200_000_000)
    );

    let printed = range_trace("report a.pftrace --slowest handle --top 1").succeeds().out;
    assert!(
        printed.starts_with("1. handle: ") && printed.contains(", user = 1, status = 200\n"),
        "{printed}"
    );
    let error = range_trace("report a.pftrace --slowest handel").ends(false).err;
    assert!(
        error.contains("no range is called \"handel\"; the heaviest are serve, handle"),
        "{error}"
    );
}

#[test]
fn a_range_that_outlives_the_one_around_it_keeps_its_own_end() {
    for name in FORMATS.map(|format| format!("crossed.{format}")) {
        let file = traced(profiled()("crossed"), &name);
        assert!(name.ends_with("pftrace") || !events(&file).is_empty());
        let tree = report(&format!("{name} --tree"));
        assert_eq!(outline(&tree), ["make 1", "  guard 20", "    work 1"]);
        let nanos = |name, key| row(&tree, name)[key].as_u64().unwrap();
        assert!(
            nanos("guard", "p50_ns") >= 49_000_000
                && nanos("make", "max_ns") + 50_000_000 < tree["wall_ns"].as_u64().unwrap(),
            "{tree}"
        );
    }
}

#[test]
fn memory_is_flat_over_a_million_requests() {
    let stress = Build::release("trace").program("stress");
    let [few, many] = ["100000", "1000000"].map(|size| {
        let printed = command(&stress)
            .env("SIZE", size)
            .args(["requests", "/dev/null"])
            .env("NVTX_RANGE_TRACE_LIMIT", "1MB")
            .succeeds()
            .out;
        assert!(printed.contains(&format!(" {size} ")), "{printed}");
        peak_megabytes(&printed)
    });
    assert!(many <= few + 8 && many < 64, "{few} MB, then {many}");
}

mod perfetto {
    use super::*;

    #[test]
    #[ignore = "needs node and Perfetto"]
    fn it_shows_polls_and_lives_and_draws_the_flows() {
        for name in FORMATS.map(|format| format!("requests.{format}")) {
            let [slices, flows] = query(&traced(profiled()("requests crossed"), &name), [
                "SELECT s.name || ' ' || (t.id IN (SELECT id FROM thread_track)) || ' ' || count(*) AS row FROM slice s JOIN track t ON t.id = track_id
                 WHERE s.name IN ('handle', 'audit') AND dur >= 0 GROUP BY s.name, t.id IN (SELECT id FROM thread_track) ORDER BY row",
                "SELECT a.name || '>' || b.name || ' ' || count(*) AS row FROM flow JOIN slice o ON o.id = slice_out JOIN slice b ON b.id = slice_in
                 JOIN slice a ON a.id = iif(o.name = 'child', o.parent_id, o.id) GROUP BY a.name, b.name ORDER BY row",
            ]);
            assert_eq!(slices, ["audit 0 3", "audit 1 3", "handle 0 3", "handle 1 6"], "{name}");
            assert_eq!(
                flows,
                ["batch>row 2", "handle>audit 3", "handle>query 3", "serve>handle 3"],
                "{name}"
            );
        }
    }
}
