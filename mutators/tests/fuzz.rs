//! Seeded damage to source and to waivers: no panic, and no waiver that was not written.

use diffmut_mutators::weakening::{TestChange, losses};
use diffmut_mutators::{Analysis, FileChange, Keys, Language, Retreat, analyse};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

const SAMPLES: &[(&str, &str)] = &[
    ("m.py", include_str!("../../corpus/syntax/constructs.py")),
    ("m.rs", include_str!("../../corpus/syntax/constructs.rs")),
];
const SCRAPS: &[&str] = &[
    "", " ", "\n", "\r", "\r\n", "\t", "é", "\u{feff}", "\u{2028}", "\0", "(", ")", "[", "]", ",", ":", "-", "*/", "'",
    "\\", "1", "diffmut:", "ignore", "flip", "boundary", "why", "not ", "&",
];

fn analysed(path: &str, old: &[u8], new: &[u8]) -> Option<Analysis> {
    analyse(&[FileChange { path, language: Language::of(path), old: Some(old), new: Some(new) }]).remove(0)?.ok()
}

fn cases() -> u32 {
    std::env::var("PROPTEST_CASES").map_or(64, |cases| cases.parse().unwrap())
}

proptest! {
    #![proptest_config(Config { cases: cases(), rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() })]

    #[test]
    fn only_a_whole_waiver_with_a_reason_waives(scraps in vec(select(SCRAPS), 0..7), starts_well: bool) {
        let comment = [if starts_well { "diffmut: ignore" } else { "" }, &scraps.concat()].concat();
        for (path, code) in [("m.py", "x = a > b  # "), ("m.rs", "fn f() -> bool { a > b } // "), ("m.ts", "x = a > b // ")] {
            let Some(analysis) = analysed(path, b"", format!("{code}{comment}\n").as_bytes()) else { continue };
            for reason in analysis.mutants.iter().filter_map(|mutant| mutant.waiver.as_ref()) {
                let (_, written) = comment.split_once("diffmut:").and_then(|(_, rest)| rest.split_once("ignore")).unwrap();
                prop_assert!(written.contains(reason) && reason.contains(char::is_alphanumeric));
                prop_assert!(analysis.waivers.iter().any(|waiver| waiver.new && waiver.reason == *reason));
            }
        }
    }

    #[test]
    fn damaged_source_is_read_or_refused(
        (path, text) in select(SAMPLES),
        (first, edits) in (any::<Index>(), vec((any::<Index>(), 0..4usize, select(SCRAPS)), 1..3)),
    ) {
        let items: Vec<_> = text.split("\n\n").collect();
        let old = first.get(&items).as_bytes();
        let mut new = old.to_vec();
        for (at, length, scrap) in edits {
            let start = at.index(new.len() + 1);
            new.splice(start..new.len().min(start + length), scrap.bytes());
        }
        for (old, new) in [(old, &new[..]), (&new[..], old), (&[][..], &new[..])] {
            losses(&[TestChange { old_path: path, new_path: path, old: Some(old), new: Some(new), is_source: false }], true);
            let Some(analysis) = analysed(path, old, new) else { continue };
            let mutants: Vec<_> = analysis.mutants.iter().collect();
            let instrumented = analysis.instrument(&mutants, &[], &Retreat::default(), &mut Keys::default());
            prop_assert_eq!(instrumented.placements.len(), mutants.len());
            prop_assert!(mutants.iter().all(|mutant| analysis.edited(mutant) != new));
        }
    }
}
