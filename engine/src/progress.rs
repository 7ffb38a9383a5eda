//! What a run says about itself while it lasts.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// A step with nothing to count.
    Step(&'static str),
    Tested {
        done: usize,
        total: usize,
    },
    Judged {
        done: usize,
        total: usize,
    },
}

/// Called from any thread.
pub type Report<'a> = &'a (dyn Fn(Progress) + Sync);
