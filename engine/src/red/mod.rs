//! `diffmut red`: do the new tests fail on the earlier code, and pass now?

mod select;
mod trial;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use diffmut_runners::{Overlay, Stop, Test};
use serde::Serialize;

use self::trial::Bench;
pub use self::trial::{Showing, Shown};
use crate::change::Change;
use crate::evidence::Verdict;
use crate::projects::{Projects, detect};
use crate::scope::{Class, Classifier, Scope, earlier_contents};
use crate::settings::Misuse;
use crate::snapshot::Snapshot;
use crate::verify::tree;
use crate::workspace::Workspace;

#[derive(Debug, Serialize)]
pub struct Red {
    pub verdict: Verdict,
    /// What the earlier code is.
    pub earlier: String,
    pub tests: Vec<RedTest>,
    /// What kept it from an answer, each with the next step.
    pub reasons: Vec<String>,
}

/// One test function, with all its cases.
#[derive(Debug, Serialize)]
pub struct RedTest {
    pub name: String,
    pub verdict: Verdict,
    pub before: Showing,
    pub now: Showing,
}

fn verdict(before: Shown, now: Shown) -> Verdict {
    use Shown::*;
    match (before, now) {
        (_, Assertion | Error | Hang | NotLoaded) | (Passed, Passed) => Verdict::Fail,
        (Assertion | Error | Hang, Passed) => Verdict::Pass,
        // A test that cannot load has said nothing of what the code does.
        (NotLoaded | NotRun, Passed) | (_, NotRun) => Verdict::Incomplete,
    }
}

/// Judges the tests in `names`, or else those that the change wrote or edited.
pub fn red(workspace: &Workspace, scope: &Scope, names: &[String], stop: &Stop) -> Result<Red> {
    let snapshot = Snapshot::take(workspace)?;
    let change = Change::read(workspace, scope, &snapshot)?;
    let earlier = earlier_contents(workspace, scope, &change.base, &snapshot)?;
    let classifier = Classifier::new(&workspace.root, &change.settings, &snapshot);
    let tests = change.files.iter().filter(|file| matches!(file.changed.class, Class::Test(_)));
    let tests: BTreeSet<_> =
        tests.flat_map(|file| file.changed.renamed_from.iter().chain([&file.changed.path])).collect();
    let (present, mut past) =
        (tree(workspace, &snapshot, &change.settings)?, tree(workspace, &snapshot, &change.settings)?);
    let mut old_code = Overlay::new();
    for (path, content) in earlier.iter().filter(|(path, _)| !tests.contains(path) && !classifier.in_test_folder(path))
    {
        match content {
            Some(content) => old_code.push((path.clone(), content[..].into())),
            None => Arc::get_mut(&mut past).expect("nothing shares it yet").omit(Path::new(path)),
        }
    }
    let texts = change.files.iter().map(|file| &file.changed).filter_map(|file| {
        Some((&file.path, (file.old.as_deref().map(crate::plain_text), crate::plain_text(file.new.as_ref()?))))
    });
    let texts: BTreeMap<_, _> = texts.collect();
    let is_changed =
        |test: &Test| texts.get(&test.file).is_some_and(|(old, new)| select::is_changed(test, old.as_deref(), new));
    let edited_in = |test: &Test| {
        let mut files = texts.iter();
        files.find(|(_, (old, new))| select::is_changed_here(test, old.as_deref(), new)).map(|(path, _)| *path)
    };
    let (mut judged, mut reasons, mut unmatched) = (Vec::new(), Vec::new(), names.to_vec());
    let projects = Projects::survey(workspace, &snapshot, &change.settings);
    for home in projects.touched(&change.files).keys() {
        let runner = detect(home.0, projects.project(home, Vec::new(), &[]))?;
        // A built test program names only its root file.
        let is_built = runner.compiler().is_some();
        let is_wanted = |test: &Test| match names {
            [] if is_built => edited_in(test).is_some(),
            [] => is_changed(test),
            _ => names.iter().any(|name| select::is_named(test, name)),
        };
        let opened = Bench::open(workspace, &*runner, present.clone(), Overlay::new(), stop)?;
        let loaded = match opened {
            Ok(mut bench) => bench.collect()?.map(|tests| (bench, tests)),
            Err(output) => Err(output),
        };
        let (mut bench, mut wanted) = match loaded {
            Ok(loaded) => loaded,
            Err(output) => {
                reasons.push(format!("the tests do not load now; mend that first\n{output}"));
                continue;
            }
        };
        wanted.retain(is_wanted);
        unmatched.retain(|name| !wanted.iter().any(|test| select::is_named(test, name)));
        if wanted.is_empty() {
            continue;
        }
        let now = bench.run(&wanted)?;
        let limit = bench.patience();
        drop(bench);
        let mut before = match Bench::open(workspace, &*runner, past.clone(), old_code.clone(), stop)? {
            Ok(bench) if is_built => bench.within(limit).run_namesakes(&wanted)?,
            Ok(bench) => bench.within(limit).run(&wanted)?,
            Err(output) => trial::not_loaded(&wanted, &output),
        };
        // Such a test went back with its file, so what ran was not this test.
        for test in wanted.iter().filter(|test| is_built && edited_in(test).is_some_and(|file| !tests.contains(file))) {
            let detail = "it shares a file with the code; move it to a test file".into();
            before.insert(test.function.clone(), Showing { outcome: Shown::NotRun, detail });
        }
        for ((name, before), now) in before.into_iter().zip(now.into_values()) {
            judged.push(RedTest { name, verdict: verdict(before.outcome, now.outcome), before, now });
        }
    }
    if let (Some(name), true) = (unmatched.first(), reasons.is_empty()) {
        return Err(Misuse(format!("no test is called `{name}`; give its file, its function or FILE::FUNCTION")).into());
    }
    if judged.is_empty() && reasons.is_empty() {
        reasons.push("the change has no new or edited test; write one, or name one".into());
    }
    let moved = snapshot.differences(&Snapshot::take(workspace)?);
    ensure!(moved.is_empty(), "{} changed during the run; run it again", crate::evidence::some_of(&moved));
    let floor = if reasons.is_empty() { Verdict::Pass } else { Verdict::Incomplete };
    let verdict = judged.iter().map(|test| test.verdict).fold(floor, Ord::max);
    Ok(Red { verdict, earlier: change.base.description, tests: judged, reasons })
}
