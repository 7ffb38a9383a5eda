//! Joins shards into the evidence that one run would have given. It reads the change itself, and believes no shard
//! about which mutants there are.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use anyhow::{Context, Result, bail, ensure};

use super::{CHECK, Shard, is_shard_output, tree_without_shards};
use crate::change::{Change, record};
use crate::checks::{self, NONE_COMPILES};
use crate::evidence::{Check, CheckStatus, Evidence, FunctionRecord, Reach, counted, findings, some_of, sources};
use crate::scope::Scope;
use crate::snapshot::Snapshot;
use crate::store::{Store, read_evidence};
use crate::verify::conclude;
use crate::workspace::Workspace;

struct Part {
    name: String,
    shard: Shard,
    evidence: Evidence,
}

/// The checkout, which every shard must be of.
struct Here<'a> {
    workspace: &'a Workspace,
    snapshot: &'a Snapshot,
    change: &'a Change,
    tree: String,
}

/// Stores the result as the latest run. `scope` need only be given for shards of a diff or a session's mark.
pub fn merge(workspace: &Workspace, scope: Scope, files: &[PathBuf]) -> Result<Evidence> {
    let (started_at, clock) = (SystemTime::now(), Instant::now());
    let (store, snapshot) = (Store::of(&workspace.root), Snapshot::take(workspace)?);
    // Before the store is cleared, as that may be where they lie.
    let (mut parts, mut faults) = (Vec::new(), Vec::new());
    for file in files {
        match Part::read(workspace, file) {
            Ok(part) => parts.push(part),
            Err(error) => faults.push(format!("{error:#}")),
        }
    }
    store.begin()?;
    let first = parts.first().with_context(|| faults.join("\n"))?;
    let change = Change::read(workspace, &scope_of(workspace, scope, &first.evidence), &snapshot)?;
    let tree = tree_without_shards(workspace, &snapshot);
    let parts = Here { workspace, snapshot: &snapshot, change: &change, tree }.admit(parts, &mut faults);
    ensure!(!parts.is_empty(), faults.join("\n"));
    let mut evidence = join(&change, &parts, faults);
    evidence.sources = sources(&workspace.root, &change, &evidence.mutants);
    evidence.workspace.fingerprint = snapshot.fingerprint();
    conclude(&mut evidence, started_at, clock)?;
    store.save(&evidence, &snapshot.manifest)?;
    Ok(evidence)
}

impl Part {
    fn read(workspace: &Workspace, file: &Path) -> Result<Self> {
        let name = file.display().to_string();
        ensure!(!workspace.tracks(file), "{name} is committed, so it is not trusted; remove it, and run that shard");
        let advice = || format!("{name} is no finished shard; run that shard again, with --format json");
        let evidence = read_evidence(file).with_context(advice)?;
        let record = evidence.shard.as_ref().with_context(|| format!("{name} is of a whole run; leave it out"))?;
        Ok(Self { name, shard: record.shard, evidence })
    }
}

/// The scope that the shards had, unless the user gave one.
fn scope_of(workspace: &Workspace, given: Scope, shard: &Evidence) -> Scope {
    match (&given, &shard.scope.base) {
        (Scope::Branch, _) if shard.scope.everything => Scope::All,
        (Scope::Branch, _) if shard.scope.mark.is_some() => Scope::Mark(None),
        (Scope::Branch, Some(base)) if workspace.usual_base().as_ref() != Some(base) => Scope::Base(base.clone()),
        _ => given,
    }
}

impl Here<'_> {
    /// One of each shard that belongs here, in order.
    fn admit(&self, parts: Vec<Part>, faults: &mut Vec<String>) -> Vec<Part> {
        let mut admitted: BTreeMap<usize, Part> = BTreeMap::new();
        for part in parts {
            match (self.vet(&part, admitted.values().next()), admitted.get(&part.shard.number)) {
                (Err(error), _) => faults.push(format!("{} {error}", part.name)),
                (_, Some(twin)) => {
                    faults.push(format!("{} and {} are both shard {}; give one", twin.name, part.name, part.shard));
                }
                _ => _ = admitted.insert(part.shard.number, part),
            }
        }
        if let Some(count) = admitted.values().next().map(|part| part.shard.count) {
            let missing = (1..=count).filter(|number| !admitted.contains_key(number));
            let missing: Vec<_> = missing.map(|number| Shard { number, count }.to_string()).collect();
            faults.extend((!missing.is_empty()).then(|| format!("shard {} is missing; run it", some_of(&missing))));
        }
        admitted.into_values().collect()
    }

    fn vet(&self, Part { evidence: run, shard, .. }: &Part, other: Option<&Part>) -> Result<()> {
        let version = env!("CARGO_PKG_VERSION");
        ensure!(run.version == version, "is by diffmut {}, not {version}; run it again with this one", run.version);
        ensure!(
            !self.workspace.in_ci || run.workspace.detail.pipeline == self.workspace.pipeline_id(),
            "was not made in this pipeline, so it is not trusted; run that shard here"
        );
        let scope = self.change.scope_record();
        if (&run.scope.base, &run.scope.mark, run.scope.everything) != (&scope.base, &scope.mark, scope.everything) {
            let cause = run.reasons().into_iter().next().filter(|_| run.files.is_empty() && run.scope.base.is_none());
            bail!("has another base: {}", cause.unwrap_or("give every shard and the merge the same flags".into()));
        }
        ensure!(run.shard.as_ref().is_some_and(|record| record.tree == self.tree), self.other_tree(run));
        ensure!(run.plan.settings_digest == self.change.settings.digest, "had other settings; run it again");
        if let Some(Part { name, shard: theirs, evidence: other }) = other {
            ensure!(shard.count == theirs.count, "is shard {shard}, but {name} is {theirs}; use one N for all");
            let same = run.plan.test_arguments == other.plan.test_arguments && run.plan.added == other.plan.added;
            ensure!(same, "had other test arguments or added checks than {name}; give every shard the same");
        }
        Ok(())
    }

    fn other_tree(&self, run: &Evidence) -> String {
        if let Some(head) = run.workspace.detail.head.as_ref().filter(|head| self.workspace.head.as_ref() != Some(head))
        {
            return format!("is of another tree, on commit {head:.12}; merge in a checkout of what the shards judged");
        }
        let theirs: BTreeSet<_> = run.files.iter().map(|file| &file.path).collect();
        let ours: BTreeSet<_> = self.change.files.iter().map(|file| &file.changed.path).collect();
        let is_output = |path: &str| self.snapshot.files.get(path).is_some_and(|f| is_shard_output(self.workspace, f));
        let odd: Vec<_> = theirs.symmetric_difference(&ours).filter(|p| !is_output(p)).map(|p| p.to_string()).collect();
        match odd.is_empty() {
            true => "is of another tree; merge in a checkout of what the shards judged".into(),
            false => format!("is of another tree, as to {}; have git ignore what a job leaves behind", some_of(&odd)),
        }
    }
}

/// All that the shards list, in the order first seen. Of items with one key, the weightiest stands.
fn union_by<T: Clone, K: std::hash::Hash + Eq, W: Ord>(
    parts: &[Part],
    list: impl Fn(&Evidence) -> &Vec<T>,
    key: impl Fn(&T) -> K,
    weight: impl Fn(&T) -> W,
) -> Vec<T> {
    let (mut all, mut places) = (Vec::new(), HashMap::new());
    for item in parts.iter().flat_map(|part| list(&part.evidence)) {
        let at = *places.entry(key(item)).or_insert(all.len());
        match all.get_mut(at) {
            None => all.push(item.clone()),
            Some(known) if weight(item) > weight(known) => *known = item.clone(),
            Some(_) => {}
        }
    }
    all
}

fn union(parts: &[Part], list: impl Fn(&Evidence) -> &Vec<String>) -> Vec<String> {
    union_by(parts, list, String::clone, |_| ())
}

/// Where shards disagree, the answer that could fail the run stands.
fn join(change: &Change, parts: &[Part], faults: Vec<String>) -> Evidence {
    let all = union_by(parts, |run| &run.mutants, |m| m.id.clone(), |m| (m.status.is_missed(), !m.status.is_caught()));
    let mut judged: HashMap<_, _> = all.iter().map(|mutant| (&mutant.id, mutant)).collect();
    let (mut mutants, mut gaps) = (Vec::new(), Vec::new());
    for (file, analysis) in change.files.iter().filter_map(|file| Some((file, file.analysis.as_ref()?))) {
        let first = mutants.len();
        for mutant in &analysis.mutants {
            mutants.push(judged.remove(&mutant.id).cloned().unwrap_or_else(|| record(file, analysis, mutant)));
        }
        gaps.extend(findings(analysis.source(), &analysis.mutants.iter().zip(&mutants[first..]).collect::<Vec<_>>()));
    }
    // What is left over was found while the tests ran, and brings its own findings.
    mutants.extend(all.iter().filter(|mutant| judged.contains_key(&mutant.id)).cloned());
    let others = union_by(parts, |run| &run.findings, |gap| (gap.file.clone(), gap.line, gap.title.clone()), |_| ());
    gaps.extend(others.into_iter().filter(|gap| gap.mutants.iter().all(|id| judged.contains_key(id))));

    let mut evidence =
        Evidence { mutants, findings: gaps, shard: None, timings: Default::default(), ..parts[0].evidence.clone() };
    evidence.checks = joined_checks(change, parts, &evidence, faults);
    evidence.counts.tally(&evidence.mutants, evidence.findings.len());
    let unwired_or_best = |function: &FunctionRecord| (function.reach == Reach::Unwired, Reverse(function.reach));
    evidence.functions =
        union_by(parts, |run| &run.functions, |f| (f.file.clone(), f.line, f.name.clone()), unwired_or_best);
    evidence.entry_points =
        union_by(parts, |run| &run.entry_points, |e| (e.kind, e.file.clone(), e.name.clone()), |e| e.status);
    evidence.notes = union(parts, |run| &run.notes);
    evidence.workspace.changed_during_run = union(parts, |run| &run.workspace.changed_during_run);
    evidence.plan.confined = parts.iter().all(|part| part.evidence.plan.confined);
    evidence.plan.reference = parts.iter().all(|part| part.evidence.plan.reference);
    evidence
}

fn joined_checks(change: &Change, parts: &[Part], whole: &Evidence, faults: Vec<String>) -> Vec<Check> {
    let mut joined: Vec<Check> = Vec::new();
    for check in parts.iter().flat_map(|part| &part.evidence.checks).filter(|check| check.kind != CHECK) {
        let Some(known) = joined.iter_mut().find(|known| known.id == check.id) else {
            joined.push(check.clone());
            continue;
        };
        let mut reasons = known.reasons.clone();
        reasons.extend(check.reasons.iter().filter(|reason| !known.reasons.contains(reason)).cloned());
        *known = Check { reasons, ..if check.status > known.status { check } else { &*known }.clone() };
    }
    for check in joined.iter_mut().filter(|check| check.id == "mutants") {
        let obstacles = check.reasons.iter().filter(|reason| *reason != NONE_COMPILES).cloned().collect();
        let gaps = whole.findings.iter().filter(|finding| !finding.mutants.is_empty()).count();
        *check = checks::mutants(&whole.mutants, gaps, &whole.files, obstacles);
        checks::refer_to_person(std::slice::from_mut(check), &whole.mutants, &change.for_person);
    }
    let longest = parts.iter().map(|part| part.evidence.duration_ms).max().unwrap_or(0) as f64 / 1000.0;
    let shards = counted(parts[0].shard.count, "shard");
    let (status, summary) = match faults.is_empty() {
        true => (CheckStatus::Pass, format!("{shards} joined, the longest of {longest:.1} s")),
        false => (CheckStatus::Unknown, format!("{} of {shards} joined", parts.len())),
    };
    joined.push(Check { reasons: faults, ..Check::built_in(CHECK, status, summary) });
    joined
}
