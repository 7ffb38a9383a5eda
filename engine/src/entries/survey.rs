//! What the source alone says of a change: the functions and the entry points that it touches, and the ways between them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use diffmut_mutators::Account;
use diffmut_mutators::references::Kind;

use super::entry::{Entry, Origin};
use super::graph::{CallSite, Graph, Place};
use super::index::{File, Role, upwards};
use super::links::{Child, Link};
use super::trace::{Counted, Trace};
use crate::change::{self, Change};
use crate::evidence::{EntryKind, Reach};

pub(super) struct Survey<'a> {
    pub head: Graph<'a>,
    pub base: Graph<'a>,
    pub change: &'a Change,
    pub functions: Vec<Function<'a>>,
    pub entries: Vec<Touched<'a>>,
    /// The entry points of registrations that the change removes or edits.
    pub former: Vec<Entry<'a>>,
    /// The changed files whose top level changed, so that what loads them may no longer load.
    pub reshaped: Vec<&'a File>,
}

pub(super) struct Function<'a> {
    pub place: Place<'a>,
    pub trace: Arc<Trace<'a>>,
    pub reach: Reach,
    pub reason: Option<String>,
    pub is_new: bool,
}

pub(super) struct Touched<'a> {
    pub entry: Entry<'a>,
    pub is_new: bool,
    /// Whether the change may keep it from loading.
    pub is_at_risk: bool,
}

impl<'a> Survey<'a> {
    pub fn of(head: Graph<'a>, base: Graph<'a>, change: &'a Change) -> Self {
        let (functions, entries, former, reshaped) = Default::default();
        let mut survey = Self { head, base, change, functions, entries, former, reshaped };
        for (_, old) in survey.versions() {
            let removed =
                old.iter().flat_map(|old| differing_links(&survey.base, old, &survey.head, survey.later_file(old)));
            survey.former.extend(removed.flat_map(|link| survey.base.entries_of(&link)).collect::<Vec<_>>());
        }
        for changed in &change.files {
            if let Some(file) = survey.head.index.get(&changed.changed.path).filter(|file| file.role == Role::Source) {
                survey.add_registrations(file);
                survey.add_functions(changed, file);
            }
        }
        survey.add_declarations();
        survey
    }

    /// The present and the earlier version of each changed source file.
    pub fn versions(&self) -> Vec<(Option<&'a File>, Option<&'a File>)> {
        let source = |graph: &Graph<'a>, path: &str| graph.index.get(path).filter(|file| file.role == Role::Source);
        let pair = |file: &'a change::File| {
            let (path, earlier) = (&file.changed.path, file.changed.renamed_from.as_ref());
            (source(&self.head, path), source(&self.base, earlier.unwrap_or(path)))
        };
        self.change.files.iter().map(pair).filter(|pair| *pair != (None, None)).collect()
    }

    pub fn earlier_file(&self, file: &'a File) -> Option<&'a File> {
        let renamed =
            || self.change.files.iter().find(|it| it.changed.path == file.path)?.changed.renamed_from.as_ref();
        self.base.index.get(&file.path).or_else(|| self.base.index.get(renamed()?))
    }

    pub fn later_file(&self, old: &'a File) -> Option<&'a File> {
        let renamed = || self.change.files.iter().find(|it| it.changed.renamed_from.as_ref() == Some(&old.path));
        self.head.index.get(&old.path).or_else(|| self.head.index.get(&renamed()?.changed.path))
    }

    /// The same definition at the base, even if it has moved to another file since.
    pub fn earlier(&self, place: Place<'a>) -> Option<Place<'a>> {
        if !place.file.changed {
            return Some(place);
        }
        self.earlier_file(place.file).and_then(|old| twin(place, old)).or_else(|| {
            let olds = self.change.files.iter().filter_map(|file| self.base.index.get(&file.changed.path));
            let has_left = |old: &Place<'a>| self.later_file(old.file).and_then(|file| twin(*old, file)).is_none();
            let olds = olds
                .filter(|old| old.role == Role::Source && old.language == place.file.language && old.has(place.name()));
            olds.filter_map(|old| twin(place, old)).find(has_left)
        })
    }

    /// The same definition now.
    pub fn later(&self, old: Place<'a>) -> Option<Place<'a>> {
        if old.file.changed { twin(old, self.later_file(old.file)?) } else { Some(old) }
    }

    /// A function that is judged by itself, and not as a part of the one around it.
    pub fn stands_alone(&self, place: Place<'a>) -> bool {
        let is_nested = place.lineage().skip(1).any(|outer| outer.kind() == Kind::Function && !outer.get().anonymous);
        place.kind() == Kind::Function
            && !place.get().abstracted
            && !self.head.is_test(place)
            && (!place.get().anonymous && !is_nested || !self.head.own_links(place).is_empty())
    }

    fn add_functions(&mut self, changed: &change::File, file: &'a File) {
        let Some(analysis) = &changed.analysis else { return };
        let is_change = |range: &&diffmut_mutators::LineRange| {
            range.account != Account::Inert || !["no code", "same meaning"].contains(&range.reason.as_str())
        };
        let lines: BTreeSet<_> =
            analysis.lines.iter().filter(is_change).flat_map(|range| range.first..=range.last).collect();
        let functions: Vec<_> = file.places().filter(|place| self.stands_alone(*place)).collect();
        let mut owners = HashMap::new();
        for function in &functions {
            let own = lines.range(file.skeleton().source.lines_of(&function.get().range));
            owners.extend(own.map(|line| (*line, *function)));
        }
        let edited: HashSet<_> = owners.values().collect();
        let is_in_body = |line| owners.get(line).is_some_and(|owner: &Place| owner.line() < *line);
        if !lines.iter().all(is_in_body) || self.earlier_file(file).is_none_or(|old| has_lost_names(old, file)) {
            self.reshaped.push(file);
        }
        for place in functions {
            let earlier = self.earlier(place);
            if earlier.is_none() || edited.contains(&place) {
                let function = self.judge(place, earlier);
                self.add(function);
            }
        }
    }

    pub fn add(&mut self, function: Function<'a>) {
        for way in &function.trace.ways {
            let is_new = function.is_new
                && way.steps.len() == 1
                && way.entry.kind == EntryKind::Export
                && way.entry.file == function.place.file;
            self.touch(way.entry.clone(), is_new, false);
        }
        self.functions.push(function);
    }

    pub fn touch(&mut self, entry: Entry<'a>, is_new: bool, is_at_risk: bool) {
        match self.entries.iter_mut().find(|known| known.entry.is(&entry)) {
            Some(known) => {
                (known.is_new, known.is_at_risk) = (known.is_new || is_new, known.is_at_risk || is_at_risk);
                known.entry.fault = known.entry.fault.take().or(entry.fault);
                known.entry.load = known.entry.load.take().or(entry.load);
            }
            None => self.entries.push(Touched { entry, is_new, is_at_risk }),
        }
    }

    pub fn judge(&self, place: Place<'a>, earlier: Option<Place<'a>>) -> Function<'a> {
        let was_handler = |old: Place<'a>| {
            let had = |call: CallSite| old.decorators().any(|known| known.get().name() == call.get().name());
            self.former.iter().any(|entry| entry.handlers.contains(&old)) && place.decorators().all(had)
        };
        let counted = if earlier.is_some_and(was_handler) { Counted::OnlyCode } else { Counted::All };
        let trace = self.head.trace(place, counted);
        let (reach, reason) = match trace.ways.first() {
            Some(way) if way.doubt.is_none() => (Reach::Wired, None),
            Some(way) => (Reach::Unknown, way.doubt.clone()),
            None => match trace.doubt.clone().or_else(|| self.excuse(place, earlier, &trace)) {
                Some(doubt) => (Reach::Unknown, Some(doubt)),
                None => (Reach::Unwired, Some(self.why_unwired(place, &trace))),
            },
        };
        Function { place, trace, reach, reason, is_new: earlier.is_none() }
    }

    /// Old code that seems dead is more likely reached in a way that is not understood, and so may new code beside it be.
    fn excuse(&self, place: Place<'a>, earlier: Option<Place<'a>>, trace: &Trace<'a>) -> Option<String> {
        let seemed_dead = |old: Place<'a>| self.base.trace(old, Counted::All).is_dead();
        if earlier.is_some_and(seemed_dead) {
            return Some("no way to it was found before the change either".into());
        }
        let callers = trace.visited.iter().filter(|caller| **caller != place && !caller.get().anonymous);
        if let Some(old) = callers.filter_map(|caller| self.earlier(*caller)).find(|old| seemed_dead(*old)) {
            return Some(format!("no way to `{}`, which uses it, was found before the change either", old.name()));
        }
        let is_unloaded = |old: &'a File| {
            old.places().any(|it| it.kind() == Kind::Function && !self.base.is_test(it)) && !self.base.is_loaded(old)
        };
        if place.file.dialect().is_orphan(&self.head, place.file) || trace.dead_link.is_some() || earlier.is_some() {
            return None;
        }
        let file = place.file;
        let siblings = self.base.index.under(file.folder()).filter(|old| {
            old.folder() == file.folder()
                && old.role == Role::Source
                && old.language == file.language
                && !old.is_index()
        });
        let mut peers: Vec<_> = self.earlier_file(file).into_iter().collect();
        peers.extend(siblings.take(if peers.is_empty() { 3 } else { 0 }));
        let is_excused = !peers.is_empty() && peers.iter().all(|old| is_unloaded(old)) && !self.head.is_loaded(file);
        is_excused.then(|| format!("nothing is known to load {}, so a tool may", peers[0].path))
    }

    fn why_unwired(&self, place: Place<'a>, trace: &Trace<'a>) -> String {
        let callers = trace.visited.iter().filter(|caller| **caller != place && !caller.get().anonymous);
        let callers: Vec<_> = callers.map(|caller| format!("`{}`", caller.name())).collect();
        match &trace.dead_link {
            _ if place.file.dialect().is_orphan(&self.head, place.file) => {
                format!("no `mod` declares {}", place.file.path)
            }
            Some(link) if link.framework.kind == EntryKind::Http => "its route is not mounted on the app".into(),
            Some(_) => "its command is not added to the program".into(),
            None if callers.is_empty() => "nothing outside tests uses it".into(),
            None => format!(
                "it is only used by {}, which nothing outside tests reaches",
                crate::evidence::some_of(&callers)
            ),
        }
    }

    /// The commands and routes that a file newly registers or mounts.
    fn add_registrations(&mut self, file: &'a File) {
        for link in differing_links(&self.head, file, &self.base, self.earlier_file(file)) {
            for entry in self.head.entries_of(&link) {
                let is_new = !self.was_registered(&entry);
                self.touch(entry, is_new, true);
            }
        }
    }

    /// Under whatever prefix or name.
    fn was_registered(&self, entry: &Entry<'a>) -> bool {
        let own = |entry: &Entry| match &entry.origin {
            Origin::Registered(_, label) => {
                Some((entry.name.split(' ').next().map(String::from), label.clone(), entry.file.path.clone()))
            }
            _ => None,
        };
        let was_handler = |old: Place<'a>| {
            let ways = &self.base.trace(old, Counted::NoExports).ways;
            ways.iter()
                .any(|way| matches!(way.entry.origin, Origin::Registered(..)) && way.entry.handlers.contains(&old))
        };
        let olds = entry
            .handlers
            .iter()
            .filter(|it| !it.get().anonymous || !it.file.changed)
            .filter_map(|it| self.earlier(*it));
        self.former.iter().any(|old| old.name == entry.name || own(old) == own(entry))
            || olds.into_iter().any(was_handler)
    }

    /// What the manifests of the changed packages declare, and what the changed files are or list.
    fn add_declarations(&mut self) {
        let versions = self.versions();
        let is_manifest = |file: &&File| {
            super::languages::of_manifest(&file.path).is_some()
                && !file.is_under_any(&["tests", "test", "fixtures", "examples"])
        };
        let manifests =
            self.change.files.iter().filter_map(|file| self.head.index.get(&file.changed.path)).filter(is_manifest);
        let deleted = versions.iter().filter(|(new, _)| new.is_none()).filter_map(|(_, old)| *old);
        let mut packages = HashSet::new();
        for near in manifests.chain(self.reshaped.clone()).chain(deleted).collect::<Vec<_>>() {
            if packages.insert((near.spoken(), self.head.package(near).folder.clone())) {
                let earlier = self.base.manifest_entries(near);
                let loads_others = !near.dialect().has_exports() && near.dialect().is_dynamic();
                for entry in
                    self.head.manifest_entries(near).iter().cloned().chain(near.dialect().apps(&self.head, near))
                {
                    let is_same = |old: &Entry| old.kind == entry.kind && old.name == entry.name;
                    let is_new = entry.kind != EntryKind::Http && !earlier.iter().any(is_same);
                    let is_edited = entry.handlers.iter().any(|target| self.reshaped.contains(&target.file));
                    if is_new || is_edited || loads_others || entry.fault.is_some() {
                        self.touch(entry, is_new, true);
                    }
                }
            }
        }
        for (file, old) in versions {
            let is_reshaped = file.is_none_or(|file| self.reshaped.contains(&file));
            file.into_iter().for_each(|file| self.add_file_entries(file, old, is_reshaped));
            old.filter(|_| is_reshaped).into_iter().for_each(|old| self.add_dependents(old));
        }
    }

    fn add_file_entries(&mut self, file: &'a File, old: Option<&'a File>, is_reshaped: bool) {
        let of = |graph: &Graph<'a>, file: &'a File| {
            let listed = if is_reshaped { file.dialect().listed_exports(graph, file, &|_| true) } else { Vec::new() };
            [file.dialect().file_entries(graph, file), listed].concat()
        };
        let earlier = old.map(|old| of(&self.base, old)).unwrap_or_default();
        for entry in of(&self.head, file) {
            let is_new = !earlier.iter().any(|old| old.name == entry.name);
            if is_new || entry.fault.is_some() || entry.load.is_some() && is_reshaped {
                self.touch(entry, is_new, true);
            }
        }
        if is_reshaped {
            self.head.export(file.top()).into_iter().for_each(|entry| self.touch(entry, false, true));
            self.add_broken_import(file);
        }
    }

    /// What may have relied on a name or a file that is gone.
    fn add_dependents(&mut self, old: &'a File) {
        let dialect = old.dialect();
        let above =
            upwards(old.folder()).filter_map(|folder| self.head.index.get(&super::index::join(folder, "__init__.py")));
        let listed: Vec<_> = above
            .flat_map(|init| dialect.listed_exports(&self.head, init, &|name| old.named(name).next().is_some()))
            .collect();
        listed.into_iter().filter(|entry| entry.load.is_some()).for_each(|entry| self.touch(entry, false, true));
        if dialect.has_exports() && self.head.index.get(&old.path).is_none_or(|file| has_lost_names(old, file)) {
            let importers: Vec<_> =
                self.base.importers(old).0.iter().filter_map(|it| self.later_file(it.file)).collect();
            importers.into_iter().for_each(|file| self.add_broken_import(file));
        }
    }

    /// Gives the fault of a file's imports to each entry point that loads the file.
    fn add_broken_import(&mut self, file: &'a File) {
        let Some(fault) = file.dialect().broken_import(&self.head, file) else { return };
        let loading = self
            .head
            .trace(file.top(), Counted::All)
            .ways
            .iter()
            .filter(|way| way.steps.iter().all(|step| step.index == 0))
            .map(|way| way.entry.clone())
            .collect::<Vec<_>>();
        let handled = self.head.links(file).iter().flat_map(|link| self.head.entries_of(link)).collect::<Vec<_>>();
        for entry in [loading, handled, file.dialect().file_entries(&self.head, file)].concat() {
            self.touch(Entry { fault: Some(fault.clone()), fault_in: Some(file), ..entry }, false, true);
        }
    }
}

/// The definition of the same kind and name in another version of a file.
fn twin<'a>(place: Place<'a>, file: &'a File) -> Option<Place<'a>> {
    let names = place.skeleton().qualified(place.index);
    let is_twin = |other: &Place| other.kind() == place.kind() && file.skeleton().qualified(other.index) == names;
    if place.index == 0 { Some(file.top()) } else { file.named(place.name()).find(is_twin) }
}

fn has_lost_names(old: &File, file: &File) -> bool {
    old.top().children().any(|gone| !gone.get().anonymous && file.named(gone.name()).all(|it| it.kind() != gone.kind()))
}

/// The links to handlers that `file` makes or mounts, and that its other version does not.
fn differing_links<'a>(
    graph: &Graph<'a>,
    file: &'a File,
    other_graph: &Graph<'a>,
    other: Option<&'a File>,
) -> Vec<Link<'a>> {
    let spelling = |link: &Link| {
        let code: String = link.owner.skeleton().source.text[link.span.clone()].split_whitespace().collect();
        let handler = if let Child::Handler { named, .. } = &link.child {
            named.first().map(|it| it.name().to_owned())
        } else {
            None
        };
        (code, handler, link.label.clone())
    };
    let mut known: Vec<_> =
        other.iter().flat_map(|other| other_graph.links(other).iter().map(spelling).collect::<Vec<_>>()).collect();
    let (mut differing, mut seen) = (Vec::new(), Vec::new());
    for link in graph.links(file).iter() {
        let own = spelling(link);
        match (known.iter().position(|old| *old == own), &link.child) {
            (Some(at), _) => _ = known.swap_remove(at),
            (None, Child::Part(part)) => differing.extend(graph.below(*part, &mut seen)),
            (None, Child::Handler { .. }) => differing.push(link.clone()),
        }
    }
    differing
}
