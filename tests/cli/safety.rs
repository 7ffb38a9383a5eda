//! Nothing of the user's is harmed, no process is left, and no earlier run answers for a later one.

use std::fs;
use std::process::Stdio;

use crate::project::{FEE, Project, STRONG, WEAK, eventually};

fn is_running(tag: &str) -> bool {
    let lines =
        fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| fs::read(entry.path().join("cmdline")).ok());
    lines.into_iter().any(|line| String::from_utf8_lossy(&line).contains(tag))
}

/// A test that starts a daemon, in a session of its own, and then does `then`.
fn daemon(tag: &str, then: &str) -> String {
    format!(
        "import subprocess, sys, time\n\ndef test_daemon():\n    \
         subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(300)', '{tag}'], start_new_session=True)\n    {then}\n"
    )
}

#[test]
fn no_signal_leaves_a_process_or_a_verdict_behind() {
    for signal in ["-INT", "-TERM", "-KILL"] {
        let (project, tag) = (Project::strong(), format!("daemon{signal}-{}", std::process::id()));
        assert_eq!(project.verify(&[]).verdict(), "pass");
        project.write("tests/test_daemon.py", daemon(&tag, "time.sleep(300)"));
        let mut run = project.diffmut_command(&[]).stdout(Stdio::null()).spawn().unwrap();
        assert!(eventually(|| is_running(&tag)));
        project.must(&["sh", "-c", &format!("kill {signal} {}", run.id())]);
        assert!(!run.wait().unwrap().success());
        assert!(eventually(|| !is_running(&tag)));
        let latest = fs::read_to_string(project.root.join(".diffmut/latest.json")).unwrap_or_default();
        assert!(!latest.contains(r#""verdict":"pass""#));
        project.write("tests/test_daemon.py", daemon(&tag, "pass"));
        assert!(project.verify(&[]).verdict() == "pass" && !is_running(&tag));
    }
}

#[test]
fn a_spent_budget_is_incomplete() {
    let project = Project::strong();
    project.write("tests/test_slow.py", "import time\n\ndef test_slow():\n    time.sleep(300)\n");
    let evidence = project.verify(&["--budget", "1s"]);
    assert!(evidence.verdict() == "incomplete" && evidence.says("--budget"));
}

#[test]
fn a_flood_of_output_is_bounded() {
    let project = Project::strong();
    project.write("pytest.ini", "[pytest]\naddopts = -s\n");
    project.write("tests/test_loud.py", "def test_loud():\n    print('x' * 50_000_000)\n    assert False\n");
    let tests = &project.verify(&[]).0["checks"][0];
    assert!(tests["outputBytes"].as_u64().unwrap() > 50_000_000 && tests["outputTruncated"] == true);
    assert!(tests["output"].as_str().unwrap().len() < 17_000);
}

#[test]
fn a_mutant_cannot_delete_outside_its_copy() {
    if !diffmut_runners::confinement_available() {
        return eprintln!("skipped: this system has no Landlock");
    }
    let project = Project::python();
    let precious = project.home.path().join("precious");
    fs::write(&precious, "keep").unwrap();
    project.write("shop.py", "import os\n\ndef clean(path, dry_run):\n    if not dry_run:\n        os.remove(path)\n");
    let calls =
        [precious.clone(), project.root.join("shop.py")].map(|path| format!("    clean({path:?}, True)\n")).concat();
    project.write("tests/test_clean.py", format!("from shop import clean\n\ndef test_clean():\n{calls}"));
    let evidence = project.verify(&[]);
    assert!(precious.exists() && evidence.with_status(&["killed"]).is_empty() && evidence.says("refused"));
}

#[test]
fn a_test_that_needs_to_write_elsewhere_is_told_the_setting() {
    let project = Project::strong();
    let folder = project.home.path().join("reports");
    fs::create_dir(&folder).unwrap();
    project
        .write("tests/test_report.py", format!("def test_report():\n    open({:?}, 'w').close()\n", folder.join("a")));
    assert_eq!(project.verify(&[]).says("`writable`"), diffmut_runners::confinement_available());
    assert_eq!(project.write("diffmut.toml", format!("writable = [{folder:?}]")).verify(&[]).verdict(), "pass");
}

#[test]
fn a_hooks_git_variables_do_not_reach_the_tests() {
    let mut project = Project::strong();
    project.write(
        "tests/test_git.py",
        "import subprocess\n\ndef test_git():\n    subprocess.run(['git', 'add', '-A'], check=True)\n",
    );
    for (name, path) in [("GIT_DIR", ".git"), ("GIT_INDEX_FILE", ".git/index")] {
        project.environment.insert(name.into(), project.root.join(path).display().to_string());
    }
    assert_eq!(project.verify(&[]).verdict(), "pass");
}

#[test]
fn a_tree_that_changes_during_the_run_is_incomplete() {
    let project = Project::strong();
    project.write("diffmut.toml", "unconfined = true");
    project.write(
        "tests/test_edit.py",
        format!("def test_edit():\n    open({:?}, 'w').close()\n", project.root.join("notes")),
    );
    let output = project.diffmut(&[]);
    assert!(
        output.status.code() == Some(3) && crate::project::stdout(&output).contains("notes changed during the run")
    );
}

#[test]
fn warm_copies_follow_every_edit() {
    let project = Project::strong();
    // The same sizes, within the same second: what stale bytecode needs.
    let same_size = STRONG.replace("fee(50)", "fee(60)");
    for (tests, verdict) in [(STRONG, "pass"), (&same_size, "fail"), (STRONG, "pass"), (WEAK, "fail")] {
        assert_eq!(project.write("tests/test_fees.py", tests).verify(&[]).verdict(), verdict);
    }
    project.write("tests/test_more.py", STRONG).write("shop/fees.py", FEE);
    assert_eq!(project.verify(&[]).verdict(), "pass");
    fs::remove_file(project.root.join("tests/test_more.py")).unwrap();
    assert_eq!(project.verify(&[]).verdict(), "fail");
}

#[test]
fn a_damaged_cache_changes_no_answer() {
    let project = Project::weak();
    assert_eq!(project.verify(&[]).missed(), [2]);
    // Bytecode that keeps its header is trusted by Python.
    for (ending, kept) in [(".pyc", 20), ("", 1)] {
        let cached = walkdir::WalkDir::new(project.home.path().join("cache")).into_iter().map(Result::unwrap);
        for file in
            cached.filter(|entry| entry.file_type().is_file() && entry.path().to_string_lossy().ends_with(ending))
        {
            fs::File::options().write(true).open(file.path()).unwrap().set_len(kept).unwrap();
        }
        assert_eq!(project.verify(&["--no-cache"]).missed(), [2]);
    }
}

#[test]
fn two_runs_at_once_agree() {
    let project = Project::weak();
    let runs = [(); 2].map(|()| project.diffmut_command(&[]).stdout(Stdio::null()).spawn().unwrap());
    assert_eq!(runs.map(|mut run| run.wait().unwrap().code()), [Some(1); 2]);
}
