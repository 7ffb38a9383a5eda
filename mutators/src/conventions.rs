//! What names and texts mean by habit, in every language.

/// A version with one of these in its name is a rule of the product, and not its label.
const REQUIREMENTS: &[&str] =
    &["api", "min", "max", "protocol", "schema", "format", "required", "supported", "default", "target", "spec"];

/// Whether a constant, such as `APP_VERSION = "1.2.3"`, only labels a release.
pub(crate) fn labels_release(name: &str, literal: &str) -> bool {
    let name = name.to_lowercase();
    let parts: Vec<_> = literal.trim_matches(['"', '\'']).split('.').collect();
    name.trim_end_matches('_').ends_with("version")
        && !REQUIREMENTS.iter().any(|word| name.contains(word))
        && parts.len() >= 3
        && parts[..3].iter().all(|part| part.starts_with(|letter: char| letter.is_ascii_digit()))
}

/// Whether a statement says that it cannot be reached.
pub(crate) fn claims_unreachable(statement: &str) -> bool {
    let claims = ["unreachable", "assert_never", "assert False", "raise AssertionError"];
    claims.iter().any(|claim| statement.trim_start_matches("typing.").starts_with(claim))
}

/// Whether a call flushes standard output or error, which the end of the process does as well.
pub(crate) fn flushes_console(call: &str) -> bool {
    let stream = call.strip_suffix(".flush()").unwrap_or_default().trim_end_matches("()");
    stream.ends_with("stdout") || stream.ends_with("stderr")
}
