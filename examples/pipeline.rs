//! Builds a word index over the files and folders given, by default this repository's sources.
//!
//! It records itself to `trace.json` and prints the report. With `--features nvtx-dlopen` or
//! `nvtx`, Nsight Systems sees the same ranges. `fill` and `sort` run thousands of times under
//! `Seq`, and those calls are in neither.

use range_core::{Metric, NvtxIterator, Par, Policy, Seq, nvtx_ids, nvtx_range};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io, thread};

nvtx_ids! {
    /// Waits for the next file to be read from disk.
    static READ = "read file", domain = "io", color = "orange";

    /// One thread's share of a parallel algorithm. The payload is its number of items.
    static SHARE = "share of work", color = 0x76B900;
}

static READING: Metric = Metric::new();
static COMPUTING: Metric = Metric::new();

/// Says where an algorithm's work runs.
trait Executor: Policy + Copy {
    /// Calls `work` on parts of `items`, each with the index where it starts.
    fn split<T: Send>(self, items: &mut [T], work: impl Fn(usize, &mut [T]) + Sync);
}

impl Executor for Seq {
    fn split<T: Send>(self, items: &mut [T], work: impl Fn(usize, &mut [T]) + Sync) {
        work(0, items);
    }
}

impl Executor for Par {
    fn split<T: Send>(self, items: &mut [T], work: impl Fn(usize, &mut [T]) + Sync) {
        let threads = thread::available_parallelism().map_or(1, usize::from);
        let (size, work) = (items.len().div_ceil(threads).max(1), &work);
        thread::scope(|scope| {
            for (index, part) in items.chunks_mut(size).enumerate() {
                scope.spawn(move || {
                    range_core::name_thread(format_args!("worker {index}"));
                    range_core::nvtx_scope!(id = SHARE, payload = part.len());
                    work(index * size, part);
                });
            }
        });
    }
}

/// Sets each item to a function of its index.
#[nvtx_range(skip_if = Seq, payload = items.len())]
fn fill<T: Send>(executor: impl Executor, items: &mut [T], value: impl Fn(usize) -> T + Sync) {
    executor.split(items, |start, part| {
        for (offset, item) in part.iter_mut().enumerate() {
            *item = value(start + offset);
        }
    });
}

/// Sorts the parts, then merges them.
#[nvtx_range(skip_if = Seq, payload = items.len())]
fn sort<T: Ord + Send>(executor: impl Executor, items: &mut [T]) {
    executor.split(items, |_, part| part.sort_unstable());
    #[nvtx_range("merge sorted parts")]
    items.sort();
}

/// The numbers of the files that a word is in, once for each time.
#[derive(Default)]
struct Postings(Vec<usize>);

impl Postings {
    fn push(&mut self, file: usize, times: usize) {
        let end = self.0.len();
        self.0.resize(end + times, 0);
        fill(Seq, &mut self.0[end..], |_| file);
    }
}

/// Splits one file into its words, in order.
#[nvtx_range(payload = text.len())]
fn tokenize(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 3);
    let mut words: Vec<_> = words.map(str::to_lowercase).collect();
    sort(Seq, &mut words);
    words
}

/// Reads the files, and maps each word to where it occurs.
#[nvtx_range(args(files = paths.len()), metric = COMPUTING, exclude = READING)]
fn index(paths: &[PathBuf]) -> io::Result<HashMap<String, Postings>> {
    let files = paths.iter().map(|path| fs::read(path).map_err(|error| at(path, &error)));
    let files = files.with_metric(&READING).in_nvtx_range(&READ).collect::<io::Result<Vec<_>>>()?;

    let mut words = vec![Vec::new(); files.len()];
    fill(Par, &mut words, |file| tokenize(&String::from_utf8_lossy(&files[file])));

    let mut index: HashMap<_, Postings> = HashMap::new();
    #[nvtx_range("add to index")]
    for (file, words) in words.iter().enumerate() {
        for same in words.chunk_by(String::eq) {
            index.entry(same[0].clone()).or_default().push(file, same.len());
        }
        range_core::nvtx_counter!("distinct words", index.len());
    }
    Ok(index)
}

/// Orders the words by how often they occur, the most common last.
#[nvtx_range(metric = COMPUTING)]
fn rank(index: &HashMap<String, Postings>) -> Vec<(usize, &str)> {
    let mut ranked: Vec<_> = index.iter().map(|(word, at)| (at.0.len(), word.as_str())).collect();
    sort(Par, &mut ranked);
    ranked
}

fn find_files(path: &Path, found: &mut Vec<PathBuf>) -> io::Result<()> {
    if !path.is_dir() {
        found.push(path.to_owned());
        return Ok(());
    }
    for entry in fs::read_dir(path).map_err(|error| at(path, &error))? {
        find_files(&entry?.path(), found)?;
    }
    Ok(())
}

fn at(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

fn main() -> io::Result<()> {
    let mut roots: Vec<_> = env::args_os().skip(1).map(PathBuf::from).collect();
    if roots.is_empty() {
        let crates = ["range-core", "range-macros", "range-trace"];
        roots.extend(
            crates.map(|name| Path::new(env!("CARGO_MANIFEST_DIR")).join(name).join("src")),
        );
    }
    let mut paths = Vec::new();
    roots.iter().try_for_each(|root| find_files(root, &mut paths))?;

    let recording = range_trace::record("trace.json")?;
    let index = index(&paths)?;
    let ranked = rank(&index);
    let summary = recording.finish()?;

    let common: Vec<_> = ranked.iter().rev().take(5).map(|&(_, word)| word).collect();
    println!("{} words in {} files; most often {}", index.len(), paths.len(), common.join(", "));
    println!("{:.1?} reading, {:.1?} computing\n", READING.total(), COMPUTING.total());
    println!("{}\n\n{summary}", summary.tree());
    println!("\nOpen trace.json in Perfetto to see the timeline.");
    Ok(())
}

#[test]
fn the_table_of_ranges_is_fresh() {
    range_core::catalog().in_crate("pipeline").check("docs/ranges.md");
}
