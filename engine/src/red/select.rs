//! Which tests a change wrote or edited, told from the text by names and indentation alone.

use diffmut_runners::Test;

/// Whether `wanted` is the test's file, its whole name, or the end of it, with or without parameters.
pub(super) fn is_named(test: &Test, wanted: &str) -> bool {
    let wanted = wanted.trim_start_matches("./");
    let ends =
        |name: &str| name.strip_suffix(wanted).is_some_and(|rest| rest.is_empty() || rest.ends_with([':', '.', '/']));
    let holds = test.function.strip_prefix(wanted).is_some_and(|rest| rest.starts_with("::"));
    holds || ends(&test.file) || ends(&test.function) || ends(&test.name)
}

/// A test whose definition cannot be found, such as an inherited one, counts only in a new file.
pub(super) fn is_changed(test: &Test, old: Option<&str>, new: &str) -> bool {
    old.is_none() || edited(test, old, new).is_some()
}

/// For a test whose runner cannot say which file holds it: whether this one does, under an attribute, and edits it.
pub(super) fn is_changed_here(test: &Test, old: Option<&str>, new: &str) -> bool {
    edited(test, old, new).is_some_and(|text| text.starts_with("#[") && text.contains("test"))
}

fn edited(test: &Test, old: Option<&str>, new: &str) -> Option<String> {
    let name = test.function.strip_prefix(&test.file).unwrap_or(&test.function);
    let parts: Vec<_> = name.split("::").flat_map(|part| part.split('.')).filter(|part| !part.is_empty()).collect();
    definition(new, &parts).filter(|now| old.and_then(|old| definition(old, &parts)).as_ref() != Some(now))
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_remark(line: &str) -> bool {
    let line = line.trim();
    line.is_empty() || line.starts_with("//") || line.starts_with('#') && !line.starts_with("#[")
}

/// The text of the innermost of some nested names, without layout or comment lines.
fn definition(text: &str, names: &[&str]) -> Option<String> {
    let all: Vec<_> = text.lines().filter(|line| !is_remark(line)).collect();
    let (last, outer) = names.split_last()?;
    // Outer names may be those of folders and modules, which the file does not hold.
    let around = outer
        .iter()
        .filter(|name| *name != last)
        .fold(&all[..], |lines, name| block(lines, name, false).filter(|b| b.len() > 1).unwrap_or(lines));
    let own = block(around, last, true).or_else(|| block(&all, last, true))?;
    Some(own.iter().flat_map(|line| line.split_whitespace()).collect())
}

/// The outermost line that has the name, with all that hangs under it and, if `marked`, the decorators above it.
fn block<'a, 'b>(lines: &'a [&'b str], name: &str, marked: bool) -> Option<&'a [&'b str]> {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let has_name = |line: &str| {
        line.match_indices(name)
            .any(|(at, _)| !line[..at].ends_with(is_word) && !line[at + name.len()..].starts_with(is_word))
    };
    // An import has the name too, but no parameters.
    let call = format!("{name}(");
    let header = (0..lines.len())
        .filter(|&at| has_name(lines[at]))
        .min_by_key(|&at| (marked && !lines[at].contains(&call), indent(lines[at])))?;
    let depth = indent(lines[header]);
    let hangs =
        |line: &str| indent(line) > depth || indent(line) == depth && line.trim_start().starts_with([')', ']', '}']);
    let end = header + 1 + lines[header + 1..].iter().take_while(|line| hangs(line)).count();
    let openers = (0..header).rev().filter(|&at| !hangs(lines[at]));
    let decorators = openers.take_while(|&at| marked && lines[at].trim_start().starts_with(['@', '#']));
    Some(&lines[decorators.last().unwrap_or(header)..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "\
@cases(
    1,
)
def test_a(n):
    assert n

class One:
    def test_b(self):
        assert 1

class Two:
    def test_b(self):
        assert 2
";

    fn changed(new: &str) -> Vec<&'static str> {
        let test = |name: &str| {
            let function = format!("t.py::{name}");
            Test { id: function.clone(), name: function.clone(), function, file: "t.py".into(), realm: 0 }
        };
        ["test_a", "One::test_b", "Two::test_b"]
            .into_iter()
            .filter(|name| is_changed(&test(name), Some(OLD), new))
            .collect()
    }

    #[test]
    fn only_the_edited_test_counts() {
        assert_eq!(changed(&OLD.replace("    1,", "    1, 2,")), ["test_a"]);
        assert_eq!(changed(&OLD.replace("assert 2", "assert 3")), ["Two::test_b"]);
        assert!(changed(&OLD.replace("    assert n", "    # why\n\n    assert  n")).is_empty());
    }
}
