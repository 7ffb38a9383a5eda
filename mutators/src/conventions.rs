//! What names and texts mean by habit, in every language.

/// A version with one of these in its name is a rule of the product, and not its label.
const REQUIREMENTS: &[&str] =
    &["api", "min", "max", "protocol", "schema", "format", "required", "supported", "default", "target", "spec"];
const PARTS: &[&str] = &["major", "minor", "patch", "micro", "build"];

/// Whether a constant, such as `APP_VERSION = "1.2.3"` or `VERSION_MINOR = 2`, only labels a release.
pub(crate) fn labels_release(name: &str, literal: &str) -> bool {
    let name = name.to_lowercase().replace('_', "");
    let Some((before, after)) = name.split_once("version") else { return false };
    let numbers: Vec<_> = literal.trim_matches(['"', '\'']).split('.').take(3).collect();
    let is_part = PARTS.contains(&&*[before, after].concat());
    let is_whole = after.is_empty() && numbers.len() == 3 && !REQUIREMENTS.iter().any(|word| before.contains(word));
    (is_part || is_whole) && numbers.iter().all(|number| number.starts_with(|letter: char| letter.is_ascii_digit()))
}

/// Whether a statement says that it cannot be reached.
pub(crate) fn claims_unreachable(statement: &str) -> bool {
    let claims = ["unreachable", "assert_never", "assert False", "raise AssertionError"];
    claims.iter().any(|claim| statement.trim_start_matches("typing.").starts_with(claim))
}

/// Whether code reads a clock so fine that nothing is ever equal to it.
pub(crate) fn reads_fine_clock(code: &str) -> bool {
    let readings = ["time.monotonic()", "time.perf_counter()", "Instant::now()", "SystemTime::now()", ".elapsed()"];
    readings.iter().any(|reading| code.ends_with(reading))
}

/// Whether a call flushes standard output or error, which the end of the process does as well.
pub(crate) fn flushes_console(call: &str) -> bool {
    let stream = call.strip_suffix(".flush()").unwrap_or_default().trim_end_matches("()");
    stream.ends_with("stdout") || stream.ends_with("stderr")
}
