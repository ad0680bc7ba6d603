//! The command `range-trace`.

fn main() -> std::process::ExitCode {
    cargo_ranges::range_trace()
}
