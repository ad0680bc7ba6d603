//! Does what each argument says, inside a range, and prints the ranges that are then evaluated.

use range_core::{is_enabled, is_listening, nvtx_mark, nvtx_scope, set_enabled, set_filter};

fn say(name: &str) -> &str {
    print!("{name} ");
    name
}

mod io {
    pub fn run() {
        range_core::nvtx_mark!(name = crate::say("io"));
        r#type::run();
    }

    mod r#type {
        pub fn run() {
            range_core::nvtx_mark!(name = crate::say("type"));
        }
    }
}

mod iota {
    pub fn run() {
        range_core::nvtx_mark!(name = format_args!("tiny {}", crate::say("iota")));
    }
}

fn main() {
    for step in std::env::args().skip(1) {
        nvtx_scope!("step");
        let run = || (nvtx_mark!(name = say("root")), io::run(), iota::run(), println!()).0;
        match &*step {
            "on" => set_enabled(true),
            "off" => set_enabled(false),
            "ask" => println!("{} {}", is_enabled(), is_listening()),
            "run" => run(),
            #[cfg(feature = "trace")]
            "capture" => _ = range_trace::capture(run),
            "attach" => {
                let tool = std::env::var("LATE_TOOL").unwrap();
                // SAFETY: there is one thread.
                unsafe { std::env::set_var("NVTX_INJECTION64_PATH", tool) };
                range_core::nvtx::attach();
            }
            filter => set_filter(filter).unwrap_or_else(|error| println!("{error}")),
        }
    }
}
