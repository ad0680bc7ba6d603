//! The tracing layer, and every kind of listener at once.

use crate::support::nsys::Profile;
use crate::support::roctx::Roctx;
use crate::support::tool::{Tool, count};
use crate::support::{Build, Run, command, scratch, trace};
use std::path::PathBuf;

fn program(name: &str) -> PathBuf {
    Build::debug(&format!("{},roctx,trace,spans", super::FEATURE)).program(name)
}

#[test]
#[ignore = "needs libclang"]
fn with_no_tool_the_layer_formats_and_allocates_nothing() {
    assert_eq!(command(program("spans")).arg("idle").succeeds().out, "0 more\n");
}

#[test]
#[ignore = "needs libclang"]
fn the_filter_takes_the_target_as_the_module() {
    let (tool, mut spans) = (Tool::new(), command(program("spans")));
    let calls = tool.calls(spans.env("NVTX_RANGE_FILTER", "model"));
    assert_eq!([count(&calls, "push"), count(&calls, "push - #stored")], [10, 10], "{calls:?}");
}

#[test]
#[ignore = "needs libclang"]
fn five_listeners_balance_at_once_under_any_interleaving() {
    let (tool, roctx, chaos) =
        (Tool::new(), Roctx::new("librocprofiler-sdk-roctx.so"), program("chaos"));
    for seed in 0..10 {
        let (file, mut program) = (scratch("whole.json"), command(&chaos));
        program.arg(seed.to_string()).arg(scratch("part")).env("NVTX_RANGE_TRACE", &file);
        program
            .env("ROCPROF_MARKER_API_TRACE", "1")
            .env("LD_LIBRARY_PATH", roctx.library.parent().unwrap());
        let (nvtx, printed) = tool.calls_and_output(roctx.watch(&mut program));
        let [nvtx, roctx] =
            [nvtx, roctx.calls()].map(|calls| count(&calls, "push") + count(&calls, "start"));
        let events = trace::events(&file);
        let is_range = |event: &&serde_json::Value| {
            let is_extra =
                ["life of", "range continues"].iter().any(|tag| !event["args"][tag].is_null());
            (event["ph"] == "B" || event["ph"] == "b") && !is_extra
        };
        let recorded = events.iter().filter(is_range).count();
        // The program has checked that `stats()` and its own backend balance, and prints their counts.
        assert_eq!(printed.out, format!("{nvtx} {nvtx}\n"), "seed {seed}");
        assert!(
            nvtx > 100 && [roctx, recorded] == [nvtx; 2] && trace::names(&events).contains(&"span"),
            "seed {seed}"
        );
    }
}

mod nsys {
    use super::*;

    #[test]
    #[ignore = "needs Nsight Systems"]
    fn recording_nothing_or_empty_text_leaves_the_range_whole() {
        let profile = Profile::of(&program("spans"), &[], &["empty"]);
        assert_eq!(profile.query("SELECT count(end) FROM ranges WHERE name = 'request'"), ["1"]);
    }

    #[test]
    #[ignore = "needs Nsight Systems"]
    fn each_entry_of_a_span_and_each_poll_is_a_range() {
        let profile = Profile::of(&program("spans"), &[], &[]);
        let inside = |outer, inner| {
            profile.query(&format!(
                "SELECT count(DISTINCT o.start) FROM ranges o JOIN ranges i USING (globalTid)
                 WHERE o.name = '{outer}' AND o.eventType = 59 AND i.name LIKE '{inner}' AND i.start BETWEEN o.start AND o.end"
            ))
        };
        assert_eq!([inside("stored", "marked"), inside("task", "poll _")], [["10"], ["3"]]);
        // The fourth poll finishes the task, and tracing enters the span once more to drop it.
        let counts = "SELECT name, count(*), count(end) FROM ranges WHERE name IN ('stored', 'task') GROUP BY name";
        assert_eq!(profile.query(counts), ["stored|10|10", "task|5|5"]);
        let values = profile.query(
            "SELECT DISTINCT jsonText FROM ranges WHERE name IN ('stored', 'late') ORDER BY start",
        );
        assert!(
            values[0].contains("\"http.status\":200") && values[1].contains("\"status\":\"done\""),
            "{values:?}"
        );
    }
}
