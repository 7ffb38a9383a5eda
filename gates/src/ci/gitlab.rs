//! GitLab's pipelines.

use diffmut_engine::{Event, Pipeline};

use super::{commit, is_on, variable};

pub(super) fn pipeline() -> Option<Pipeline> {
    is_on("GITLAB_CI").then(|| Pipeline {
        id: format!("gitlab:{}", variable("CI_PIPELINE_ID").unwrap_or_default()),
        event: merge_request().or_else(push),
        full_clone: "set the variable `GIT_DEPTH: 0`",
    })
}

fn after(name_of_variable: &str, name: &'static str) -> Option<Event> {
    commit(variable(name_of_variable)).map(|commit| Event::After { commit, name })
}

fn merge_request() -> Option<Event> {
    let by_name = |target| Event::Request { tip: None, target: Some(target), target_commit: None };
    // The first is only set where HEAD is the result of the merge.
    after("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", "the target of the merge request")
        .or_else(|| after("CI_MERGE_REQUEST_DIFF_BASE_SHA", "the base of the merge request"))
        .or_else(|| variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME").map(by_name))
}

/// Any other branch than the default is judged whole, or a second push would hide what the first one failed on.
fn push() -> Option<Event> {
    let (branch, default_branch) = (variable("CI_COMMIT_BRANCH"), variable("CI_DEFAULT_BRANCH"));
    if branch.is_some() && default_branch.is_some() && branch != default_branch {
        let whole = Event::Push { before: None, forced: false, default_branch };
        return after("CI_COMMIT_DEFAULT_BRANCH_BASE_SHA", "the merge base with the default branch").or(Some(whole));
    }
    let before = commit(variable("CI_COMMIT_BEFORE_SHA"));
    before.is_some().then_some(Event::Push { before, forced: false, default_branch })
}
