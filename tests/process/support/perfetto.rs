//! Asking Perfetto's real trace processor about a file. `PERFETTO_UI` is the folder of a build of
//! Perfetto's UI, which has the processor as WebAssembly.

use super::{ROOT, scratch};
use prost::Message;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

const APPEND: u32 = 1;
const FINALIZE: u32 = 2;
const QUERY: u32 = 3;

crate::message::messages! {
    message Stream {
        repeated message calls = 1: Vec<Call>;
    }

    message Call {
        optional uint64 number = 1: Option<u64>;
        implicit uint32 method = 2: u32;
        optional bytes data = 101: Option<Vec<u8>>;
        optional message sql = 103: Option<String>;
        optional message appended = 201: Option<Appended>;
        optional message answer = 203: Option<Answer>;
        optional message final_error = 212: Option<String>;
    }

    message Appended {
        implicit string error = 2: String;
    }

    message Answer {
        implicit string error = 2: String;
        repeated message batches = 3: Vec<Batch>;
    }

    message Batch {
        implicit string texts = 5: String;
    }
}

/// The rows of queries that each give one column of text. The import must have had no error.
#[track_caller]
pub fn query<const N: usize>(trace: &Path, queries: [&str; N]) -> [Vec<String>; N] {
    let errors = "SELECT name || ' ' || value FROM stats WHERE severity != 'info' AND value > 0";
    let mut calls = vec![
        Call { method: APPEND, data: Some(fs::read(trace).unwrap()), ..Call::default() },
        Call { method: FINALIZE, ..Call::default() },
    ];
    // A row that no query gives parts one's rows from the next one's.
    let all = [errors].into_iter().chain(queries).flat_map(|sql| [sql, "SELECT char(30)"]);
    calls.extend(all.map(|sql| Call { method: QUERY, sql: Some(sql.into()), ..Call::default() }));
    calls.iter_mut().zip(0..).for_each(|(call, number)| call.number = Some(number));
    let requests = scratch("requests");
    fs::write(&requests, Stream { calls }.encode_to_vec()).unwrap();

    let mut node = Command::new("node");
    node.arg(Path::new(ROOT).join("tests/process/support/perfetto.cjs"));
    node.arg(env::var_os("PERFETTO_UI").expect("scripts/test sets PERFETTO_UI"));
    let output = node.stdin(fs::File::open(requests).unwrap()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let mut rows = Vec::new();
    for reply in Stream::decode(&*output.stdout).unwrap().calls {
        let Answer { error, batches } = reply.answer.unwrap_or_default();
        let errors = [
            error,
            reply.appended.unwrap_or_default().error,
            reply.final_error.unwrap_or_default(),
        ];
        assert_eq!(errors.concat(), "", "{}", trace.display());
        rows.extend(
            batches.iter().flat_map(|batch| batch.texts.split_terminator('\0').map(String::from)),
        );
    }
    let mut answers = rows.split(|row| row == "\u{1E}").map(<[_]>::to_vec);
    assert_eq!(answers.next().unwrap(), [""; 0], "import errors in {}", trace.display());
    [(); N].map(|()| answers.next().unwrap())
}
