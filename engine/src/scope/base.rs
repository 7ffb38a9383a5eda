//! Chooses the commit that a change starts from.

use anyhow::{Context, Result, bail};

use super::Scope;
use super::event::History;
use crate::git::{Git, Ref};
use crate::marks::{Mark, Session};
use crate::settings::Misuse;
use crate::state::State;
use crate::workspace::Workspace;

const USUAL_DEFAULTS: &[&str] = &["main", "master", "trunk", "develop"];

#[derive(Clone, Debug)]
pub(crate) struct Base {
    pub commit: Option<String>,
    pub description: String,
    pub mark: Option<Mark>,
    /// Whether every line counts as new.
    pub everything: bool,
}

impl Base {
    pub(super) fn at(commit: Option<String>, description: impl Into<String>) -> Self {
        Self { commit, description: description.into(), mark: None, everything: false }
    }

    fn at_mark(mark: Option<Mark>, description: &str, advice: String) -> Result<Self> {
        Ok(Self { mark: Some(mark.ok_or(Misuse(advice))?), ..Self::at(None, description) })
    }

    /// The commit whose settings judge the change in CI. A flag that sets no commit leaves that to the event.
    pub fn commit_for_settings(&self, workspace: &Workspace) -> Option<String> {
        self.commit.clone().or_else(|| workspace.pipeline.event.as_ref().and_then(|_| workspace.usual_base()))
    }

    /// An error names the next step.
    pub fn choose(workspace: &Workspace, scope: &Scope) -> Result<Self> {
        let without_commit = |description: &str| Ok(Self { everything: true, ..Self::at(None, description) });
        let state = State::of(workspace);
        match (scope, &workspace.git, &workspace.head) {
            (Scope::All, ..) => without_commit("nothing: every line counts as new"),
            (Scope::Patch(_), ..) => Ok(Self::at(None, "the tree before the given diff")),
            (Scope::Mark(None), ..) => {
                let advice = "no session has left a mark here; run `diffmut init claude`, or leave --since-mark out";
                Self::at_mark(Session::newest_mark(&state), "the newest mark", advice.into())
            }
            (Scope::Mark(Some(id)), ..) => {
                let advice = format!("the session `{id}` has no mark here; a bare --since-mark takes the newest");
                Self::at_mark(Session::named(&state, id).map(|session| session.mark), "the session's mark", advice)
            }
            (Scope::Review, ..) => {
                let advice = "nothing was reviewed here yet; run `diffmut review mark` after a review";
                Self::at_mark(Mark::review(&state), "the last review", advice.into())
            }
            (_, None, _) => bail!("this is no git repository, so there is no base; pass --all or --diff FILE"),
            (Scope::Base(revision), Some(git), head) => {
                let advice = || {
                    format!("the base `{revision}` is not in this repository; check the name, or {}", fetch(revision))
                };
                let commit = git.commit(revision).with_context(advice)?;
                merge_base(
                    git,
                    head.as_deref().context("there is no commit yet; leave --base out")?,
                    &[&commit],
                    revision,
                )
            }
            (Scope::Branch, Some(_), None) => without_commit("nothing, as there is no commit yet"),
            (Scope::Branch, Some(git), Some(head)) => {
                if let Some(event) = &workspace.pipeline.event {
                    return History { git, head, pipeline: &workspace.pipeline }.base_of(event);
                }
                let base = from_branches(workspace, git, head)?;
                if workspace.in_ci && base.commit.as_ref() == Some(head) {
                    bail!(
                        "in CI the base is not guessed, and no branch here precedes HEAD; fetch the base and pass --base REF"
                    );
                }
                Ok(base)
            }
        }
    }
}

fn fetch(revision: &str) -> String {
    let (remote, branch) =
        revision.split_once('/').filter(|(r, _)| ["origin", "upstream"].contains(r)).unwrap_or(("", ""));
    match remote {
        "" => format!("run `git fetch origin {revision}`"),
        _ => format!("run `git fetch {remote} {branch}:refs/remotes/{revision}`"),
    }
}

fn merge_base(git: &Git, head: &str, others: &[&str], name: &str) -> Result<Base> {
    match git.merge_base(head, others) {
        Some(commit) => Ok(Base::at(Some(commit), format!("the merge base with {name}"))),
        None if git.is_shallow() => bail!("this clone is too shallow to reach {name}; run `git fetch --unshallow`"),
        None => bail!("HEAD shares no history with {name}; pass --base REF or --all"),
    }
}

fn find<'a>(workspace: &'a Workspace, name: &str) -> Option<&'a Ref> {
    workspace.refs.iter().find(|entry| entry.name == name)
}

/// The commits that a branch is at, here and on the usual remotes.
fn copies_of<'a>(workspace: &'a Workspace, branch: &str) -> Vec<&'a str> {
    let places = ["refs/heads", "refs/remotes/origin", "refs/remotes/upstream"];
    places.iter().filter_map(|place| Some(find(workspace, &format!("{place}/{branch}"))?.id.as_str())).collect()
}

pub(crate) fn default_branch(workspace: &Workspace) -> Option<&str> {
    let declared = find(workspace, "refs/remotes/origin/HEAD");
    let declared = declared.and_then(|entry| entry.target.strip_prefix("refs/remotes/origin/"));
    declared.into_iter().chain(USUAL_DEFAULTS.iter().copied()).find(|name| !copies_of(workspace, name).is_empty())
}

fn from_branches(workspace: &Workspace, git: &Git, head: &str) -> Result<Base> {
    let (default, current) = (default_branch(workspace), workspace.branch());
    match default.filter(|name| current.is_none_or(|current| current.name != format!("refs/heads/{name}"))) {
        Some(name) => merge_base(git, head, &copies_of(workspace, name), name),
        None => match current.and_then(|current| find(workspace, &current.upstream)) {
            Some(upstream) => merge_base(git, head, &[&upstream.id], upstream.name.trim_start_matches("refs/remotes/")),
            None => Ok(Base::at(Some(head.into()), "HEAD")),
        },
    }
}
