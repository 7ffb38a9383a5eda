//! Whether the entry points that a change puts at risk still load, and what the real apps' route tables say.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use diffmut_mutators::Language;
use diffmut_runners::{Copy, Load, Loaded, Loader, Route, Stage, Stop};

use super::entry::{Entry, Origin};
use super::graph::Place;
use super::index::File;
use super::survey::{Survey, Touched};
use super::trace::{Trace, Way};
use crate::change::Scene;
use crate::evidence::{EntryKind, Reach};
use crate::projects::{Home, Projects, detect};
use crate::scope::earlier_contents;
use crate::verify::tree;

/// A file that is loaded, and how that went now and, after a fault, at the base.
pub(super) struct Attempt {
    pub load: Load,
    pub now: Loaded,
    pub before: Option<Loaded>,
}

impl Scene<'_> {
    /// A copy with the environment of a project's tests, or why there is none.
    pub(super) fn stage(
        &self,
        projects: &Projects,
        home: Option<&Home>,
        at_base: bool,
    ) -> Result<Result<Stage, String>> {
        let changed =
            self.change.files.iter().filter(|file| file.analysis.is_some()).map(|file| file.changed.path.clone());
        let runner = match home.map(|home| detect(home.0, projects.project(home, changed.collect(), &[]))).transpose() {
            Ok(runner) => runner,
            Err(error) => return Ok(Err(format!("{error:#}"))),
        };
        let mut tree = tree(self.workspace, self.snapshot, &self.change.settings)?;
        if at_base {
            let tree = Arc::get_mut(&mut tree).expect("nothing shares it yet");
            for (path, content) in earlier_contents(self.workspace, self.scope, &self.change.base, self.snapshot)? {
                match content {
                    Some(content) => tree.add(path, content),
                    None => tree.omit(Path::new(&path)),
                }
            }
        }
        Stage::new(Copy::claim(&self.workspace.cache, tree, Vec::new())?, runner.as_deref()).map(Ok)
    }

    fn load(
        &self,
        projects: &Projects,
        home: &Home,
        loads: &[Load],
        at_base: bool,
        stop: &Stop,
    ) -> Result<Vec<Loaded>> {
        let loader = if home.0 == Language::Python { Loader::PYTHON } else { Loader::NODE };
        match self.stage(projects, Some(home), at_base)? {
            Ok(mut stage) => stage.load(loader, loads, stop),
            Err(reason) => Ok(vec![Loaded::unanswered(reason); loads.len()]),
        }
    }
}

impl<'a> Survey<'a> {
    /// `was_loaded` knows the files that the tests have imported, which need no second try.
    pub fn load(&mut self, scene: &Scene, was_loaded: &dyn Fn(&'a File) -> bool, stop: &Stop) -> Result<Vec<Attempt>> {
        let wants_table = self.ask_for_tables();
        let is_needed = |touched: &&Touched<'a>| {
            let Some(load) =
                touched.entry.load.as_ref().filter(|_| touched.is_at_risk && touched.entry.fault.is_none())
            else {
                return false;
            };
            let is_resolved = load.attribute.is_none() || touched.entry.handlers.iter().any(|target| target.index > 0);
            load.routes && wants_table || !is_resolved || !self.head.index.get(&load.file).is_some_and(was_loaded)
        };
        let needed: Vec<_> = self.entries.iter().filter(is_needed).collect();
        if needed.is_empty() {
            return Ok(Vec::new());
        }
        let projects = Projects::survey(scene.workspace, scene.snapshot, &scene.change.settings);
        let mut by_home: BTreeMap<Home, Vec<Load>> = BTreeMap::new();
        for (entry, load) in needed.iter().filter_map(|touched| Some((&touched.entry, touched.entry.load.as_ref()?))) {
            let loads = by_home.entry(projects.owner(entry.file.spoken(), &entry.file.path)).or_default();
            loads.extend((!loads.contains(load)).then(|| load.clone()));
        }
        let mut attempts = Vec::new();
        for (home, loads) in by_home {
            let mut answers = scene.load(&projects, &home, &loads, false, stop)?;
            loads.iter().zip(&mut answers).for_each(|(load, answer)| answer.certain |= self.has_deleted(load, answer));
            let is_faulty = |(load, answer): &(&Load, &Loaded)| {
                answer.certain && (load.file.is_empty() || self.base.index.get(&load.file).is_some())
            };
            let faulty: Vec<_> = loads.iter().zip(&answers).filter(is_faulty).map(|(load, _)| load.clone()).collect();
            let earlier =
                if faulty.is_empty() { Vec::new() } else { scene.load(&projects, &home, &faulty, true, stop)? };
            attempts.extend(loads.into_iter().zip(answers).map(|(load, now)| {
                let before = faulty.iter().position(|other| *other == load).map(|at| earlier[at].clone());
                Attempt { load, now, before }
            }));
        }
        attempts.iter().flat_map(|attempt| &attempt.now.routes).for_each(|route| self.learn(route, &attempts));
        Ok(attempts)
    }

    /// Whether the module that was not found is the project's own, rather than a package that is not installed.
    fn has_deleted(&self, load: &Load, answer: &Loaded) -> bool {
        let (Some(missing), Some(file)) = (&answer.missing, self.base.index.get(&load.file)) else { return false };
        let is_found =
            |graph| file.dialect().module(graph, file.top(), missing).iter().any(|thing| thing.place().is_some());
        is_found(&self.base) && !is_found(&self.head)
    }

    /// Has the apps loaded where the source leaves open whether or where a route is mounted.
    fn ask_for_tables(&mut self) -> bool {
        let is_vague = |entry: &Entry| matches!(&entry.origin, Origin::Registered(chain, _) if entry.kind == EntryKind::Http && !chain.is_exact());
        let vague =
            self.entries.iter().map(|touched| &touched.entry).filter(|entry| is_vague(entry)).map(|entry| entry.file);
        let unplaced =
            self.functions.iter().filter(|function| function.reach >= Reach::Unknown && function.trace.ways.is_empty());
        let files: Vec<_> = vague.chain(unplaced.map(|function| function.place.file)).collect();
        for file in &files {
            file.dialect().apps(&self.head, file).into_iter().for_each(|app| self.touch(app, false, true));
        }
        !files.is_empty()
    }

    /// The table is the truth about a route's name, and about its being mounted.
    fn learn(&mut self, route: &Route, attempts: &[Attempt]) {
        let name = format!("{} {}", route.method, route.path);
        let is_handler =
            |place: &Place| place.file.path == route.file && place.index > 0 && place.name() == route.handler;
        let is_listed = |name: &str| {
            attempts.iter().flat_map(|it| &it.now.routes).any(|it| name == format!("{} {}", it.method, it.path))
        };
        let is_misnamed = |entry: &Entry| {
            let has_method = entry.name.split(' ').next() == Some(&route.method);
            has_method && !is_listed(&entry.name) && entry.handlers.iter().any(is_handler)
        };
        let on_ways = self
            .functions
            .iter_mut()
            .flat_map(|function| &mut Arc::make_mut(&mut function.trace).ways)
            .map(|way| &mut way.entry);
        for entry in
            self.entries.iter_mut().map(|touched| &mut touched.entry).chain(on_ways).filter(|entry| is_misnamed(entry))
        {
            entry.name.clone_from(&name);
        }
        let mut found = Vec::new();
        for function in self.functions.iter_mut().filter(|function| function.trace.ways.is_empty()) {
            let Some(handler) = function.trace.visited.iter().copied().find(is_handler) else { continue };
            let entry = Entry::at(EntryKind::Http, name.clone(), Origin::Declared, handler);
            let steps = if handler == function.place { vec![handler] } else { vec![handler, function.place] };
            function.trace =
                Arc::new(Trace { ways: vec![Way { entry: entry.clone(), steps, doubt: None }], ..Trace::default() });
            (function.reach, function.reason) = (Reach::Wired, None);
            found.push(entry);
        }
        found.into_iter().for_each(|entry| self.touch(entry, false, false));
    }

    /// Whether an entry point's fault in the source was there before the change.
    pub fn had_fault(&self, entry: &Entry<'a>) -> bool {
        if let Some(file) = entry.fault_in {
            return self
                .earlier_file(file)
                .is_some_and(|old| old.dialect().broken_import(&self.base, old) == entry.fault);
        }
        let Some(old) = self.earlier_file(entry.file) else { return false };
        let mut earlier = self.base.manifest_entries(old).to_vec();
        if old.language.is_some() {
            earlier.extend(old.dialect().file_entries(&self.base, old));
            earlier.extend(old.dialect().listed_exports(&self.base, old, &|name| entry.name.ends_with(name)));
            earlier.extend(
                self.base
                    .links(old)
                    .iter()
                    .filter(|link| link.fault.is_some())
                    .flat_map(|link| self.base.entries_of(link)),
            );
        }
        earlier.iter().any(|old| old.name == entry.name && old.fault == entry.fault)
    }
}
