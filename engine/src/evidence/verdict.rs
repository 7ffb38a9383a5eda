//! The one function that decides.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Check, CheckStatus};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    // In rising order of weight.
    Pass,
    Incomplete,
    Fail,
}

impl Verdict {
    pub fn of(checks: &[Check], tree_changed: bool) -> Self {
        let of_check = |check: &Check| match check.status {
            CheckStatus::Pass => Self::Pass,
            CheckStatus::Unknown | CheckStatus::Error => Self::Incomplete,
            CheckStatus::Fail => Self::Fail,
        };
        let weightiest = checks.iter().filter(|check| check.required).map(of_check).max().unwrap_or(Self::Incomplete);
        if tree_changed { weightiest.max(Self::Incomplete) } else { weightiest }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Incomplete => "incomplete",
            Self::Fail => "fail",
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const STATUSES: [CheckStatus; 4] = [CheckStatus::Pass, CheckStatus::Unknown, CheckStatus::Error, CheckStatus::Fail];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn only_a_steady_tree_with_all_required_checks_green_passes(
            drawn in prop::collection::vec((any::<bool>(), prop::sample::select(&STATUSES[..])), 0..5),
            tree_changed: bool,
        ) {
            let checks: Vec<_> =
                drawn.iter().map(|&(required, status)| Check { required, ..Check::built_in("x", status, "") }).collect();
            let required: Vec<_> = drawn.iter().filter(|(required, _)| *required).map(|&(_, status)| status).collect();
            let green = !required.is_empty() && required.iter().all(|&status| status == CheckStatus::Pass);
            let verdict = Verdict::of(&checks, tree_changed);
            prop_assert_eq!(verdict == Verdict::Pass, green && !tree_changed);
            prop_assert_eq!(verdict == Verdict::Fail, required.contains(&CheckStatus::Fail));
        }
    }
}
