//! The command `cargo ranges`.

fn main() -> std::process::ExitCode {
    cargo_ranges::cargo_ranges()
}
