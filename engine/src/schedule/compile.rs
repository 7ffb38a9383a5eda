//! For a compiled language: gets the instrumented code through the compiler, and finds the mutants that cannot compile.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use anyhow::Result;
use diffmut_mutators::{Operator, Retreat};
use diffmut_runners::{Build, Compiler, Complaint, Copy, Overlay, module_attributes};

use super::Task;
use super::hints::Judgement;
use super::subject::{Instrumentation, Subject};
use crate::evidence::Status;
use crate::progress::Progress;
use crate::settings::ACCEPT_UNSUPPORTED;
use crate::timings::Phase;

/// After this many builds, a complaint withdraws all of a function and no longer one site; after twice as many, all.
const PATIENCE: usize = 5;

impl Task<'_> {
    fn build(&self, compiler: &dyn Compiler, overlay: &Overlay, for_tests: bool) -> Result<Build> {
        compiler.build(
            &|| Copy::claim(self.cache, self.tree.clone(), Vec::new()),
            overlay,
            for_tests,
            &self.options.stop,
        )
    }
}

/// Withdraws switches until the build succeeds. `None` if it fails for another reason.
pub(super) fn build<'a>(
    task: &Task<'a>,
    compiler: &dyn Compiler,
    retreat: &mut Retreat,
) -> Result<Option<(Instrumentation<'a>, Build)>> {
    (task.report)(Progress::Entered(Phase::Build));
    (task.report)(Progress::Step("building"));
    for round in 0..=PATIENCE * 2 {
        let instrumentation = Instrumentation::of(task, retreat, &|path| !compiler.runs_at_build_time(path));
        let started = std::time::Instant::now();
        let build = task.build(compiler, &instrumentation.overlay(), true)?;
        let complaints: std::collections::BTreeSet<_> =
            build.errors.iter().map(|error| (&error.message, culprits(&instrumentation, error, true))).collect();
        let description = match (build.succeeded, complaints.len()) {
            (true, _) => "a build".to_owned(),
            (false, 0) => format!(
                "a build that failed: {:?}",
                build.output.lines().find(|line| line.starts_with("error")).unwrap_or_default()
            ),
            (false, _) => format!("a build that failed: {complaints:?}"),
        };
        (task.report)(Progress::Ran { worker: 0, took: started.elapsed(), description });
        if build.succeeded {
            return Ok(Some((instrumentation, build)));
        }
        let before = (retreat.withdrawn.len(), retreat.constant.len());
        let (constness, others): (Vec<_>, Vec<_>) = build.errors.iter().partition(|error| error.needs_const.is_some());
        retreat.constant.extend(constness.into_iter().filter_map(|error| error.needs_const.clone()));
        retreat
            .withdrawn
            .extend(others.into_iter().flat_map(|error| culprits(&instrumentation, error, round < PATIENCE)));
        if before == (retreat.withdrawn.len(), retreat.constant.len()) {
            if instrumentation.beacons.is_empty() || build.errors.is_empty() {
                break;
            }
            retreat.dark = true;
        }
    }
    Ok(None)
}

fn culprits(instrumentation: &Instrumentation, error: &Complaint, precisely: bool) -> Vec<String> {
    let places: Vec<_> = error
        .places
        .iter()
        .filter_map(|(path, range)| Some((path, range, instrumentation.files.get(path.as_str())?)))
        .collect();
    if let Some(author) = places.first().and_then(|(_, range, file)| file.author_of(range.start)) {
        return vec![author.to_owned()];
    }
    let switched_in = |path: &'_ String| -> Vec<&Subject> {
        instrumentation.subjects.iter().filter(|subject| subject.path == path && subject.switch.is_some()).collect()
    };
    let ids = |subjects: Vec<&Subject>| subjects.into_iter().map(|subject| subject.mutant.id.clone()).collect();
    // A jump or an assignment that has become conditional: the first after where the trouble starts.
    if let (true, Some((path, range, file))) =
        (precisely && error.about_flow, places.iter().min_by_key(|(_, range, _)| range.start))
    {
        let start = file.original_range(range).start;
        let changes_flow = |subject: &&Subject| {
            let text = &subject.analysis.source().text[subject.mutant.range.clone()];
            let jumps = ["return", "break", "continue", "panic", "bail"].iter().any(|word| text.starts_with(word));
            let assigns = error.message.contains(&format!("`{}`", text.split(" = ").next().unwrap_or_default()));
            subject.mutant.operator == Operator::DropStatement && subject.mutant.range.end > start && (jumps || assigns)
        };
        if let Some(first) = switched_in(path).into_iter().find(changes_flow) {
            return ids(vec![first]);
        }
    }
    // The innermost switch around a place that the compiler names.
    for (path, range, file) in places.iter().filter(|_| precisely) {
        let (subjects, at) = (switched_in(path), file.original_range(range));
        let holds = |outer: &Range<usize>| outer.start <= at.start && at.end <= outer.end;
        let around = subjects
            .iter()
            .filter(|s| s.mutant.operator != Operator::EmptyBody && (holds(&s.mutant.range) || holds(&s.mutant.focus)));
        if let Some(innermost) = around.min_by_key(|subject| subject.mutant.range.len().max(subject.mutant.focus.len()))
        {
            let site = innermost.switch.map(|switch| switch.site);
            return ids(subjects
                .iter()
                .copied()
                .filter(|subject| subject.switch.map(|switch| switch.site) == site)
                .collect());
        }
    }
    let Some((path, range, file)) = places.first() else { return Vec::new() };
    let subjects = switched_in(path);
    let Some(line) = subjects.first().map(|any| any.analysis.source().line_of(file.original_range(range).start)) else {
        return Vec::new();
    };
    let function = subjects
        .iter()
        .filter_map(|subject| subject.mutant.function.as_ref())
        .filter(|(_, first)| *first <= line)
        .max_by_key(|(_, first)| *first);
    let inside =
        subjects.iter().copied().filter(|subject| function.is_none() || subject.mutant.function.as_ref() == function);
    ids(inside.collect())
}

/// Code that this configuration leaves out cannot be judged in it.
pub(super) fn not_built(task: &Task, subject: &Subject, build: &Build) -> Option<Judgement> {
    if subject.mark.map_or(build.files.contains(subject.path), |mark| build.marks.contains(&mark)) {
        return None;
    }
    let own = subject.condition.clone().filter(|_| build.files.contains(subject.path));
    let cause = match own.or_else(|| module_attributes(&task.tree.root.join(subject.path)).into_iter().next()) {
        Some(condition) => format!("`{condition}` does not hold"),
        None => "no target that is tested includes it".to_owned(),
    };
    let hint = format!("code in {} is not built here, as {cause}", subject.path);
    Some(match task.accepts_unbuilt {
        true => Judgement::bare(Status::Waived, hint),
        false => Judgement::bare(
            Status::Unknown,
            format!("{hint}; pass its features after `--`, waive it, or {ACCEPT_UNSUPPORTED}"),
        ),
    })
}

/// The mutants whose own plain edit does not compile, with the error.
///
/// Function bodies are checked apart from each other, so one build tries an edit in each.
pub(super) fn unviable(
    task: &Task,
    compiler: &dyn Compiler,
    mut doubtful: Vec<&Subject>,
) -> Result<HashMap<String, String>> {
    (task.report)(Progress::Entered(Phase::Build));
    let mut proven = HashMap::new();
    while !doubtful.is_empty() {
        let mut functions = HashSet::new();
        let (batch, later): (Vec<_>, Vec<_>) = doubtful.into_iter().partition(|s| {
            functions.insert((
                s.path,
                s.mutant.function.as_ref().map(|(name, _)| name.split('.').take(2).collect::<Vec<_>>()),
            ))
        });
        let files: Vec<_> = batch.chunk_by(|a, b| a.path == b.path).collect();
        let edited: Vec<_> = files
            .iter()
            .map(|file| file[0].analysis.edited_together(file.iter().map(|subject| subject.mutant)))
            .collect();
        let overlay = files
            .iter()
            .zip(&edited)
            .map(|(file, (bytes, _))| (file[0].path.to_owned(), bytes.as_slice().into()))
            .collect();
        let started = std::time::Instant::now();
        let build = task.build(compiler, &overlay, false)?;
        let before = proven.len();
        for (subject, reach) in files.iter().zip(&edited).flat_map(|(file, (_, reaches))| file.iter().zip(reaches)) {
            let is_own = |error: &&Complaint| {
                error.places.iter().any(|(path, range)| path == subject.path && reach.contains(&range.start))
            };
            proven.extend(
                build.errors.iter().find(is_own).map(|error| (subject.mutant.id.clone(), error.message.clone())),
            );
        }
        let description = format!("a build of {} plain edits: {} do not compile", batch.len(), proven.len() - before);
        (task.report)(Progress::Ran { worker: 0, took: started.elapsed(), description });
        // One error can hide another, so the rest are tried again, for as long as that settles something.
        let unsettled =
            batch.into_iter().filter(|subject| proven.len() > before && !proven.contains_key(&subject.mutant.id));
        doubtful = unsettled.chain(later).collect();
        doubtful.sort_by_key(|subject| (subject.path, subject.mutant.range.start));
    }
    Ok(proven)
}
