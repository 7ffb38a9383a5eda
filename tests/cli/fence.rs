//! The fence in CI: each event's base, what is trusted, and what GitHub is told.

use serde_json::{Value, json};

use crate::project::{FEE, Project, stderr, stdout};

const ZEROS: &str = "0000000000000000000000000000000000000000";

/// `main` goes from `start` to `moved`, and `feature` from `start` by `first` to `tip`; `merge` joins them.
struct Commits {
    start: String,
    moved: String,
    first: String,
    tip: String,
    merge: String,
}

impl Project {
    pub fn head(&self) -> String {
        self.git(&["rev-parse", "HEAD"]).trim().into()
    }

    fn with_history(self) -> (Self, Commits) {
        let start = self.head();
        self.git(&["switch", "-qc", "feature"]);
        let [first, tip] = ["first.txt", "tip.txt"].map(|name| self.write(name, "a").commit().head());
        self.git(&["switch", "-q", "main"]);
        let moved = self.write("moved.txt", "a").commit().head();
        self.git(&["switch", "-qc", "merge"]);
        self.git(&["merge", "-q", "--no-ff", "-m", "merge", "feature"]);
        let merge = self.head();
        (self, Commits { start, moved, first, tip, merge })
    }

    /// What a runner has: one commit, detached, with `depth` of its history or else all branches.
    pub fn cloned(&self, commit: &str, depth: Option<u32>) -> Self {
        let clone = Self::empty();
        std::fs::remove_file(clone.root.join(".gitignore")).unwrap();
        clone.git(&["remote", "add", "origin", &format!("file://{}", self.root.display())]);
        match depth {
            Some(depth) => clone.git(&["fetch", "-q", &format!("--depth={depth}"), "origin", commit]),
            None => clone.git(&["fetch", "-q", "origin"]),
        };
        clone.git(&["switch", "-q", "--detach", commit]);
        clone
    }

    pub fn set(&mut self, variables: &[(&str, &str)]) -> &mut Self {
        self.environment.extend(variables.iter().map(|(name, value)| (name.to_string(), value.to_string())));
        self
    }

    pub fn on_github(&mut self, event: &str, payload: Value) -> &mut Self {
        let [file, summary] =
            ["event.json", "summary.md"].map(|name| self.home.path().join(name).display().to_string());
        std::fs::write(&file, format!("\u{feff}{payload}")).unwrap();
        self.set(&[("CI", "true"), ("GITHUB_ACTIONS", "true"), ("GITHUB_RUN_ID", "7"), ("GITHUB_EVENT_NAME", event)])
            .set(&[("GITHUB_EVENT_PATH", &file), ("GITHUB_STEP_SUMMARY", &summary)])
    }

    /// Commits the working tree, as the push that started a workflow.
    pub fn pushed(mut self) -> Self {
        let before = self.head();
        self.commit();
        self.on_github("push", json!({ "before": before }));
        self
    }

    pub fn summary(&self) -> String {
        std::fs::read_to_string(self.home.path().join("summary.md")).unwrap_or_default()
    }

    fn base(&self) -> String {
        self.json(&["list"])["scope"]["base"].as_str().unwrap().into()
    }

    /// The run is incomplete, and the command that it gives mends that.
    fn fetch_as_advised(&self) -> &Self {
        let report = self.expect(&[], 3, "run `git fetch ");
        let command = report.split('`').find(|code| code.starts_with("git fetch ")).unwrap();
        self.must(&["sh", "-c", command]);
        self
    }
}

fn request(base: &str, head: &str) -> Value {
    json!({ "pull_request": { "base": { "sha": base, "ref": "main" }, "head": { "sha": head } } })
}

fn push(before: &str, forced: bool) -> Value {
    json!({ "before": before, "forced": forced, "repository": { "default_branch": "main" } })
}

#[test]
fn each_github_event_has_its_base_and_a_shallow_clone_is_told_how_to_get_it() {
    let (origin, Commits { start, moved, first, tip, merge }) = Project::quick("").with_history();
    let cases = [
        // The event's base is older than the merge's own parent.
        ("pull_request", request(&start, &tip), &merge, &moved),
        ("pull_request", request(&moved, &tip), &tip, &start),
        ("merge_group", json!({ "merge_group": { "base_sha": moved } }), &merge, &moved),
        ("push", push(&first, false), &tip, &first),
        ("push", push(ZEROS, false), &tip, &start),
        ("push", push(&"1".repeat(40), true), &tip, &start),
    ];
    for (event, payload, head, base) in cases {
        assert_eq!(origin.cloned(head, None).on_github(event, payload.clone()).base(), *base, "{payload}");
        assert_eq!(origin.cloned(head, Some(1)).on_github(event, payload).fetch_as_advised().base(), *base);
    }
}

#[test]
fn each_gitlab_pipeline_has_its_base_and_a_shallow_clone_is_told_how_to_get_it() {
    let (origin, Commits { start, moved, first, tip, merge }) = Project::quick("").with_history();
    let (diff_base, before) = (("CI_MERGE_REQUEST_DIFF_BASE_SHA", &*start), "CI_COMMIT_BEFORE_SHA");
    let cases: [(&[_], _, _); 5] = [
        (&[diff_base, ("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", ""), (before, ZEROS)], &tip, &start),
        (&[diff_base, ("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", &moved)], &merge, &moved),
        (&[("CI_COMMIT_BRANCH", "main"), (before, &start)], &moved, &start),
        (&[("CI_COMMIT_BRANCH", "feature"), (before, &first)], &tip, &start),
        (&[("CI_COMMIT_BRANCH", "feature"), ("CI_COMMIT_DEFAULT_BRANCH_BASE_SHA", &start)], &tip, &start),
    ];
    let gitlab = [("GITLAB_CI", "true"), ("CI_DEFAULT_BRANCH", "main")];
    for (variables, head, base) in cases {
        assert_eq!(origin.cloned(head, None).set(&gitlab).set(variables).base(), *base, "{variables:?}");
        assert_eq!(origin.cloned(head, Some(1)).set(&gitlab).set(variables).fetch_as_advised().base(), *base);
    }
}

#[test]
fn an_event_that_does_not_lead_to_the_change_is_incomplete() {
    let (origin, Commits { start, moved, tip, .. }) = Project::quick("").with_history();
    let mut target = origin.cloned(&moved, None);
    for (event, payload, cause) in [
        ("pull_request_target", request(&start, &tip), "the head of the pull request"),
        ("push", push(ZEROS, false), "nothing is known to precede"),
        ("push", push(&"1".repeat(40), true), "git fetch origin 1111"),
        ("merge_group", json!({ "merge_group": { "base_sha": moved } }), "check out the change itself"),
        ("merge_group", json!([]), "no `base_sha`"),
        ("schedule", json!({}), "pass --base"),
    ] {
        assert!(target.on_github(event, payload).expect(&[], 3, cause).contains("::error title="));
    }
    target.on_github("push", json!({})).set(&[("GITHUB_EVENT_PATH", "absent")]).expect(&[], 3, "cannot be read");
    target.expect(&["--base", &start], 0, "verdict: pass");
}

#[test]
fn the_bases_settings_judge_and_every_edit_to_them_is_shown() {
    let project = Project::quick("new_waivers = 'incomplete'");
    project.write("diffmut.toml", "test_command = 'true'\nexclude = ['*.go']").write("a.go", "package a\n");
    let mut project = project.pushed();
    project.set(&[("CI", "false")]);
    let log = project.expect(&[], 3, "changed setting: `exclude` is set to `[\"*.go\"]`");
    assert!(
        log.contains("::warning file=diffmut.toml,line=1,") && project.summary().contains("`new_waivers` is removed")
    );
    project.expect(&["--all"], 3, "a.go is Go");
    project.write("diffmut.toml", "exlude = []").expect(&[], 2, "::error title=diffmut::fix diffmut.toml");
}

#[test]
fn only_the_pipelines_own_evidence_is_trusted() {
    let mut project = Project::quick("");
    let before = project.head();
    project.write("notes.txt", "b").commit().expect(&["--base", &before], 0, "verdict: pass");
    project.on_github("push", push(&before, false)).expect(&["status"], 3, "did not make");
    project.expect(&["report", "--format", "sarif"], 3, "did not make");
    project.expect(&[], 0, "verdict: pass");
    project.expect(&["status"], 0, "fresh");
    project.set(&[("GITHUB_RUN_ID", "8")]).expect(&["status"], 3, "did not make");
    project.set(&[("GITHUB_RUN_ID", "7")]).git(&["add", "-f", ".diffmut/latest.json"]);
    project.expect(&["status"], 3, "did not make");
}

#[test]
fn annotations_are_escaped_and_within_githubs_limits() {
    let project = Project::weak();
    let unreached: String = (0..12).map(|number| FEE.replace("fee", &format!("fee{number}"))).collect();
    let code = FEE.replace("50:", "50:  # ##[error]forged").replace("5\n", "5  # diffmut: ignore 100% sure\n");
    project.write("shop/fees.py", code).write("shop/z,1:é.py", unreached);
    let project = project.pushed();
    project.expect(&["plan", "--add", "loud", "--command", "echo; echo ::notice::forged; false"], 0, "loud");
    let log = stdout(&project.diffmut(&[]));
    let commands: Vec<_> = log.lines().filter(|line| line.trim_start().starts_with("::")).collect();
    assert_eq!(commands.iter().filter(|line| line.starts_with("::error ")).count(), 10, "{log}");
    assert!(commands.len() == 11 && commands[9].contains(" more errors::") && !log.contains("##["), "{log}");
    assert!(commands[0].ends_with("%0A%0A::notice::forged"));
    assert!(commands[1].starts_with("::error file=shop/fees.py,line=2,endLine=2,col=8,endColumn=19,title="));
    assert!(commands[2].starts_with("::error file=shop/z%2C1%3Aé.py,line=1,"));
    assert!(commands[10].starts_with("::warning file=shop/fees.py,line=4,") && commands[10].ends_with("::100%25 sure"));
    assert!(project.summary().starts_with("# diffmut: fail") && project.summary().contains("no test calls `fee11`"));
}

#[test]
fn a_document_stays_whole_and_a_full_summary_changes_no_verdict() {
    let project = Project::quick("");
    project.write("a.go", "// diffmut: ignore checked by hand\n");
    let project = project.pushed();
    std::fs::write(project.home.path().join("summary.md"), vec![b'x'; (1 << 20) - 10]).unwrap();
    let output = project.diffmut(&["--format", "json"]);
    assert!(output.status.success() && serde_json::from_slice::<Value>(&output.stdout).is_ok());
    assert!(stderr(&output).contains("::warning file=a.go") && stderr(&output).contains("it is full"));
    assert!(project.summary().len() < 1 << 20);
}
