#[derive(range_core::Policy)]
#[policy(extends = Own)]
struct Own;

fn main() {}
