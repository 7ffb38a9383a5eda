//! The main job: from a workspace to stored evidence.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use anyhow::Result;
use diffmut_mutators::Language;
use diffmut_runners::{Stop, Stopped, Tree, confinement_available};

use crate::change::{Change, Scene, record};
use crate::checks::{self, Tests};
use crate::declared::{self, Runs};
use crate::entries::{Pending, Seen};
use crate::evidence::{
    Check, Counts, Evidence, Finding, MutantRecord, PlanRecord, SCHEMA, ScopeRecord, Verdict, WorkspaceDetail,
    WorkspaceRecord, digest, findings, settings_changes, some_of, sources,
};
use crate::git::LOCATING_VARIABLES;
use crate::progress::{Progress, Report};
use crate::projects::{Projects, detect};
use crate::reuse::Reuse;
use crate::schedule::{History, Judgement, Task};
use crate::scope::Scope;
use crate::settings::{Misuse, Settings};
use crate::shard::Shard;
use crate::snapshot::Snapshot;
use crate::store::Store;
use crate::timings::{Phase, Stopwatch};
use crate::weakened::{Comparison, Lost, Share};
use crate::workspace::Workspace;

#[derive(Clone, Debug)]
pub struct Options {
    pub scope: Scope,
    /// The most copies to test in at once. Without it, as many as keep the cores busy.
    pub jobs: Option<NonZeroUsize>,
    /// Judge every mutant as a plain edit under the plain test command.
    pub reference: bool,
    pub test_arguments: Vec<String>,
    pub shard: Option<Shard>,
    /// Whether an earlier run's results may stand for this one.
    pub may_reuse: bool,
    /// Whether to stop at the first gap.
    pub fail_fast: bool,
    pub stop: Stop,
}

impl Options {
    pub(crate) fn workers(&self) -> usize {
        self.jobs.or(std::thread::available_parallelism().ok()).map_or(1, usize::from)
    }
}

/// What the runs of all projects add up to.
#[derive(Default)]
struct Results {
    tests: Vec<Tests>,
    /// The `tests` check of a project that has no built-in runner.
    stand_in: Option<Check>,
    judgements: HashMap<String, Judgement>,
    lost: Lost,
    seen: Seen,
    obstacles: Vec<String>,
    notes: Vec<String>,
}

/// Whatever goes wrong becomes part of the evidence, except wrong usage and a store that cannot be written.
pub fn verify(workspace: &Workspace, options: &Options, report: Report) -> Result<Evidence> {
    let (started_at, clock) = (SystemTime::now(), Instant::now());
    let stopwatch = Stopwatch::start();
    let report: Report =
        &|progress| if let Progress::Entered(phase) = progress { stopwatch.enter(phase) } else { report(progress) };
    report(Progress::Step("reading the change"));
    let snapshot = Snapshot::take(workspace)?;
    let mut change = match Change::read(workspace, &options.scope, &snapshot) {
        Err(error) if error.is::<Misuse>() => return Err(error),
        other => other.map_err(|error| format!("{error:#}")),
    };
    change.iter().for_each(|change| stopwatch.credit(Phase::Parsing, change.parsing));
    if let (Ok(change), Some(shard)) = (&mut change, options.shard) {
        shard.narrow(change);
    }
    let edited =
        change.as_ref().map_or(Ok(Vec::new()), |c| settings_changes(workspace, &options.scope, c, &snapshot))?;
    let (planned, added) = change.as_ref().map_or(Ok(Default::default()), |c| declared::all(workspace, &c.settings))?;
    let store = Store::of(&workspace.root);
    store.begin()?;
    let mut reuse = Reuse::open(workspace, &snapshot, change.as_ref().ok(), options);
    let mut evidence = options.may_reuse.then(|| reuse.recall()).flatten().unwrap_or_else(|| match &change {
        Ok(change) => {
            let scene = Scene { workspace, snapshot: &snapshot, change, scope: &options.scope };
            scene.check_beside(options.shard.is_none_or(Shard::runs_whole_checks), &options.stop, |beacons| {
                let mut results = run_in_sound_copies(scene, beacons, options, report, &mut reuse);
                let seen = std::mem::take(&mut results.seen);
                let evidence = assemble(workspace, Some(change), results, options);
                report(Progress::Entered(Phase::EntryPoints));
                (evidence, seen)
            })
        }
        Err(reason) => {
            let (tests, obstacles) = (vec![Tests::Unknown(reason.clone(), None)], vec![reason.clone()]);
            assemble(workspace, None, Results { tests, obstacles, ..Results::default() }, options)
        }
    });
    if let (Ok(change), true) = (&change, options.shard.is_none_or(Shard::runs_whole_checks)) {
        // After the mutants, since a command may edit the files that the copies are made from.
        let runs = Runs { root: &workspace.root, settings: &change.settings, stop: &options.stop };
        for check in &planned {
            report(Progress::Entered(Phase::DeclaredChecks));
            report(Progress::Step("running the declared checks"));
            evidence.checks.push(runs.check(check));
        }
    }
    report(Progress::Entered(Phase::Scope));
    (evidence.plan.added, evidence.settings_changes) = (added, edited);
    options.shard.inspect(|shard| shard.mark(&mut evidence, workspace, &snapshot));
    evidence.workspace = WorkspaceRecord {
        fingerprint: snapshot.fingerprint(),
        fingerprint_source: if workspace.git.is_some() { "git" } else { "files" }.into(),
        detail: WorkspaceDetail {
            head: workspace.head.clone(),
            branch: workspace.branch().map(|branch| branch.name.trim_start_matches("refs/heads/").into()),
            pipeline: workspace.pipeline_id(),
        },
        changed_during_run: snapshot.differences(&Snapshot::take(workspace)?),
    };
    evidence.timings = stopwatch.stop();
    conclude(&mut evidence, started_at, clock)?;
    store.save(&evidence, &snapshot.manifest)?;
    reuse.remember(&evidence, &planned);
    workspace.cache.prune();
    Ok(evidence)
}

/// What goes into each copy.
pub(crate) fn tree(workspace: &Workspace, snapshot: &Snapshot, settings: &Settings) -> Result<Arc<Tree>> {
    let files = snapshot.files.values().map(|file| file.path.as_path());
    let mut tree = Tree::survey(&workspace.root, files, &settings.link)?;
    for (path, content) in workspace.git.iter().flat_map(|git| git.stand_in(&workspace.refs, workspace.head.as_deref()))
    {
        tree.add(path, content);
    }
    tree.hidden_variables = LOCATING_VARIABLES.iter().map(|name| name.to_string()).collect();
    tree.writable = settings.writable(&workspace.root);
    Ok(Arc::new(tree))
}

/// A damaged copy must not be taken for a fault in the project.
fn run_in_sound_copies(
    scene: Scene,
    beacons: &Pending,
    options: &Options,
    report: Report,
    reuse: &mut Reuse,
) -> Results {
    let seals = scene.workspace.cache.seals(&scene.workspace.root);
    let mut attempt = || {
        run(scene, beacons, options, report, reuse)
            .unwrap_or_else(|error| Results { tests: vec![Tests::Error(format!("{error:#}"))], ..Results::default() })
    };
    let first = attempt();
    let went_well = first.obstacles == scene.change.obstacles
        && first.tests.iter().all(|tests| matches!(tests, Tests::Passed { .. }));
    if went_well || options.stop.check().is_err() || !seals.discard_broken() { first } else { attempt() }
}

fn run(scene: Scene, beacons: &Pending, options: &Options, report: Report, reuse: &mut Reuse) -> Result<Results> {
    let Scene { workspace, snapshot, change, .. } = scene;
    report(Progress::Entered(Phase::Copies));
    let projects = Projects::survey(workspace, snapshot, &change.settings);
    let tree = tree(workspace, snapshot, &change.settings)?;
    let mut history = History::load(workspace.memory("killers.json")?);
    let mut results = Results { obstacles: change.obstacles.clone(), ..Results::default() };
    for (home, files) in projects.touched(&change.files) {
        let sources = files.iter().filter(|file| file.analysis.is_some()).map(|file| file.changed.path.clone());
        let mut project = projects.project(&home, sources.collect(), &options.test_arguments);
        project.concerned = files.iter().map(|file| file.changed.path.clone()).collect();
        let share = Share { scene, projects: &projects, home: &home, files: &files };
        let comparison = Comparison::prepare(share, &mut project)?;
        let test_files = project.test_files.len();
        let runner = match detect(home.0, project) {
            Ok(runner) => runner,
            Err(error) => {
                results.tests.push(Tests::Unknown(format!("{error:#}"), None));
                continue;
            }
        };
        reuse.watch(&*runner);
        let task = Task {
            runner: &*runner,
            cache: &workspace.cache,
            tree: &tree,
            files: &files,
            beacons: &beacons.wait().only(|path| projects.owner(Language::of(path), path) == home),
            test_files,
            accepts_unbuilt: change.settings.accept_unsupported,
            aside: false,
            options,
            report,
        };
        let outcome = comparison.schedule(&task, &mut history, &mut results.lost)?;
        // The parser is more lenient than the language, and a file that no test loads has met no other.
        for file in files.iter().filter(|file| file.analysis.is_some() && !outcome.loaded.contains(&file.changed.path))
        {
            let complaint = runner.rejects(file.changed.new.as_deref().unwrap_or_default())?;
            let path = &file.changed.path;
            results.obstacles.extend(complaint.map(|why| format!("{path} does not compile ({why}); fix the syntax")));
        }
        results.seen.sightings.push(outcome.sightings);
        results.seen.loaded.extend(outcome.loaded);
        results.tests.push(outcome.tests);
        results.judgements.extend(outcome.judgements);
        results.obstacles.extend(outcome.obstacles);
        results.notes.extend(outcome.notes);
    }
    history.save();
    if results.tests.is_empty()
        && let Some(line) = declared::test_command(&workspace.root, snapshot, &options.test_arguments)?
    {
        report(Progress::Step("running the project's test command"));
        let runs = Runs { root: &workspace.root, settings: &change.settings, stop: &options.stop };
        results.stand_in = Some(runs.check(&declared::command_check("tests", line)));
    }
    if !tree.left_out.is_empty() && !results.tests.iter().all(|tests| matches!(tests, Tests::Passed { .. })) {
        let paths: Vec<_> = tree.left_out.iter().map(|path| path.display().to_string()).collect();
        results.notes.push(format!(
            "the ignored {} is too large to copy; if the tests need it, add it to `link` in diffmut.toml",
            some_of(&paths)
        ));
    }
    Ok(results)
}

/// The reason to give for an error that ended a run.
pub(crate) fn explain(error: &anyhow::Error) -> String {
    error.downcast_ref::<Stopped>().map_or_else(|| format!("{error:#}"), Stopped::to_string)
}

fn judged(change: &Change, judgements: &mut HashMap<String, Judgement>) -> (Vec<MutantRecord>, Vec<Finding>) {
    let (mut mutants, mut gaps) = (Vec::new(), Vec::new());
    for (file, analysis) in change.files.iter().filter_map(|file| Some((file, file.analysis.as_ref()?))) {
        let first = mutants.len();
        for mutant in &analysis.mutants {
            let unjudged = record(file, analysis, mutant);
            mutants.push(match judgements.remove(&mutant.id) {
                Some(Judgement { status, killed_by, hint, tests, test_count }) => {
                    MutantRecord { status, killed_by, hint, tests, test_count, ..unjudged }
                }
                None => unjudged,
            });
        }
        gaps.extend(findings(analysis.source(), &analysis.mutants.iter().zip(&mutants[first..]).collect::<Vec<_>>()));
    }
    (mutants, gaps)
}

fn assemble(workspace: &Workspace, change: Option<&Change>, mut results: Results, options: &Options) -> Evidence {
    let (mut mutants, mut findings) = change.map(|change| judged(change, &mut results.judgements)).unwrap_or_default();
    mutants.append(&mut results.lost.mutants);
    findings.append(&mut results.lost.findings);
    let files = change.map(Change::file_records).unwrap_or_default();
    let mut lines = BTreeMap::new();
    for range in files.iter().flat_map(|file| &file.lines) {
        *lines.entry(range.account).or_default() += range.last - range.first + 1;
    }
    let suppressed = change.map(Change::suppressed).unwrap_or_default();
    let mut counts = Counts { tests: checks::passed_count(&results.tests), lines, suppressed, ..Counts::default() };
    counts.tally(&mutants, findings.len());
    let tests = results.stand_in.unwrap_or_else(|| checks::tests(&results.tests));
    let mut checks = vec![tests, checks::mutants(&mutants, findings.len(), &files, results.obstacles)];
    checks::refer_to_person(&mut checks, &mutants, change.map_or(&[], |change| &change.for_person));
    if change.is_none() {
        checks.iter_mut().for_each(|check| check.summary = "the change could not be read".into());
    }
    let sources = change.map(|change| sources(&workspace.root, change, &mutants)).unwrap_or_default();
    Evidence {
        schema: SCHEMA.into(),
        run_id: String::new(),
        reused_from: None,
        version: env!("CARGO_PKG_VERSION").into(),
        started_at: String::new(),
        duration_ms: 0,
        verdict: Verdict::Incomplete,
        summary: String::new(),
        digest: String::new(),
        workspace: WorkspaceRecord::default(),
        scope: change.map_or(ScopeRecord { description: "unknown".into(), ..Default::default() }, Change::scope_record),
        plan: PlanRecord {
            source: change.map_or("unknown", |change| &change.settings.source).into(),
            settings_digest: change.map(|change| change.settings.digest.clone()).unwrap_or_default(),
            added: Vec::new(),
            test_arguments: options.test_arguments.clone(),
            reference: options.reference,
            confined: change.is_some_and(|change| !change.settings.unconfined) && confinement_available(),
        },
        counts,
        checks,
        findings,
        mutants,
        functions: Vec::new(),
        entry_points: Vec::new(),
        files,
        waivers: change.map(Change::waiver_records).unwrap_or_default(),
        notes: results.notes,
        timings: Default::default(),
        settings_changes: Vec::new(),
        shard: None,
        sources,
    }
}

pub(crate) fn conclude(evidence: &mut Evidence, started_at: SystemTime, clock: Instant) -> Result<()> {
    evidence.verdict = Verdict::of(&evidence.checks, !evidence.workspace.changed_during_run.is_empty());
    let mut summaries: Vec<_> = evidence.checks.iter().map(|check| check.summary.as_str()).collect();
    summaries.dedup();
    evidence.summary = summaries.join("; ");
    evidence.started_at = humantime::format_rfc3339_millis(started_at).to_string();
    evidence.run_id = format!("{}-{}", evidence.started_at.replace(['-', ':', '.'], ""), std::process::id());
    evidence.duration_ms = clock.elapsed().as_millis() as u64;
    evidence.digest = digest(evidence)?;
    Ok(())
}
