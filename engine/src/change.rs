//! A change as far as it is known before anything runs: its files, its mutants and the account of its lines.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use diffmut_mutators::{Account, Analysis, FileChange, LineRange, Mutant, Waiver, analyse};
use serde::Serialize;

use crate::evidence::{FileRecord, FileState, MutantRecord, ScopeRecord, Status, WaiverRecord};
use crate::scope::{Base, ChangedFile, Class, Classifier, Scope, changed_files};
use crate::settings::{ACCEPT_UNSUPPORTED, NewWaivers, Settings};
use crate::snapshot::Snapshot;
use crate::workspace::Workspace;

/// Past this, a run would take hours and its evidence would be too large to read.
const MOST_MUTANTS: usize = 50_000;

pub(crate) struct Change {
    pub base: Base,
    pub settings: Settings,
    pub parsing: Duration,
    pub files: Vec<File>,
    /// Why some changed code cannot be judged, each with the next step.
    pub obstacles: Vec<String>,
    /// Those of the obstacles that only a person should clear.
    pub for_person: Vec<String>,
}

pub(crate) struct File {
    pub changed: ChangedFile,
    pub analysis: Option<Analysis>,
    pub record: FileRecord,
    waivers: Vec<Waiver>,
}

/// What `diffmut list` shows.
#[derive(Debug, Serialize)]
pub struct Listing {
    pub scope: ScopeRecord,
    pub files: Vec<FileRecord>,
    pub mutants: Vec<MutantRecord>,
    pub waivers: Vec<WaiverRecord>,
    pub suppressed: BTreeMap<String, usize>,
    pub obstacles: Vec<String>,
}

pub fn list(workspace: &Workspace, scope: &Scope) -> Result<Listing> {
    let change = Change::read(workspace, scope, &Snapshot::take(workspace)?)?;
    let mutants = change.mutants().map(|(file, analysis, mutant)| record(file, analysis, mutant)).collect();
    Ok(Listing {
        scope: change.scope_record(),
        files: change.file_records(),
        mutants,
        waivers: change.waiver_records(),
        suppressed: change.suppressed(),
        obstacles: change.obstacles,
    })
}

impl File {
    /// Source that is mutated for another reason than a change of its own.
    pub fn of_analysis(path: &str, content: Vec<u8>, analysis: Analysis) -> Self {
        let (renamed_from, account, reason, lines, waivers) = Default::default();
        let record = FileRecord { path: path.into(), state: FileState::Modified, renamed_from, account, reason, lines };
        let (path, class, new) = (path.into(), Class::Source(analysis.language), Some(content));
        let changed = ChangedFile { path, class, renamed_from: None, existed: true, exists: true, old: None, new };
        Self { changed, analysis: Some(analysis), record, waivers }
    }
}

/// A change, and all that it was read from.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub workspace: &'a Workspace,
    pub snapshot: &'a Snapshot,
    pub change: &'a Change,
    pub scope: &'a Scope,
}

impl Change {
    pub fn read(workspace: &Workspace, scope: &Scope, snapshot: &Snapshot) -> Result<Self> {
        let base = Base::choose(workspace, scope);
        // Wrong settings are the first thing to mend, with or without a base.
        let settings = match (scope, &base) {
            (Scope::Mark(_), Ok(Base { mark: Some(mark), .. })) => mark.settings(workspace)?,
            _ => Settings::load(workspace, base.iter().find_map(|b| b.commit_for_settings(workspace)).as_deref())?,
        };
        let base = base?;
        let classifier = Classifier::new(&workspace.root, &settings, snapshot);
        let changed = changed_files(workspace, scope, &base, snapshot, &classifier)?;
        let sources: Vec<_> = changed.iter().filter_map(as_source).collect();
        let started = Instant::now();
        let mut analyses = analyse(&sources).into_iter();
        let parsing = started.elapsed();
        let mut change =
            Self { base, settings, parsing, files: Vec::new(), obstacles: Vec::new(), for_person: Vec::new() };
        for file in changed {
            let analysis = as_source(&file).and_then(|_| analyses.next().flatten());
            change.add(file, analysis.transpose().map_err(|fault| fault.to_string()));
        }
        let count = change.mutants().count();
        anyhow::ensure!(
            count <= MOST_MUTANTS,
            "{count} mutants are more than the limit of {MOST_MUTANTS}; narrow the change"
        );
        if change.settings.new_waivers == NewWaivers::Incomplete {
            let new = change.waiver_records().into_iter().filter(|waiver| waiver.new && waiver.fault.is_none());
            let obstacle =
                |w: WaiverRecord| format!("{}:{} has a new waiver; a person must approve it", w.file, w.line);
            change.for_person.extend(new.map(obstacle));
        }
        change.obstacles.extend(change.for_person.clone());
        Ok(change)
    }

    fn add(&mut self, changed: ChangedFile, analysis: Result<Option<Analysis>, String>) {
        let path = &changed.path;
        let (old, new) = (text(&changed.old), text(&changed.new));
        let mut waivers = Vec::new();
        let whole = match (changed.class, &analysis) {
            (Class::NotCode, _) => Some((Account::Inert, "not code".to_owned())),
            _ if !changed.exists => Some((Account::Inert, "deleted".to_owned())),
            (Class::Test(_), _) => Some((Account::Excluded, "test code".to_owned())),
            (Class::Excluded(reason), _) => Some((Account::Excluded, reason.to_owned())),
            (Class::Submodule, _) => Some((Account::Excluded, "in a submodule".to_owned())),
            (Class::Unsupported(_), _) if old == new => Some((Account::Inert, "same meaning".to_owned())),
            (Class::Unsupported(language), _) => {
                waivers.extend(Waiver::for_whole_file(&old, &new));
                if waivers.is_empty() && !self.settings.accept_unsupported {
                    self.for_person.push(format!(
                        "{path} is {language}, which diffmut cannot mutate; verify it another way, then put \
                         `diffmut: ignore REASON` in a comment in it, or {ACCEPT_UNSUPPORTED}"
                    ));
                }
                Some((if waivers.is_empty() { Account::Unsupported } else { Account::Waived }, language.to_owned()))
            }
            (Class::Source(_), Err(fault)) => {
                self.obstacles.push(format!("{path} {fault}"));
                Some((Account::Unsupported, fault.split(';').next().unwrap_or_default().to_owned()))
            }
            (Class::Source(_), Ok(_)) => None,
        };
        let analysis = analysis.ok().flatten();
        let lines = match (&whole, &analysis) {
            (Some((account, reason)), _) => LineRange::all_changed(&old, &new, *account, reason),
            (None, analysis) => analysis.iter().flat_map(|analysis| analysis.lines.clone()).collect(),
        };
        waivers.extend(analysis.iter().flat_map(|analysis| analysis.waivers.clone()));
        let state = match (changed.existed, changed.exists, &changed.renamed_from) {
            (_, false, _) => FileState::Deleted,
            (false, ..) => FileState::Added,
            (.., Some(_)) => FileState::Renamed,
            _ => FileState::Modified,
        };
        let (account, reason) = whole.unzip();
        let record = FileRecord {
            path: path.clone(),
            state,
            renamed_from: changed.renamed_from.clone(),
            account,
            reason,
            lines,
        };
        self.files.push(File { changed, analysis, record, waivers });
    }

    pub fn mutants(&self) -> impl Iterator<Item = (&File, &Analysis, &Mutant)> {
        let analysed = self.files.iter().filter_map(|file| Some((file, file.analysis.as_ref()?)));
        analysed.flat_map(|(file, analysis)| analysis.mutants.iter().map(move |mutant| (file, analysis, mutant)))
    }

    pub fn scope_record(&self) -> ScopeRecord {
        let Base { commit, description, mark, everything } = self.base.clone();
        ScopeRecord { base: commit, description, mark: mark.map(|mark| mark.fingerprint), everything }
    }

    pub fn file_records(&self) -> Vec<FileRecord> {
        self.files.iter().map(|file| file.record.clone()).collect()
    }

    /// Those that are new, and old ones that bear on changed lines.
    pub fn waiver_records(&self) -> Vec<WaiverRecord> {
        let records = self.files.iter().flat_map(|file| {
            let reasons = file.analysis.iter().flat_map(|analysis| &analysis.mutants).filter_map(|m| m.waiver.as_ref());
            let used: Vec<_> = reasons.collect();
            let matters =
                move |waiver: &&Waiver| waiver.new || file.analysis.is_none() || used.contains(&&waiver.reason);
            file.waivers.iter().filter(matters).map(|waiver| WaiverRecord {
                file: file.changed.path.clone(),
                line: waiver.line,
                operators: waiver.operators.clone(),
                reason: waiver.reason.clone(),
                new: waiver.new,
                fault: waiver.fault.clone(),
            })
        });
        records.collect()
    }

    pub fn suppressed(&self) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        for (rule, count) in self.files.iter().flat_map(|file| &file.analysis).flat_map(|analysis| &analysis.suppressed)
        {
            *counts.entry(rule.to_string()).or_default() += count;
        }
        counts
    }
}

pub(crate) fn text(content: &Option<Vec<u8>>) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(content.as_deref().unwrap_or_default())
}

pub(crate) fn as_source(file: &ChangedFile) -> Option<FileChange<'_>> {
    let Class::Source(language) = file.class else { return None };
    Some(FileChange { path: &file.path, language, old: file.old.as_deref(), new: file.new.as_deref() })
}

/// A mutant's record before it is judged.
pub(crate) fn record(file: &File, analysis: &Analysis, mutant: &Mutant) -> MutantRecord {
    let source = analysis.source();
    MutantRecord {
        id: mutant.id.clone(),
        file: file.changed.path.clone(),
        line: mutant.line,
        start: source.offset_on_disk(mutant.range.start),
        end: source.offset_on_disk(mutant.range.end),
        function: mutant.function.as_ref().map(|(name, _)| name.clone()),
        family: mutant.operator.family(),
        operator: mutant.operator,
        original: source.text[mutant.range.clone()].to_owned(),
        replacement: mutant.replacement.clone(),
        status: if mutant.waiver.is_some() { Status::Waived } else { Status::Unknown },
        killed_by: None,
        hint: mutant.waiver.clone().unwrap_or_else(|| "not run".to_owned()),
        tests: Vec::new(),
        test_count: 0,
    }
}
