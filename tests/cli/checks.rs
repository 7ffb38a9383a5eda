//! Declared checks, the plan, and evidence that expires.

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::project::Project;

fn table(id: &str, kind: &str, rest: &str) -> String {
    format!("[[check]]\nid = \"{id}\"\nkind = \"{kind}\"\n{rest}\n")
}

fn check<'a>(evidence: &'a Value, id: &str) -> &'a Value {
    evidence["checks"].as_array().unwrap().iter().find(|check| check["id"] == id).unwrap()
}

#[test]
fn a_command_is_recorded_however_it_ends() {
    let tables = [
        table("loud", "command", "command = 'printf 01234; printf 56789 >&2; test -f notes.txt'"),
        table("killed", "command", "command = 'kill -TERM $$'\nrequired = false"),
        table("slow", "command", "command = 'sleep 600'\ntimeout = '100ms'"),
        table("absent", "command", "command = 'no-such-program'"),
    ];
    let evidence = Project::quick(&format!("output_limit = 7\n{}", tables.concat())).verify(&[]).0;
    let fields = |id, names: &[&str]| names.iter().map(|name| check(&evidence, id)[name].clone()).collect::<Value>();
    assert_eq!(
        fields("loud", &["status", "output", "outputBytes", "outputTruncated"]),
        json!(["pass", "0123456", 10, true])
    );
    assert_eq!(check(&evidence, "loud")["outputDigest"], hex::encode(Sha256::digest("0123456789")));
    assert_eq!(fields("killed", &["status", "signal", "exitCode"]), json!(["fail", 15, null]));
    assert_eq!(fields("slow", &["status", "timedOut"]), json!(["error", true]));
    assert_eq!(fields("absent", &["status", "exitCode"]), json!(["error", 127]));
    assert_eq!(evidence["verdict"], "incomplete");
}

#[test]
fn a_file_is_read_as_users_save_it() {
    let demands = [("whole", "matches = '^Café 5$'"), ("lines", "contains = \"5\\nend\""), ("not", "matches = '^5'")];
    let tables = demands.map(|(id, demand)| table(id, "file", &format!("path = 'the menu.txt'\n{demand}")));
    let project = Project::quick(&tables.concat().replace('\n', "\r\n"));
    let evidence = project.write("the menu.txt", "\u{feff}Café 5\r\nend\r\n").verify(&[]).0;
    assert_eq!(demands.map(|(id, _)| check(&evidence, id)["status"].clone()), ["pass", "pass", "fail"]);
}

#[test]
fn a_bad_check_is_refused_before_anything_runs() {
    let project = Project::quick("");
    symlink(project.home.path(), project.root.join("out")).unwrap();
    let cases = [
        (table("bad", "command", "command = 'git reset --hard'"), "resets the checkout"),
        (table("bad", "file", "path = 'out/secret'"), "leaves the workspace"),
        (table("bad", "file", "path = 'a'\nmatches = '('"), "regular expression"),
        (table("bad", "command", "command = 'true'\ntimeout = 'soon'"), "`timeout`"),
        (table("bad", "file", "path = 'a'\ncontians = 'x'"), "contians"),
        (table("tests", "manual", "requirement = 'x'"), "built-in"),
        (table("first", "manual", "requirement = 'x'"), "taken"),
    ];
    for (bad, cause) in cases {
        project.write("diffmut.toml", table("first", "command", "command = 'touch ran'") + &bad).expect(&[], 2, cause);
        assert!(!project.root.join("ran").exists());
    }
}

#[test]
fn a_plan_grows_to_twelve_and_never_shrinks() {
    let project = Project::quick(&table("lint", "command", "command = 'true'"));
    project.expect(&["plan", "--add", "lint", "--command", ":"], 2, "taken");
    project.expect(&["plan", "--add", "tidy", "--command", "rm -rf build"], 2, "deletes");
    (0..12).for_each(|n| _ = project.expect(&["plan", "--add", &format!("c{n}"), "--manual", "look"], 0, "look"));
    project.expect(&["plan", "--add", "c0", "--manual", "look"], 0, "look");
    project.expect(&["plan", "--add", "c0", "--manual", "look", "--optional"], 2, "at most 12");
    assert_eq!(project.verify(&[]).0["checks"].as_array().unwrap().len(), 16);
}

#[test]
fn discovery_names_the_lockfiles_manager_and_supplies_the_tests() {
    let mut project = Project::empty();
    project.write("go.mod", "").write("a_test.go", "").commit();
    let bin = project.home.path().join("bin");
    project.write("../bin/go", "#!/bin/sh\necho \"$@\"; test -f ready\n");
    std::fs::set_permissions(bin.join("go"), PermissionsExt::from_mode(0o755)).unwrap();
    project.environment.insert("PATH".into(), format!("{}:{}", bin.display(), std::env::var("PATH").unwrap()));
    let tests = check(&project.verify(&[]).0, "tests").clone();
    assert_eq!((&tests["status"], &tests["output"]), (&json!("fail"), &json!("test ./...\n")));
    assert_eq!(project.write("ready", "").verify(&[]).verdict(), "pass");

    let scripts = json!({ "scripts": { "test": "x", "type-check": "x", "lint": "x", "start": "x" } });
    project.write("package.json", format!("\u{feff}{scripts}"));
    ["pnpm-lock.yaml", "Cargo.toml", "tests/test_a.py"].iter().for_each(|name| _ = project.write(name, ""));
    let plan = project.json(&["plan", "--discover"]);
    let commands: Vec<_> = plan["discovered"].as_array().unwrap().iter().map(|check| &check["command"]).collect();
    let node = ["pnpm run test", "pnpm run type-check", "pnpm run lint"];
    assert_eq!(commands, [node, ["python3 -m pytest", "cargo test --workspace", "go test ./..."]].concat());
}

#[test]
fn status_and_the_report_follow_the_tree() {
    let project = Project::quick(&table("odd", "command", "command = \"echo '```<b>' | cat; false\""));
    project.expect(&["status"], 3, "none");
    assert!(!project.root.join(".diffmut").exists());
    let evidence = project.verify(&[]).0;
    project.commit().expect(&["status"], 1, "fresh, fail");
    let report = project.expect(&["report", "--format", "markdown"], 0, evidence["digest"].as_str().unwrap());
    assert!(report.contains(evidence["workspace"]["fingerprint"].as_str().unwrap()));
    assert!(report.contains(r"\`\`\`\<b\>' \| cat") && report.contains("\n````text\n"), "{report}");

    std::fs::rename(project.root.join("notes.txt"), project.root.join("nötes.txt")).unwrap();
    let status = project.json(&["status"]);
    assert_eq!((&status["verdict"], &status["changed"]), (&json!("incomplete"), &json!(["notes.txt", "nötes.txt"])));
    project.expect(&["report", "--format", "markdown"], 3, "# diffmut: stale");
    project.write(".diffmut/latest.json", "{").expect(&["status"], 3, "invalid");
}

#[test]
fn a_remembered_file_that_changes_without_its_size_or_time_is_seen() {
    let project = Project::quick("");
    // Only files that have been still for a while are remembered.
    std::thread::sleep(std::time::Duration::from_millis(3100));
    project.verify(&[]);
    project.expect(&["status"], 0, "fresh");
    let path = project.root.join("notes.txt");
    let modified = path.metadata().unwrap().modified().unwrap();
    project.write("notes.txt", "b\n");
    std::fs::File::open(path).unwrap().set_modified(modified).unwrap();
    project.expect(&["status"], 3, "notes.txt changed");
}

#[test]
fn the_store_is_bounded_outlives_a_crash_and_can_be_moved() {
    let project = Project::quick("evidence_dir = \"out/proof\"\n");
    (0..60).for_each(|number| _ = project.write(&format!("out/proof/runs/{number}.json"), ""));
    project.write("out/proof/.gitignore", "*\n").write("out/proof/index.jsonl", "{\"cut");
    let runs = [(); 3].map(|()| project.diffmut_command(&[]).stdout(std::process::Stdio::null()).spawn().unwrap());
    assert!(runs.map(|mut run| run.wait().unwrap().success()).iter().all(|&passed| passed));
    project.expect(&["status"], 0, "fresh");
    assert!((48..=50).contains(&std::fs::read_dir(project.root.join("out/proof/runs")).unwrap().count()));
    let index = project.read("out/proof/index.jsonl");
    assert_eq!(index.lines().filter(|line| serde_json::from_str::<Value>(line).is_ok()).count(), 3);
    assert_eq!(project.git(&["status", "--porcelain"]), "");

    project.write("shop/new.py", "");
    for place in ["shop", "../elsewhere", "."] {
        project.write("diffmut.toml", format!("evidence_dir = \"{place}\"\n")).expect(&[], 2, "`evidence_dir`");
    }
}
