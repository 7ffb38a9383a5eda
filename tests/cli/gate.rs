//! When the gate holds a turn, and what it says in each client's protocol.

use serde_json::{Value, json};

use crate::project::{FEE, Project, STRONG, WEAK};
use crate::session::warning;

fn changed(settings: &str) -> Project {
    let project = Project::quick(settings);
    project.start().write("notes.txt", "b\n");
    project
}

#[test]
fn a_turn_is_held_until_its_change_passes_and_then_the_mark_moves() {
    let project = Project::python();
    project.commit().start().write("shop/__init__.py", "").write("shop/fees.py", FEE).write("tests/test_fees.py", WEAK);
    assert!(project.held().ends_with("Run `diffmut --since-mark`."));
    assert_eq!(project.verify(&["--since-mark"]).verdict(), "fail");
    assert!(project.held().contains("- shop/fees.py:2: no test checks this boundary"));
    project.write("tests/test_fees.py", STRONG).verify(&["--since-mark"]);
    assert_eq!(project.stop(), json!({}));

    project.write("shop/fees.py", format!("{FEE}\nLIMIT = 3  # diffmut: ignore only for the manual\n"));
    assert!(project.held().contains("shop/fees.py changed after the last run"));
    assert_eq!(project.mutated_files(&["--since-mark"]), ["shop/fees.py"]);
    assert!(project.json(&["list", "--since-mark"])["mutants"].as_array().unwrap().iter().all(|m| m["line"] == 6));
    // A plain run starts before the mark, and covers the increment too.
    assert_eq!(project.verify(&[]).verdict(), "pass");
    assert!(warning(&project.stop()).contains("shop/fees.py:6: only for the manual"));
}

#[test]
fn a_pass_of_something_else_does_not_count() {
    let project = changed("");
    project.expect(&["--since-mark", "--", "-k", "easy"], 0, "pass");
    assert!(project.held().contains("test arguments"));
    project.commit().expect(&["--base", "HEAD"], 0, "pass");
    assert!(project.held().contains("did not cover"));
    project.write("diffmut.toml", "test_command = \"true\"\n[gate]\nmode = \"off\"\n").expect(&["--all"], 0, "pass");
    assert!(project.held().contains("other settings"));
    project.expect(&["--since-mark"], 0, "pass");
    assert!(warning(&project.stop()).contains("changed diffmut.toml"));
}

#[test]
fn going_back_to_the_base_is_a_change_that_a_plain_run_does_not_cover() {
    let project = Project::quick("");
    project.write("a.py", "import os\n").commit().write("a.py", "import sys\n").start();
    project.write("a.py", "import os\nimport re\n").expect(&[], 0, "pass");
    assert!(project.held().contains("did not cover"));
}

#[test]
fn neither_a_clean_nor_a_second_start_nor_broken_settings_open_the_gate() {
    let project = changed("");
    project.git(&["clean", "-xdf"]);
    project.start().write("diffmut.toml", "[gate");
    assert!(!project.held().is_empty());
}

#[test]
fn the_hold_limit_is_a_setting_and_a_later_idle_turn_is_free() {
    let project = changed("[gate]\nmax_holds = 1\n");
    assert!(!project.held().is_empty());
    // A client announces the hold's reason as a prompt.
    project.hook("UserPromptSubmit", json!({}));
    assert!(warning(&project.stop()).contains("NOT verified; the gate will not hold"));
    assert_eq!(project.stop(), json!({}));
    project.write("notes.txt", "the user's own edit").hook("UserPromptSubmit", json!({}));
    assert!(warning(&project.stop()).contains("older than this turn"));
    assert!(project.write("more.txt", "").held().contains("more.txt, notes.txt"));
}

#[test]
fn warn_holds_once_for_each_tree_and_three_times_in_all() {
    let project = changed("[gate]\nmode = \"warn\"\n");
    let holds = ["b", "b", "c", "d", "e"].map(|text| !project.write("notes.txt", text).held().is_empty());
    assert_eq!(holds, [true, false, true, true, false]);
}

#[test]
fn what_only_a_person_can_settle_is_put_to_the_user() {
    let project = changed("[[check]]\nid = \"look\"\nkind = \"manual\"\nrequirement = \"the receipt reads well\"\n");
    project.write("main.go", "package main\n").expect(&["--since-mark"], 3, "incomplete");
    let answer = project.stop();
    assert!(warning(&answer).contains("the receipt reads well") && warning(&answer).contains("main.go is Go"));
    project.write("broken.py", "def (").expect(&["--since-mark"], 3, "incomplete");
    assert!(project.held().contains("broken.py does not parse"));
}

#[test]
fn added_checks_must_be_met_and_end_with_the_turn() {
    let project = changed("");
    project.expect(&["--since-mark"], 0, "pass");
    project.expect(&["plan", "--add", "doc", "--file", "README.md"], 0, "README.md exists");
    assert!(project.held().contains("the plan gained `doc`"));
    project.expect(&["--since-mark"], 1, "fail");
    assert!(project.held().contains("doc: README.md does not exist"));
    project.write("README.md", "").expect(&["--since-mark"], 0, "pass");
    assert_eq!(project.stop(), json!({}));
    assert_eq!(project.json(&["plan"])["added"], json!([]));
}

#[test]
fn a_review_can_be_required_for_some_paths() {
    let project = changed("[gate]\nreview = [\"billing\"]\n");
    project.expect(&["--since-mark"], 0, "pass");
    assert_eq!(project.stop(), json!({}));
    project.expect(&["review", "mark"], 0, "reviewed");
    project.write("billing/rates.txt", "1").expect(&["--since-mark"], 0, "pass");
    assert!(project.held().contains("`diffmut review mark`"));
    project.expect(&["review", "mark"], 0, "reviewed");
    assert_eq!(project.stop(), json!({}));
}

#[test]
fn each_session_has_its_own_mark() {
    let project = Project::quick("");
    let session = json!({ "session_id": "it's mine" });
    project.hook("SessionStart", session.clone());
    project.write("notes.txt", "b\n").start();
    assert_eq!(project.stop(), json!({}));
    let reason = project.hook("Stop", session.clone())["reason"].to_string();
    assert!(reason.contains(r#"--since-mark=\"it's mine\""#), "{reason}");
    project.expect(&["--since-mark=it's mine"], 0, "pass");
    assert_eq!(project.hook("Stop", session), json!({}));
    project.expect(&["--since-mark=other"], 2, "has no mark");
}

#[test]
fn without_any_mark_the_branch_is_the_change() {
    let project = Project::quick("");
    project.expect(&["--since-mark"], 2, "diffmut init");
    project.git(&["switch", "-qc", "work"]);
    assert!(project.write("notes.txt", "b\n").commit().held().contains("notes.txt"));
    project.expect(&["--since-mark"], 0, "pass");
    assert_eq!(project.stop(), json!({}));
}

#[test]
fn outside_git_only_a_folder_with_settings_is_gated() {
    let project = Project::quick("");
    std::fs::remove_dir_all(project.root.join(".git")).unwrap();
    assert!(project.start().write("notes.txt", "b\n").held().contains("notes.txt"));
    project.expect(&["--since-mark"], 0, "pass");
    assert_eq!(project.stop(), json!({}));
    assert_eq!(project.hook("SessionStart", json!({ "cwd": project.home.path() })), json!({}));
    assert!(!project.home.path().join(".diffmut").exists());
}

#[test]
fn a_dead_verifier_does_not_leave_the_gate_open() {
    let project = changed("");
    let verifier = json!({ "agent_type": "diffmut:diffmut-verifier", "agent_id": "a" });
    project.hook("SubagentStart", verifier.clone());
    assert!(warning(&project.stop()).contains("still at work"));
    assert_eq!(project.hook("Stop", json!({ "background_tasks": [] }))["decision"], "block");
    project.hook("UserPromptSubmit", json!({}));
    assert!(!project.held().is_empty());

    project.hook("SubagentStart", verifier);
    let file = std::fs::read_dir(project.root.join(".git/diffmut/sessions")).unwrap().next().unwrap().unwrap().path();
    let mut session: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    session["verifiers"][0]["seen_ms"] = (session["verifiers"][0]["seen_ms"].as_u64().unwrap() - 12 * 60_000).into();
    std::fs::write(file, session.to_string()).unwrap();
    assert!(!project.held().is_empty());
}

#[test]
fn the_verifier_may_write_only_tests_and_run_only_diffmut() {
    let project = changed("");
    project.write("shop/ab_test.py", "SPLIT = 2\n").write("tests/test_a.py", "");
    std::os::unix::fs::symlink("../shop", project.root.join("tests/link")).unwrap();
    let denied = |agent: &str, tool: &str, input: Value| {
        let answer = project.hook("PreToolUse", json!({ "agent_type": agent, "tool_name": tool, "tool_input": input }));
        answer["hookSpecificOutput"]["permissionDecision"] == "deny"
    };
    let writes = |path: &str| !denied("diffmut-verifier", "Write", json!({ "file_path": project.root.join(path) }));
    let runs = |line: &str| !denied("diffmut-verifier", "Bash", json!({ "command": line }));
    assert_eq!(["tests/test_new.py", "tests/data/a.json", "shop/test_new.py"].map(writes), [true; 3]);
    let others = ["shop/ab_test.py", "tests/../shop/a.py", "tests/link/a.py", "../tests/test_a.py", "diffmut.toml"];
    assert_eq!(others.map(writes), [false; 5]);
    assert_eq!(["ls", "diffmut > a.py", "diffmut init claude", "diffmut status; ls"].map(runs), [false; 4]);
    assert!(!denied("other", "Write", json!({ "file_path": "shop/a.py" })));
    assert_eq!((0..14).filter(|_| runs("diffmut red 'tests/test_a.py::test_b[1]'")).count(), 12);
    assert!(runs("diffmut review mark"));
}

fn keys(answer: &Value) -> Vec<&str> {
    answer.as_object().unwrap().keys().map(String::as_str).collect()
}

#[test]
fn each_client_is_answered_in_its_own_shape() {
    let project = Project::quick("");
    let root = &project.root;
    let claude = json!({ "session_id": "claude", "transcript_path": "", "cwd": root, "permission_mode": "default",
        "stop_hook_active": true, "last_assistant_message": "Done.", "background_tasks": [], "session_crons": [] });
    let codex = json!({ "session_id": "codex", "turn_id": "t", "cwd": root, "model": "m", "permission_mode": "default",
        "stop_hook_active": false, "transcript_path": null, "last_assistant_message": null });
    let cursor = json!({ "conversation_id": "cursor", "generation_id": "g", "workspace_roots": [root],
        "cursor_version": "3", "transcript_path": null, "status": "completed", "loop_count": 0 });
    let gemini = json!({ "session_id": "gemini", "transcript_path": "", "cwd": root, "timestamp": "2027-01-01T00:00:00Z",
        "prompt": "p", "prompt_response": "r", "stop_hook_active": false });
    let dsh = json!({ "session_id": "dsh", "cwd": root, "transcript_path": "", "stop_hook_active": false });
    let named = |payload: &Value, event: &str| {
        let mut payload = payload.clone();
        payload["hook_event_name"] = event.into();
        payload
    };
    let copilot = (
        json!({ "sessionId": "copilot", "timestamp": 1, "cwd": root, "source": "new" }),
        json!({ "sessionId": "copilot", "timestamp": 2, "cwd": root, "transcriptPath": "", "stopReason": "end_turn" }),
    );
    let block = &["decision", "reason"][..];
    let clients = [
        (named(&claude, "SessionStart"), named(&claude, "Stop"), block),
        (named(&codex, "SessionStart"), named(&codex, "Stop"), block),
        (named(&cursor, "sessionStart"), named(&cursor, "stop"), &["followup_message"]),
        (named(&gemini, "SessionStart"), named(&gemini, "AfterAgent"), block),
        (named(&dsh, "SessionStart"), named(&dsh, "Stop"), block),
        (copilot.0, copilot.1, block),
    ];
    let send = |payload: &Value| project.hook_raw(&[], &payload.to_string());
    for (start, stop, shape) in clients {
        project.write("notes.txt", start.to_string());
        assert_eq!([send(&start), send(&stop)], [json!({}), json!({})]);
        project.write("notes.txt", "changed");
        let answer = send(&stop);
        assert_eq!(keys(&answer), shape, "{stop}");
        assert!(answer.to_string().contains("diffmut --since-mark"));
    }
    let mut aborted = named(&cursor, "stop");
    aborted["status"] = "aborted".into();
    assert_eq!(send(&aborted), json!({}));
}

#[test]
fn one_stop_that_is_reported_twice_costs_one_hold() {
    let project = changed("[gate]\nmax_holds = 1\n");
    let stop =
        |count: u32| project.hook("stop", json!({ "generation_id": "g", "loop_count": count }))["decision"].clone();
    assert_eq!([stop(0), stop(0), stop(1)], [json!("block"), json!("block"), Value::Null]);
}

#[test]
fn any_input_gets_one_object_and_a_long_list_is_cut() {
    let project = changed("");
    assert!(warning(&project.hook_raw(&["--unknown"], "not json")).contains("not JSON"));
    assert_eq!(project.hook_raw(&[], "[1]"), json!({}));
    assert!(warning(&project.hook("Stop", json!({ "cwd": project.root.join("gone") }))).contains("cannot open"));
    let cut = format!(r#"{{"hook_event_name":"Stop","session_id":"s1","cwd":{},"x":"\ud83d"}}"#, json!(project.root));
    assert_eq!(project.hook_raw(&[], &format!("\u{feff}{cut}\r\n"))["decision"], "block");
    (0..40).for_each(|number| _ = project.write(&format!("{}{number}.py", "é".repeat(100)), "def ("));
    project.expect(&["--since-mark"], 3, "incomplete");
    let reason = project.held();
    assert!(reason.len() < 6000 && reason.contains("and 30 more"), "{reason}");
}
