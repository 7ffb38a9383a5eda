//! What a CI system says of a job, in no vendor's words.

#[derive(Clone, Debug, Default)]
pub struct Pipeline {
    /// The same in all jobs of one pipeline, and in no other. Empty where the system gives none.
    pub id: String,
    /// `None` where the event is not about a change.
    pub event: Option<Event>,
    /// The setting that has this system clone all history.
    pub full_clone: &'static str,
}

/// What a pipeline was started to judge.
#[derive(Clone, Debug)]
pub enum Event {
    /// A request to merge the commit `tip` into the branch `target`, which was once at `target_commit`.
    Request { tip: Option<String>, target: Option<String>, target_commit: Option<String> },
    /// All that came after this commit, which the event calls by this name.
    After { commit: String, name: &'static str },
    /// A branch moved on from `before`. It is `None` where the branch is new, or is to be judged whole.
    Push { before: Option<String>, forced: bool, default_branch: Option<String> },
    /// With the reason.
    Unreadable(String),
}
