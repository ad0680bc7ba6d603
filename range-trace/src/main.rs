//! The `range-trace` command.

// This runs before the library would start a recording.
ctor::declarative::ctor! {
    #[ctor(unsafe, priority = early)]
    fn before_the_library() {
        range_trace::command::ignore_environment();
    }
}

fn main() -> std::process::ExitCode {
    range_trace::command::main()
}
