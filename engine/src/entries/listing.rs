//! `diffmut entries`: all the entry points of a checkout, and the paths from them to the change.

use std::collections::HashSet;

use anyhow::Result;
use diffmut_mutators::Language;
use diffmut_runners::Stop;
use rayon::prelude::*;
use serde::Serialize;

use super::assessment::Observed;
use super::entry::Entry;
use super::frameworks::Holder;
use super::graph::Graph;
use super::index::{File, Role};
use super::links::Child;
use super::with_deep_stack;
use crate::change::Change;
use crate::change::Scene;
use crate::evidence::{EntryRecord, Finding, FunctionRecord, ScopeRecord};
use crate::scope::Scope;
use crate::snapshot::Snapshot;
use crate::workspace::Workspace;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct EntryListing {
    pub scope: ScopeRecord,
    pub entry_points: Vec<EntryRecord>,
    pub functions: Vec<FunctionRecord>,
    /// Each is an entry point's name, then the steps to a changed function.
    pub paths: Vec<Vec<String>>,
    pub findings: Vec<Finding>,
}

/// Runs nothing, unless it is to `load` the entry points that the change puts at risk.
pub fn list_entries(workspace: &Workspace, scope: &Scope, load: Option<&Stop>) -> Result<EntryListing> {
    let snapshot = Snapshot::take(workspace)?;
    let change = Change::read(workspace, scope, &snapshot)?;
    let scene = Scene { workspace, snapshot: &snapshot, change: &change, scope };
    let list = || {
        let versions = scene.versions()?;
        let mut survey = scene.survey(&versions);
        survey.add_cut_off();
        let attempts = load.map(|stop| survey.load(&scene, &|_| false, stop)).transpose()?.unwrap_or_default();
        let known: HashSet<_> = survey.entries.iter().map(|it| (it.entry.name.clone(), it.entry.scope())).collect();
        let others =
            all(&survey.head).into_iter().filter(|entry| !known.contains(&(entry.name.clone(), entry.scope())));
        survey.entries.extend(others.map(|entry| super::survey::Touched { entry, is_new: false, is_at_risk: false }));
        let found = survey.assess(&Observed { attempts: &attempts, ..Observed::default() });
        let ways = survey.functions.iter().flat_map(|function| &function.trace.ways);
        let paths = ways.map(|way| survey.path(way)).collect();
        let scope = change.scope_record();
        Ok(EntryListing {
            scope,
            entry_points: found.entries,
            functions: found.functions,
            paths,
            findings: found.findings,
        })
    };
    std::thread::scope(|threads| with_deep_stack(threads, list)())
}

fn all<'a>(graph: &Graph<'a>) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    for language in Language::ALL {
        let sources: Vec<_> =
            graph.index.all().filter(|file| file.role == Role::Source && file.language == Some(language)).collect();
        let Some(&any) = sources.first() else { continue };
        let own: HashSet<_> = sources.iter().map(|file| graph.package(file).folder.clone()).collect();
        for package in graph.packages(language).iter().filter(|package| own.contains(&package.folder)) {
            entries.extend(graph.manifest_entries(package.manifests[0]).iter().cloned());
        }
        let (dialect, frameworks) = (any.dialect(), graph.frameworks(any));
        let is_framed = |file: &&File| frameworks.iter().any(|framework| framework.is_named_in(file));
        let framed: Vec<_> =
            sources.par_iter().copied().filter(is_framed).inspect(|file| _ = file.skeleton()).collect();
        let mut seen = Vec::new();
        for file in framed {
            let links = graph.links(file);
            let made = file.calls().filter(|site| {
                site.get().decorates.is_some()
                    || !matches!(site.get().callee, diffmut_mutators::references::Value::Member(..))
                    || site.get().name().starts_with(char::is_uppercase)
            });
            let made =
                made.filter(|site| graph.read(*site).is_some_and(|read| read.made().is_some())).map(Holder::Made);
            let parts =
                links.iter().filter_map(|link| if let Child::Part(part) = link.child { Some(part) } else { None });
            for holder in made.chain(links.iter().map(|link| link.parent)).chain(parts).collect::<Vec<_>>() {
                entries.extend(graph.below(holder, &mut seen).iter().flat_map(|link| graph.entries_of(link)));
            }
        }
        for file in sources {
            entries.extend(dialect.file_entries(graph, file));
            entries.extend(dialect.outer_exports(graph, file));
            entries.extend(
                graph
                    .settings
                    .declared
                    .iter()
                    .any(|rule| rule.files.matches(&file.path))
                    .then(|| file.places())
                    .into_iter()
                    .flatten()
                    .filter_map(|place| graph.declared(place)),
            );
        }
    }
    let mut seen = HashSet::new();
    entries.retain(|entry| seen.insert((entry.name.clone(), entry.scope())));
    entries
}
