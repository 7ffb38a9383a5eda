//! Seeded damage to diffs, hook payloads and the worker protocol: no panic, and never a pass for an untested change.

use std::io::Write;
use std::process::{Output, Stdio};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::json;

use crate::project::{Project, stderr, stdout};

const SCRAPS: &[&[u8]] = &[
    b"",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"\"",
    b"\\",
    b"../",
    b"/",
    b"-",
    b"+",
    b"0",
    b"99999999999999999999",
    b"@@ -1,9 +0,0 @@\n",
    b"diff --git ",
    b"\\ No newline at end of file\n",
    b"[[[[",
    b"null",
];

/// The same on every run.
fn damaged(text: &[u8], count: usize) -> Vec<Vec<u8>> {
    let (edits, mut runner) = (vec((any::<Index>(), 0..12usize, select(SCRAPS)), 1..3), TestRunner::deterministic());
    let version = |_| {
        let mut text = text.to_vec();
        for (at, length, scrap) in edits.new_tree(&mut runner).unwrap().current() {
            let start = at.index(text.len());
            text.splice(start..text.len().min(start + length), scrap.iter().copied());
        }
        text
    };
    (0..count).map(version).collect()
}

#[track_caller]
fn assert_orderly(output: &Output, codes: &[i32], input: &[u8]) {
    let is_orderly =
        output.status.code().is_some_and(|code| codes.contains(&code)) && !stderr(output).contains("panicked");
    assert!(is_orderly, "{}: {}{}\n{}", output.status, stdout(output), stderr(output), String::from_utf8_lossy(input));
}

fn diffs(count: usize) {
    let project = Project::weak();
    project.git(&["add", "-A"]);
    let file = project.home.path().join("change.diff");
    let whole = project.git(&["diff", "--cached", "shop"]);
    std::fs::write(&file, whole.trim_end()).unwrap();
    assert_eq!(project.mutated_files(&["--diff", file.to_str().unwrap()]), ["shop/fees.py"]);
    for diff in damaged(whole.as_bytes(), count) {
        std::fs::write(&file, &diff).unwrap();
        let output = project.diffmut(&["list", "--format", "json", "--diff", file.to_str().unwrap()]);
        assert_orderly(&output, &[0, 2, 3], &diff);
        // What is accepted must still show the change.
        let is_seen = !output.status.success() || stdout(&output).contains("total >= 50");
        assert!(is_seen, "{}\n{}", String::from_utf8_lossy(&diff), stdout(&output));
    }
}

fn payloads(count: usize) {
    let project = Project::empty();
    project.commit();
    let before = project.git(&["status", "--porcelain"]);
    for event in ["SessionStart", "Stop", "PreToolUse"] {
        let payload = json!({
            "hook_event_name": event, "session_id": "a/../b", "cwd": project.root, "agent_type": "diffmut-verifier",
            "stop_hook_active": false, "tool_name": "Bash", "tool_input": { "command": "git diff 'a' | cat" },
        });
        for payload in damaged(payload.to_string().as_bytes(), count) {
            let mut command = project.diffmut_command(&["hook"]);
            let mut hook = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
            hook.stdin.take().unwrap().write_all(&payload).unwrap();
            let output = hook.wait_with_output().unwrap();
            assert_orderly(&output, &[0, 1, 2], &payload);
            assert!(output.stdout.is_empty() || serde_json::from_slice::<serde_json::Value>(&output.stdout).is_ok());
        }
    }
    assert_eq!(project.git(&["status", "--porcelain"]), before);
}

fn messages(count: usize) {
    let mut project = Project::weak();
    project.write("tests/conftest.py", include_str!("fuzz/conftest.py"));
    for seed in (0..count).map(|seed| seed.to_string()) {
        project.environment.insert("FUZZ_SEED".into(), seed.clone());
        assert_orderly(&project.diffmut(&["--budget", "3s"]), &[1, 3], seed.as_bytes());
    }
}

#[test]
fn a_damaged_diff_is_refused_or_still_shows_the_change() {
    diffs(40);
}

#[test]
fn a_damaged_hook_payload_does_no_harm() {
    payloads(10);
}

#[test]
fn a_damaged_message_from_a_worker_gives_no_pass() {
    messages(3);
}

#[test]
#[ignore = "slow: the same with many more seeds"]
fn much_damage() {
    diffs(1000);
    payloads(200);
    messages(60);
}
