//! The files that put the fence in a pipeline, or before a push.

use anyhow::{Context, Result, ensure};
use askama::Template;
use diffmut_engine::{Misuse, Store, Workspace, plain_text};
use serde_json::json;

use super::merge::Part;
use super::setup::{self, Setup};
use super::{Parts, Request};
use crate::report::Format;

const GITLAB_JOBS: &str = ".gitlab/diffmut.yml";
const GITLAB_PIPELINE: &str = ".gitlab-ci.yml";

/// What both systems' templates are made from.
struct Jobs<'a> {
    shards: usize,
    install: Option<&'a str>,
    setups: Vec<Setup>,
    /// From the root.
    reports: String,
}

#[derive(Template)]
#[template(path = "github.yml", syntax = "workflow")]
struct Github<'a> {
    jobs: Jobs<'a>,
    /// The default branch, quoted.
    branch: String,
}

#[derive(Template)]
#[template(path = "gitlab.yml", syntax = "workflow")]
struct Gitlab<'a> {
    jobs: Jobs<'a>,
    merge_requests: bool,
}

/// JSON's strings are YAML's too.
fn quoted(text: &str) -> String {
    json!(text).to_string()
}

impl<'a> Jobs<'a> {
    fn of(workspace: &Workspace, request: Request<'a>) -> Self {
        let reports = Store::of(&workspace.root).reports_folder();
        let reports = reports.strip_prefix(&workspace.root).unwrap_or(&reports).display().to_string();
        let (shards, install) = (request.shards.unwrap_or(1), request.install.map(str::trim));
        Self { shards, install, setups: setup::detect(&workspace.root), reports }
    }

    fn in_reports(&self, name: &str) -> String {
        quoted(&format!("{}/{name}", self.reports))
    }

    fn image(&self) -> &str {
        self.setups.first().map_or("buildpack-deps:stable", |setup| setup.image)
    }

    fn notes(&self, variable: &str) -> Vec<String> {
        let source = format!("set the {variable} DIFFMUT_URL to where a release archive is, or pass --install COMMAND");
        let setup = match self.setups.is_empty() {
            true => "no Python, Node or Rust project is at the root; add the steps that install what your tests need",
            false => "check that the job installs what your tests need",
        };
        self.install.is_none().then_some(source).into_iter().chain([setup.into()]).collect()
    }
}

pub(super) fn github(workspace: &Workspace, request: Request) -> Result<(Parts, Vec<String>)> {
    let jobs = Jobs::of(workspace, request);
    let mut notes = jobs.notes("repository variable");
    notes.push("make `diffmut` a required check of the default branch".into());
    let workflow = Github { jobs, branch: quoted(workspace.default_branch().unwrap_or("main")) }.render()? + "\n";
    Ok((vec![(".github/workflows/diffmut.yml".into(), Part::Whole(workflow))], notes))
}

pub(super) fn gitlab(workspace: &Workspace, request: Request) -> Result<(Parts, Vec<String>)> {
    let (jobs, comment) = (Jobs::of(workspace, request), ("#", ""));
    let mut notes = jobs.notes("CI/CD variable");
    let include = Part::Section { text: format!("include:\n  - local: {GITLAB_JOBS}\n"), comment };
    let pipeline = plain_text(&std::fs::read(workspace.root.join(GITLAB_PIPELINE)).unwrap_or_default());
    let theirs = include.apply(&pipeline, true).unwrap_or_default();
    let has_key =
        |key: &str| theirs.lines().any(|line| line.split(':').next().is_some_and(|name| name.trim_end() == key));
    // A merge request's pipeline of this job alone would stand in for the branch's, which has the others.
    let merge_requests = theirs.trim().is_empty() || theirs.contains("merge_request");
    notes
        .extend((jobs.setups.len() > 1).then(|| format!("choose an `image` in {GITLAB_JOBS} with all your languages")));
    notes.extend(has_key("stages").then(|| "the job is in the stage `test`; check that `stages` lists it".into()));
    let mut parts = vec![(GITLAB_JOBS.into(), Part::Whole(Gitlab { jobs, merge_requests }.render()? + "\n"))];
    let is_included = theirs.contains(GITLAB_JOBS);
    let advice = format!("take {GITLAB_JOBS} out of `include` in {GITLAB_PIPELINE} first");
    ensure!(!request.remove || !is_included, Misuse(advice));
    // A second `include` would replace the first.
    if !has_key("include") || request.remove {
        parts.push((GITLAB_PIPELINE.into(), include));
    } else if !is_included {
        notes.insert(
            0,
            format!("nothing runs until you add `- local: {GITLAB_JOBS}` to `include` in {GITLAB_PIPELINE}"),
        );
    }
    notes.push("turn on \"Pipelines must succeed\" in the project's merge request settings".into());
    Ok((parts, notes))
}

pub(super) fn git(workspace: &Workspace) -> Result<(Parts, Vec<String>)> {
    let (folder, is_own) =
        workspace.hooks_folder().context(Misuse("this is no git repository; run `git init`".into()))?;
    let advice =
        format!("other repositories use the hooks in {}; call `diffmut pre-push` there yourself", folder.display());
    ensure!(is_own, Misuse(advice));
    let hook = folder.join("pre-push");
    let is_off = hook.exists() && which::which(&hook).is_err();
    let note = match is_off {
        true => "git skips this hook until you make it executable",
        false => "`git push --no-verify` skips the hook, so run diffmut in CI too",
    };
    let real = hook.canonicalize().unwrap_or(hook);
    Ok((vec![(real, Part::Script(include_str!("../../texts/pre-push.sh")))], vec![note.into()]))
}
