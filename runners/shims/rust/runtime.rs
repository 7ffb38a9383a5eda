//! What instrumented Rust calls: the switches, the probes and the loop counter.
//!
//! It is compiled by the project's own rustc, so it keeps to what old releases have. It never calls the
//! global allocator, which tests may watch.
//! A process finds its run's files by a variable or, if that was cleared, by its session id.

use std::cell::Cell;
use std::io::{Cursor, Write};
use std::os::raw::{c_char, c_int};
use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use std::time::{Duration, Instant};

extern "C" {
    fn getenv(name: *const c_char) -> *const c_char;
    fn atol(text: *const c_char) -> std::os::raw::c_long;
    fn getsid(process: c_int) -> c_int;
    fn fopen(path: *const c_char, mode: *const c_char) -> *mut u8;
    fn fscanf(file: *mut u8, format: *const c_char, ...) -> c_int;
    fn fwrite(data: *const u8, size: usize, count: usize, file: *mut u8) -> usize;
    fn fclose(file: *mut u8) -> c_int;
    fn _exit(code: c_int) -> !;
}

const KEYS: usize = 1 << 18;
/// Machine code passes any count quickly, so a loop past its budget also gets this long to end.
const GRACE: Duration = Duration::from_millis(400);

#[allow(clippy::declare_interior_mutable_const)]
const ZERO: AtomicU8 = AtomicU8::new(0);
static ACTIVE: [AtomicU8; KEYS] = [ZERO; KEYS];
/// Zero until a key has been reported, and then its variant plus one.
static KNOWN: [AtomicU8; KEYS] = [ZERO; KEYS];
static SESSION: AtomicU64 = AtomicU64::new(0);
static BUDGET: AtomicU64 = AtomicU64::new(0);
static REPORTING: AtomicBool = AtomicBool::new(false);

thread_local! {
    static ROUNDS: Cell<u64> = const { Cell::new(0) };
    static OVERDUE_SINCE: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// The number of the site's active mutant, or 0. The caller's `option_env!` is there for the line that it leaves in
/// rustc's dependency file, which shows that the site was compiled.
pub fn at(key: usize, _mark: Option<&str>) -> u8 {
    variant(key)
}

fn variant(key: usize) -> u8 {
    match KNOWN[key].load(Relaxed) {
        0 => first_use(key),
        known => known - 1,
    }
}

/// Reports that a watched expression is about to run.
pub fn enter(key: usize) -> usize {
    variant(key);
    key
}

pub fn truth(key: usize, value: bool) -> bool {
    variant(key + 2 - value as usize);
    value
}

pub fn differs(key: usize, original: bool, mutated: bool) -> bool {
    truth(key, original != mutated);
    original
}

pub fn round() {
    let rounds = ROUNDS.with(|rounds| rounds.replace(rounds.get() + 1)) + 1;
    if rounds % 1024 == 0 {
        check_rounds(rounds);
    }
}

#[cold]
fn check_rounds(rounds: u64) {
    start();
    match BUDGET.load(Relaxed) {
        0 if rounds.is_power_of_two() && REPORTING.load(Relaxed) => report(format_args!("r{} ", rounds * 2)),
        budget if budget > 0 && rounds > budget => {
            let since = OVERDUE_SINCE.with(|since| {
                since.set(since.get().or_else(|| Some(Instant::now())));
                since.get()
            });
            if since.map_or(false, |since| since.elapsed() > GRACE) {
                report(format_args!("endless "));
                unsafe { _exit(70) }
            }
        }
        _ => {}
    }
}

#[cold]
fn first_use(key: usize) -> u8 {
    start();
    let variant = ACTIVE[key].load(Relaxed);
    KNOWN[key].store(variant + 1, Relaxed);
    if REPORTING.load(Relaxed) {
        report(format_args!("{} ", key));
    }
    variant
}

fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| unsafe {
        let named = getenv(concat!(env!("DIFFMUT_SESSION_VARIABLE"), "\0").as_ptr().cast());
        SESSION.store(if named.is_null() { getsid(0) as u64 } else { atol(named) as u64 }, Relaxed);
        let file = open("switches", b"r\0");
        if file.is_null() {
            return;
        }
        let next = || {
            let mut number = 0u64;
            Some(()).filter(|()| fscanf(file, b"%llu\0".as_ptr().cast(), &mut number) == 1).map(|()| number)
        };
        BUDGET.store(next().unwrap_or(0), Relaxed);
        REPORTING.store(next() == Some(1), Relaxed);
        while let (Some(site), Some(variant)) = (next(), next()) {
            ACTIVE[site as usize].store(variant as u8, Relaxed);
        }
        fclose(file);
    });
}

fn open(name: &str, mode: &[u8]) -> *mut u8 {
    let mut path = [0u8; 4096];
    let _ = write!(&mut path[..4095], "{}/{}.{}", env!("DIFFMUT_STATE"), SESSION.load(Relaxed), name);
    unsafe { fopen(path.as_ptr().cast(), mode.as_ptr().cast()) }
}

fn report(word: std::fmt::Arguments) {
    let mut text = [0u8; 32];
    let mut cursor = Cursor::new(&mut text[..]);
    let _ = cursor.write_fmt(word);
    let (length, file) = (cursor.position() as usize, open("reports", b"a\0"));
    if !file.is_null() {
        unsafe {
            fwrite(text.as_ptr(), 1, length, file);
            fclose(file);
        }
    }
}
