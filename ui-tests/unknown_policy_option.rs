#[derive(range_core::Policy)]
#[policy(extend = range_core::Seq)]
struct Own;

fn main() {}
