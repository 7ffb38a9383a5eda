//! Git's pre-push hook. A run judges the working tree, so that must be what is pushed.

use anyhow::{Result, ensure};
use diffmut_engine::evidence::some_of;
use diffmut_engine::{Scope, Workspace, uncommitted_code};

use super::{commit, variable};

struct Update {
    branch: String,
    commit: String,
    before: Option<String>,
}

/// The lines that git writes to the hook. Tags and deletions bring no code.
fn from_git() -> Result<Vec<Update>> {
    let parse = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
        [.., local, remote, before] => Some(Update {
            branch: remote.strip_prefix("refs/heads/")?.into(),
            commit: commit(Some(local.into()))?,
            before: commit(Some(before.into())),
        }),
        _ => None,
    };
    Ok(std::io::read_to_string(std::io::stdin())?.lines().filter_map(parse).collect())
}

/// pre-commit reads those lines itself, and passes on one update.
fn from_pre_commit() -> Option<Vec<Update>> {
    variable("PRE_COMMIT")?;
    let remote = variable("PRE_COMMIT_REMOTE_BRANCH").unwrap_or("refs/heads/HEAD".into());
    let commit = variable("PRE_COMMIT_TO_REF").or(variable("PRE_COMMIT_LOCAL_BRANCH")).unwrap_or("HEAD".into());
    let update = |branch: &str| Update { branch: branch.into(), commit, before: variable("PRE_COMMIT_FROM_REF") };
    Some(remote.strip_prefix("refs/heads/").map(update).into_iter().collect())
}

/// What to judge; `None` if the push holds no branch.
pub fn scope(workspace: &Workspace) -> Result<Option<Scope>> {
    let (updates, head) = (from_pre_commit().map_or_else(from_git, Ok)?, workspace.commit("HEAD"));
    let Some(first) = updates.first() else { return Ok(None) };
    for Update { branch, commit, .. } in &updates {
        let advice = "switch to it and push it alone, or push with --no-verify";
        ensure!(workspace.commit(commit) == head, "{branch} is not checked out, so it cannot be judged; {advice}");
    }
    let uncommitted = uncommitted_code(workspace)?;
    let advice = "commit that or run `git stash -u`, or push with --no-verify";
    ensure!(uncommitted.is_empty(), "the push lacks your edits to {}; {advice}", some_of(&uncommitted));
    // On the default branch with no upstream, the usual base is the very commit that is pushed.
    let before = first.before.clone().filter(|_| workspace.usual_base() == head);
    Ok(Some(before.map_or(Scope::Branch, Scope::Base)))
}
