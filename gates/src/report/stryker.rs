//! The mutation-testing-report schema, which Stryker's viewer and dashboard read.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use diffmut_engine::evidence::{MutantRecord, SourceRecord, Status};
use serde_json::{Map, Value, json};

use super::Report;
use super::position::Lines;

fn status(status: Status) -> &'static str {
    match status {
        Status::Killed => "Killed",
        Status::Timeout => "Timeout",
        Status::Survived => "Survived",
        Status::Uncovered => "NoCoverage",
        Status::Unviable => "CompileError",
        Status::Waived => "Ignored",
        Status::Unknown => "Pending",
    }
}

fn file(source: &SourceRecord, mutants: &[&MutantRecord]) -> Value {
    let lines = Lines::of(&source.text);
    let describe = |mutant: &&MutantRecord| {
        let [start, end] = [mutant.start, mutant.end].map(|on_disk| lines.position(source.offset(on_disk)));
        json!({
            "id": mutant.id,
            "mutatorName": mutant.operator.name(),
            "replacement": mutant.replacement,
            "location": { "start": start, "end": end },
            "status": status(mutant.status),
            "statusReason": mutant.hint,
            "coveredBy": mutant.tests,
            "killedBy": mutant.killed_by.as_slice(),
        })
    };
    let mutants: Value = mutants.iter().map(describe).collect();
    json!({ "language": super::html::language(&source.path), "source": source.text, "mutants": mutants })
}

pub(super) fn render(report: &Report) -> Result<String> {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    report.evidence.mutants.iter().for_each(|mutant| by_file.entry(mutant.file.as_str()).or_default().push(mutant));
    let mut files = Map::new();
    for (path, mutants) in by_file {
        let source =
            report.sources.get(path).with_context(|| format!("this run stored no {path}; run diffmut again"))?;
        files.insert(path.into(), file(source, &mutants));
    }
    // A test's name is its id. Those in no known file go under the empty path.
    let named = report.evidence.mutants.iter().flat_map(|mutant| mutant.tests.iter().chain(&mutant.killed_by));
    let tests: Value = named.collect::<BTreeSet<_>>().iter().map(|name| json!({ "id": name, "name": name })).collect();
    super::json(&json!({
        "schemaVersion": "2",
        "thresholds": { "high": 100, "low": 100 },
        "framework": { "name": "diffmut", "version": report.evidence.version },
        "files": files,
        "testFiles": { "": { "tests": tests } },
    }))
}
