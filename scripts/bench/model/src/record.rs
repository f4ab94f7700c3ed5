//! The measurements: counts, the time of each finding, and a sample of transactions to replay.
//!
//! Writes `summary.json` and `transactions.jsonl` in the working directory, and ends the process
//! `BENCH_SECONDS` after the first action.

use crate::{setting, Account, Key, Meta, Vm};
use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufWriter, Write};
use std::time::{Instant, SystemTime, UNIX_EPOCH};

pub struct Outcome {
    pub success: bool,
    pub panicked: bool,
    /// A hash of the error and of the compute units consumed.
    signature: u64,
}

impl Outcome {
    /// Reads the end of the logs, since neither peer reports compute units for every transaction.
    pub fn new<'a>(success: bool, logs: impl DoubleEndedIterator<Item = &'a str>) -> Self {
        let (mut hasher, mut panicked) = (DefaultHasher::new(), false);
        for line in logs.rev() {
            if let Some((_, error)) = line.split_once(" failed: ") {
                error.hash(&mut hasher);
                panicked |= error.contains("Panicked");
            } else if let Some((_, units)) = line.split_once(" consumed ") {
                units.hash(&mut hasher);
                break;
            }
        }
        Self { success, panicked, signature: hasher.finish() }
    }
}

struct Recorder {
    budget: f64,
    /// When the first action began, on the monotonic clock and on the wall clock.
    started: Option<(Instant, SystemTime)>,
    transactions: u64,
    successes: u64,
    sequences: u64,
    bugs: Vec<(&'static str, f64)>,
    unreported: Option<&'static str>,
    seen: HashMap<u64, u64>,
    dump_all: bool,
    dump: BufWriter<File>,
}

thread_local! {
    static RECORDER: RefCell<Recorder> = RefCell::new(Recorder {
        budget: setting("BENCH_SECONDS"),
        started: None,
        transactions: 0,
        successes: 0,
        sequences: 0,
        bugs: Vec::new(),
        unreported: None,
        seen: HashMap::new(),
        dump_all: std::env::var_os("BENCH_DUMP_ALL").is_some(),
        dump: BufWriter::new(File::create("transactions.jsonl").expect("cannot create the dump")),
    });
}

impl Recorder {
    fn seconds(&self) -> f64 {
        self.started.map_or(0.0, |(start, _)| start.elapsed().as_secs_f64())
    }

    /// Counts a transaction, and says whether to dump it.
    ///
    /// Two paths can cost the same, so each kind is dumped at its 1st, 2nd, 4th... occurrence.
    fn count(&mut self, kind: u64, success: bool) -> bool {
        if self.started.is_some() {
            self.transactions += 1;
            self.successes += u64::from(success);
        }
        let seen = self.seen.entry(kind).or_default();
        *seen += 1;
        self.dump_all || seen.is_power_of_two()
    }

    fn finish(&mut self, started: SystemTime) -> ! {
        let bugs = self.bugs.iter().map(|(name, at)| format!(r#""{name}":{at}"#));
        let summary = format!(
            r#"{{"started":{},"seconds":{},"transactions":{},"successes":{},"sequences":{},"peak_rss_kib":{},"bugs":{{{}}}}}"#,
            started.duration_since(UNIX_EPOCH).unwrap().as_secs_f64(),
            self.seconds(),
            self.transactions,
            self.successes,
            self.sequences,
            peak_rss_kib(),
            bugs.collect::<Vec<_>>().join(","),
        );
        self.dump.flush().expect("cannot write the dump");
        std::fs::write("summary.json", summary).expect("cannot write the summary");
        std::process::exit(0)
    }
}

/// Not from `getrusage`, whose figure includes the memory of the parent that forked this process.
fn peak_rss_kib() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("cannot read the status");
    let mut words = status.split_whitespace().skip_while(|word| *word != "VmHWM:");
    words.nth(1).and_then(|size| size.parse().ok()).expect("no VmHWM")
}

/// Call before each action, with the number of sequences begun so far.
pub fn begin_action(sequences: u64) {
    RECORDER.with_borrow_mut(|recorder| {
        let now = || (Instant::now(), SystemTime::now());
        let (_, started) = *recorder.started.get_or_insert_with(now);
        recorder.sequences = sequences;
        if recorder.seconds() >= recorder.budget {
            recorder.finish(started);
        }
    });
}

/// States an invariant, under the name of the bug that breaks it.
pub fn expect(holds: bool, bug: &'static str) {
    if holds {
        return;
    }
    RECORDER.with_borrow_mut(|recorder| {
        if recorder.bugs.iter().all(|(name, _)| *name != bug) {
            recorder.bugs.push((bug, recorder.seconds()));
            recorder.unreported = Some(bug);
        }
    });
}

/// A bug just seen for the first time.
///
/// The peer hears of each bug once, as if its user then muted it. Otherwise a shallow bug would have
/// it spend the run on writing crash reports.
pub fn new_bug() -> Option<&'static str> {
    RECORDER.with_borrow_mut(|recorder| recorder.unreported.take())
}

/// Sends one instruction as a transaction, and says whether it succeeded.
pub fn send(vm: &mut impl Vm, program: &Key, metas: &[Meta], data: &[u8]) -> bool {
    send_as(vm, program, metas, data, data.first()).success
}

/// `send`, for calls whose paths differ by more than their cost shows: `kind` tells them apart.
pub fn send_as(vm: &mut impl Vm, program: &Key, metas: &[Meta], data: &[u8], kind: impl Hash) -> Outcome {
    let writable = metas.iter().filter(|meta| meta.writable);
    let before: Vec<_> = writable.map(|meta| (meta.key, vm.account(&meta.key))).collect();
    let outcome = vm.execute(program, metas, data);
    let mut hasher = DefaultHasher::new();
    (kind, outcome.signature).hash(&mut hasher);
    RECORDER.with_borrow_mut(|recorder| {
        if recorder.count(hasher.finish(), outcome.success) {
            let (seconds, (slot, timestamp)) = (recorder.seconds(), vm.clock());
            let describe = |meta: &Meta| match before.iter().find(|(key, _)| *key == meta.key) {
                Some((_, account)) => account_json(meta, account),
                None => account_json(meta, &vm.account(&meta.key)),
            };
            writeln!(
                recorder.dump,
                r#"{{"seconds":{seconds},"success":{},"slot":{slot},"timestamp":{timestamp},"program":"{}","data":"{}","accounts":[{}]}}"#,
                outcome.success,
                hex(program),
                hex(data),
                metas.iter().map(describe).collect::<Vec<_>>().join(","),
            )
            .expect("cannot write the dump");
        }
    });
    outcome
}

/// Programs and sysvars belong to the VM that replays, so their state is left out.
fn account_json(meta: &Meta, account: &Account) -> String {
    const RUNTIME_OWNERS: [Key; 4] = [
        crate::address("NativeLoader1111111111111111111111111111111"),
        crate::address("BPFLoader2111111111111111111111111111111111"),
        crate::address("BPFLoaderUpgradeab1e11111111111111111111111"),
        crate::address("Sysvar1111111111111111111111111111111111111"),
    ];
    let Account { lamports, owner, data } = account;
    let state = if RUNTIME_OWNERS.contains(owner) {
        "null".into()
    } else {
        format!(r#"[{lamports},"{}","{}"]"#, hex(owner), hex(data))
    };
    format!(r#"["{}",{},{},{state}]"#, hex(&meta.key), meta.signer, meta.writable)
}

fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.map(|digit| b"0123456789abcdef"[digit as usize] as char).collect()
}
