//! `diffmut init github`, `gitlab` and `git`, the action, and the hooks for pre-commit.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Output;

use serde_json::json;

use crate::project::{Project, stderr, stdout, tools};
use crate::reports::repository;

const WORKFLOW: &str = ".github/workflows/diffmut.yml";
const JOBS: &str = ".gitlab/diffmut.yml";
const HOOK: &str = ".git/hooks/pre-push";
const PYPROJECT: &str = "[project]\nname = 'shop'\n[project.optional-dependencies]\ntests = ['pytest']\n";

/// Projects' files, the flags for `init`, and what the jobs must then hold.
const VARIANTS: [(&[&str], &[&str], &str); 6] = [
    (&[], &["--install", "cargo install --git \"$SOURCE\"\necho done: yes"], "# Install what your tests need"),
    (&["pyproject.toml", "requirements-dev.txt"], &[], "pip install pytest -r requirements-dev.txt -e '.[tests]'"),
    (&["pyproject.toml", "uv.lock"], &["--shards", "3"], "uv sync --frozen --extra tests"),
    (&["package.json", "package-lock.json"], &["--shards", "2"], "npm ci"),
    (&["Cargo.toml"], &["--shards", "2"], "diffmut merge"),
    (&["package.json", "pnpm-lock.yaml", "Cargo.toml", "setup.py"], &[], "pnpm install"),
];

/// Writes each variant's files for both systems into one project, and gives their names.
fn variants() -> (Project, [Vec<String>; 2]) {
    let (all, mut names) = (Project::empty(), [Vec::new(), Vec::new()]);
    for (number, (files, flags, command)) in VARIANTS.into_iter().enumerate() {
        let project = Project::empty();
        files.iter().for_each(|name| _ = project.write(name, PYPROJECT));
        for (names, (system, file)) in names.iter_mut().zip([("github", WORKFLOW), ("gitlab", JOBS)]) {
            project.expect(&[&["init", system], flags].concat(), 0, file);
            assert!(project.read(file).contains(command), "{}", project.read(file));
            names.push(file.replace("diffmut", &number.to_string()));
            all.write(&names[number], project.read(file));
        }
    }
    names[0].push(repository(".github/workflows/release.yml").display().to_string());
    (all, names)
}

fn borrowed(names: &[String]) -> Vec<&str> {
    names.iter().map(String::as_str).collect()
}

impl Project {
    fn with_diffmut_on_path(mut self) -> Self {
        let folder = Path::new(env!("CARGO_BIN_EXE_diffmut")).parent().unwrap();
        self.set(&[("PATH", &format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()))]);
        self
    }

    /// With a remote that has all that is committed.
    fn with_remote(self) -> Self {
        self.git(&["init", "-q", "--bare", "../remote"]);
        self.git(&["remote", "add", "origin", "../remote"]);
        self.git(&["push", "-q", "origin", "main"]);
        self.with_diffmut_on_path()
    }

    #[track_caller]
    fn push(&self, what: &str, succeeds: bool, part: &str) {
        let output = self.command(&["git", "push", "origin", what]).output().unwrap();
        assert!(output.status.success() == succeeds && said(&output).contains(part), "{}", said(&output));
    }

    /// As a runner would have it: the folder for temporary files, and a release archive to install from.
    fn with_runner(mut self) -> Self {
        let home = self.home.path().display().to_string();
        let folder = Path::new(env!("CARGO_BIN_EXE_diffmut")).parent().unwrap().display().to_string();
        let launcher = format!("#!/bin/sh\nexec '{folder}/diffmut' \"$@\"\n");
        self.write("../release/diffmut", launcher).must(&["chmod", "+x", "../release/diffmut"]);
        self.must(&["tar", "-czf", "../release.tar.gz", "-C", "../release", "diffmut"]);
        let [url, path, output] =
            [format!("file://{home}/release.tar.gz"), format!("{home}/path"), format!("{home}/out")];
        self.set(&[("RUNNER_TEMP", &home), ("DIFFMUT_URL", &url), ("GITHUB_PATH", &path), ("GITHUB_OUTPUT", &output)]);
        self
    }

    /// The shell lines that a Python expression picks from a YAML `file`.
    fn script(&self, file: &str, lines: &str) -> String {
        let python = tools().join("reports/bin/python");
        let pick = format!("import yaml; file = yaml.safe_load(open('{file}')); print(*{lines}, sep='\\n')");
        self.must(&[python.to_str().unwrap(), "-c", &pick])
    }
}

fn said(output: &Output) -> String {
    stdout(output) + &stderr(output)
}

#[test]
fn the_jobs_fit_their_systems_schemas() {
    let (project, [workflows, jobs]) = variants();
    project.validate(["--builtin-schema", "vendor.github-workflows"], &borrowed(&workflows)).unwrap();
    project.validate(["--builtin-schema", "vendor.gitlab-ci"], &borrowed(&jobs)).unwrap();
    let action = repository("action.yml");
    project.validate(["--builtin-schema", "vendor.github-actions"], &[action.to_str().unwrap()]).unwrap();
}

#[test]
#[ignore = "slow: needs actionlint and shellcheck on PATH"]
fn actionlint_accepts_the_workflows_and_the_action() {
    let (project, [mut workflows, _]) = variants();
    let steps = "      - uses: ./\n        id: it\n        with: {shard: 1/2}\n      - run: echo '${{ steps.it.outputs.evidence }}'\n";
    workflows.push(WORKFLOW.into());
    project.write(WORKFLOW, format!("on: push\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n{steps}"));
    project.write("action.yml", std::fs::read(repository("action.yml")).unwrap());
    project.must(&[&["actionlint"], &borrowed(&workflows)[..]].concat());
    let scripts = ["packaging/action.sh", "scripts/package", "scripts/check-install"].map(repository);
    project.must(&[&["shellcheck"], &scripts.each_ref().map(|path| path.to_str().unwrap())[..]].concat());
}

#[test]
fn the_sharded_jobs_of_both_systems_reach_a_verdict_on_separate_machines() {
    let origin = Project::quick("");
    let before = origin.head();
    origin.expect(&["init", "github", "--shards", "2"], 0, "DIFFMUT_URL");
    origin.expect(&["init", "gitlab", "--shards", "2", "--install", "true"], 0, "create .gitlab-ci.yml");
    let head = origin.commit().head();
    let machine = || origin.cloned(&head, None).with_runner();

    let steps = |job| format!("[step['run'] for step in file['jobs']['{job}']['steps'] if 'run' in step]");
    let on_github = |job, shard, machine: &mut Project| {
        let path = format!("{}/bin:{}", machine.home.path().display(), std::env::var("PATH").unwrap());
        machine.on_github("push", json!({ "before": before })).set(&[
            ("SHARD", shard),
            ("SHARDS", "2"),
            ("PATH", &path),
        ]);
        machine.must(&["bash", "-ec", &origin.script(WORKFLOW, &steps(job))])
    };
    let mut last = machine();
    for shard in ["1", "2"] {
        let (mut worker, file) = (machine(), format!("diffmut-shard-{shard}.json"));
        on_github("shard", shard, &mut worker);
        last.write(&format!("../shards/{file}"), worker.read(&format!("../{file}")));
    }
    assert!(
        on_github("diffmut", "", &mut last).contains("verdict: pass") && last.summary().contains("2 shards joined")
    );

    let on_gitlab = |job, shard, machine: &mut Project| {
        machine.set(&[("GITLAB_CI", "true"), ("CI_MERGE_REQUEST_DIFF_BASE_SHA", &before)]);
        let lines = format!(
            "file['.diffmut']['before_script'], *file['{job}']['script'], *file['{job}'].get('after_script', [])"
        );
        machine.set(&[("CI_NODE_INDEX", shard), ("CI_NODE_TOTAL", "2")]).must(&[
            "bash",
            "-ec",
            &origin.script(JOBS, &lines),
        ])
    };
    let mut last = machine().with_diffmut_on_path();
    for shard in ["1", "2"] {
        let (mut worker, file) = (machine().with_diffmut_on_path(), format!("diffmut-shard-{shard}.json"));
        on_gitlab("diffmut-shard", shard, &mut worker);
        last.write(&file, worker.read(&file));
    }
    assert!(on_gitlab("diffmut", "", &mut last).contains("verdict: pass"));
    let declared = origin.script(JOBS, "file['diffmut']['artifacts']['reports'].values()");
    assert_eq!(declared.lines().filter(|report| last.root.join(report).is_file()).count(), 2);
}

#[test]
fn the_action_judges_shards_and_merges() {
    let project = Project::quick("");
    project.write("a.go", "package a\n");
    let project = project.pushed().with_runner();
    let (script, home) = (repository("packaging/action.sh"), project.home.path().join("diffmut"));
    let step = |shard: &str, merge: &str| {
        let url = &*project.environment["DIFFMUT_URL"];
        let inputs = [("URL", url), ("BASE", ""), ("BUDGET", "1m"), ("SHARD", shard), ("MERGE", merge)];
        let mut command = project.command(&[script.to_str().unwrap(), "judge"]);
        command.envs(inputs.map(|(name, value)| (format!("INPUT_{name}"), value))).output().unwrap().status.code()
    };
    assert_eq!([step("", ""), step("1/1", ""), step("", home.to_str().unwrap())], [Some(3), Some(0), Some(3)]);
    let outputs = project.read("../out");
    assert!(outputs.matches("verdict=incomplete\nreports=").count() == 2 && outputs.contains("diffmut-shard-1.json\n"));
    assert!(project.summary().contains("1 shard joined"));
    assert_eq!(step("$(touch forged)", ""), Some(1));
    assert!(!project.root.join("forged").exists());
}

#[test]
fn each_fence_is_installed_once_and_removed_without_trace() {
    let project = Project::quick("");
    project.write(".gitlab-ci.yml", "unit:\r\n  script: [make]\r\n");
    let before = project.contents();
    for system in ["github", "gitlab", "git"] {
        project.expect(&["init", system], 0, "create");
        let once = project.contents();
        project.expect(&["init", system], 0, "keep");
        assert!(project.contents() == once);
        project.expect(&["init", system, "--remove"], 0, "delete");
        assert!(project.contents() == before, "{system}");
    }
    // The project's own jobs run in branch pipelines, so the fence must run there too.
    project.expect(&["init", "gitlab"], 0, "update .gitlab-ci.yml");
    assert!(!project.read(JOBS).contains("merge_request_event"));
    project.write(".gitlab-ci.yml", "include: other.yml\n").expect(
        &["init", "gitlab"],
        0,
        "nothing runs until you add",
    );
    assert_eq!(project.read(".gitlab-ci.yml"), "include: other.yml\n");
    project.expect(&["init", "git", "--shards", "2"], 2, "only `init github`");
    project.write(HOOK, "#!/usr/bin/env python3\n").expect(&["init", "git"], 2, "call `diffmut pre-push` yourself");
    project.git(&["config", "core.hooksPath", project.home.path().to_str().unwrap()]);
    project.expect(&["init", "git"], 2, "other repositories");
}

#[test]
fn a_push_goes_through_only_if_what_is_pushed_passes() {
    let project = Project::quick("").with_remote();
    project.write(HOOK, "#!/bin/bash\nread -r name _\necho \"own hook: $name\"\nexit 0\n");
    std::fs::set_permissions(project.root.join(HOOK), PermissionsExt::from_mode(0o755)).unwrap();
    project.expect(&["init", "git"], 0, "update");
    project.write("a.go", "package a\n").commit().push("main", false, "a.go is Go");
    project.write("a.go", "// diffmut: ignore checked by hand\n").push("main", false, "lacks your edits to a.go");
    project.git(&["branch", "other"]);
    project.commit().push("other", false, "other is not checked out");
    project.write("scratch.txt", "a").push("main", true, "own hook: refs/heads/main");
    project.git(&["tag", "old", "HEAD^"]);
    project.push("old", true, "own hook: refs/tags/old");
}

#[test]
fn pre_commit_runs_the_same_before_a_push() {
    let hooks = Project::empty();
    hooks.write(".pre-commit-hooks.yaml", std::fs::read(repository(".pre-commit-hooks.yaml")).unwrap()).commit();
    let mut project = Project::quick("");
    let entry = json!({ "repo": hooks.root, "rev": hooks.head(), "hooks": [{ "id": "diffmut-system" }] });
    project.write(".pre-commit-config.yaml", json!({ "repos": [entry] }).to_string()).commit();
    project.set(&[("PRE_COMMIT_HOME", &hooks.home.path().join("store").display().to_string())]);
    let project = project.with_remote();
    project.must(&[tools().join("reports/bin/pre-commit").to_str().unwrap(), "install", "--hook-type", "pre-push"]);
    project.write("a.go", "package a\n").commit().push("main", false, "a.go is Go");
    project.write("a.go", "// diffmut: ignore checked by hand\n").commit().push("main", true, "Passed");
}
