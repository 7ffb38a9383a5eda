//! Which lines are a session's own, when others arrive beside them.

use serde_json::json;

use crate::project::Project;

const LINES: [&str; 3] = ["def a():\n    return 1\n\n\n", "def b():\n    return 2\n\n\n", "def c():\n    return 3\n"];
const OWN: (&str, &str) = ("return 1", "return 10");
const THEIRS: (&str, &str) = ("return 3", "return 30");

fn edit(project: &Project, (old, new): (&str, &str)) {
    project.write("a.py", project.read("a.py").replace(old, new));
}

/// On `main`, with a branch `other` on which someone else edited the same file and added one.
fn diverged() -> Project {
    let project = Project::quick("");
    project.write("a.py", LINES.concat()).commit().git(&["switch", "-qc", "other"]);
    edit(&project, THEIRS);
    project.write("theirs.py", "X = 1\n").commit().git(&["switch", "-q", "main"]);
    project
}

fn own_lines(project: &Project) -> Vec<String> {
    let listing = project.json(&["list", "--since-mark"]);
    let places = listing["mutants"].as_array().unwrap().iter();
    let mut places: Vec<_> = places.map(|m| format!("{}:{}", m["file"].as_str().unwrap(), m["line"])).collect();
    places.dedup();
    places
}

#[test]
fn a_pull_merge_or_switch_alone_is_no_change() {
    for arrival in
        [&["pull", "-q", ".", "other"][..], &["merge", "-q", "--no-ff", "--no-commit", "other"], &["switch", "other"]]
    {
        let project = diverged();
        project.write("notes.txt", "from before the session").start().git(arrival);
        assert_eq!(project.stop(), json!({}), "{arrival:?}");
    }
}

#[test]
fn own_lines_stay_own_through_any_way_of_joining() {
    let ways: [&[&[&str]]; 5] = [
        &[&["merge", "-q", "--no-edit", "other"]],
        &[&["merge", "-q", "--no-commit", "other"], &["commit", "-qm", "join"]],
        &[&["pull", "-q", "--rebase", ".", "other"]],
        &[&["switch", "-q", "other"], &["merge", "-q", "--no-edit", "main"]],
        &[&["reset", "-q", "HEAD~"], &["stash", "-q"], &["switch", "-q", "other"], &["stash", "pop", "-q"]],
    ];
    for way in ways {
        let project = diverged();
        edit(project.start(), OWN);
        project.commit();
        way.iter().for_each(|step| _ = project.git(step));
        assert_eq!(own_lines(&project), ["a.py:2"], "{way:?}");
        assert!(project.held().contains("the change to a.py is"), "{way:?}");
    }
}

#[test]
fn work_from_before_the_mark_is_not_the_sessions_when_it_is_committed_or_rebased() {
    let project = diverged();
    project.write("earlier.py", "Y = 1\n").commit();
    edit(&project, ("return 2", "return 20"));
    edit(project.start(), OWN);
    project.commit().git(&["rebase", "-q", "other"]);
    assert_eq!(own_lines(&project), ["a.py:2"]);
}

#[test]
fn an_edit_slipped_into_a_merge_is_own() {
    let project = diverged();
    project.commit().start().git(&["merge", "-q", "--no-commit", "other"]);
    edit(&project, OWN);
    assert_eq!(own_lines(project.commit()), ["a.py:2"]);
}

#[test]
fn without_a_log_everything_counts() {
    let project = diverged();
    project.start().git(&["merge", "-q", "other"]);
    project.git(&["reflog", "expire", "--expire=all", "--all"]);
    assert_eq!(own_lines(&project), ["a.py:10", "theirs.py:1"]);
}

#[test]
fn converted_line_ends_change_nothing() {
    let project = diverged();
    project.git(&["config", "core.autocrlf", "true"]);
    std::fs::remove_file(project.root.join("a.py")).unwrap();
    project.git(&["checkout", "a.py"]);
    project.start().git(&["merge", "-q", "other"]);
    assert!(project.read("a.py").contains("30\r\n"));
    assert_eq!(project.stop(), json!({}));
    edit(&project, OWN);
    assert_eq!(own_lines(&project), ["a.py:2"]);
}
