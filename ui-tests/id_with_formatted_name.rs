range_core::nvtx_ids! {
    /// Reads.
    static READ = "read {path}";
}

fn main() {}
