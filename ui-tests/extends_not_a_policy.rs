#[derive(range_core::Policy)]
#[policy(extends = u8)]
struct Own;

fn main() {}
