//! Walks back from a definition through those that use it, to the entry points.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use diffmut_mutators::references::Kind;

use super::entry::{Entry, Origin};
use super::frameworks::Framework;
use super::graph::{Graph, Place};
use super::index::{File, Role};
use super::links::{Child, Link};
use super::uses::Use;
use crate::evidence::EntryKind;

/// How many definitions are visited once an answer is known, and before one is.
const ENOUGH_STEPS: usize = 40;
const MOST_STEPS: usize = 1000;
/// Once the allowance for parsing is spent.
const LAST_STEPS: usize = 12;
const MOST_WAYS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Counted {
    All,
    NoExports,
    /// For what was a handler: nor the decorators and the name in text that it had then too.
    OnlyCode,
}

/// What leads straight to one definition.
#[derive(Default)]
pub(super) struct Edges<'a> {
    entries: Vec<Entry<'a>>,
    /// Each with the reason why it may not.
    callers: Vec<(Place<'a>, Option<String>)>,
    /// A registration of it that leads nowhere.
    dead_link: Option<Link<'a>>,
}

#[derive(Clone)]
pub(super) struct Way<'a> {
    pub entry: Entry<'a>,
    /// From the entry point to the definition.
    pub steps: Vec<Place<'a>>,
    pub doubt: Option<String>,
}

#[derive(Clone, Default)]
pub(super) struct Trace<'a> {
    /// The sure ones first.
    pub ways: Vec<Way<'a>>,
    /// Why there may be a way that was not found.
    pub doubt: Option<String>,
    /// The definition, and all that were found to use it.
    pub visited: Vec<Place<'a>>,
    pub dead_link: Option<Link<'a>>,
}

impl<'a> Way<'a> {
    /// Where a beacon shows that a test came this way.
    pub fn doors(&self) -> Vec<Place<'a>> {
        // A test that calls a script's `main` goes through its parser.
        let main = self
            .steps
            .iter()
            .take(2)
            .filter(|step| self.entry.kind == EntryKind::Cli && step.index > 0 && step.name() == "main");
        let is_on_load = self.entry.kind == EntryKind::Export && self.steps[0].index == 0;
        self.entry.doors().into_iter().filter(|_| !is_on_load).chain(main.copied()).collect()
    }
}

impl Trace<'_> {
    pub fn is_sure(&self) -> bool {
        self.ways.first().is_some_and(|way| way.doubt.is_none())
    }

    pub fn is_dead(&self) -> bool {
        self.ways.is_empty() && self.doubt.is_none()
    }
}

#[derive(Default)]
struct Walk<'a> {
    /// For each definition that was met, the one that it uses, and the first doubt on the way from there.
    met: HashMap<Place<'a>, (Option<Place<'a>>, Option<String>)>,
    sure: VecDeque<Place<'a>>,
    doubtful: VecDeque<(Place<'a>, Place<'a>, String)>,
    found: Trace<'a>,
}

impl<'a> Walk<'a> {
    fn add(&mut self, from: Place<'a>, caller: Place<'a>, doubt: Option<String>) {
        match self.met[&from].1.clone().or(doubt) {
            _ if self.met.contains_key(&caller) => {}
            Some(doubt) => self.doubtful.push_back((from, caller, doubt)),
            None => {
                self.met.insert(caller, (Some(from), None));
                self.sure.push_back(caller);
            }
        }
    }

    fn next(&mut self) -> Option<Place<'a>> {
        while self.sure.is_empty() && !self.found.is_sure() {
            let (from, caller, doubt) = self.doubtful.pop_front()?;
            if let std::collections::hash_map::Entry::Vacant(new) = self.met.entry(caller) {
                new.insert((Some(from), Some(doubt)));
                return Some(caller);
            }
        }
        self.sure.pop_front()
    }

    fn arrive(&mut self, place: Place<'a>, entry: &Entry<'a>) {
        if !self.found.ways.iter().any(|way| way.entry.is(entry)) {
            let steps = std::iter::successors(Some(place), |step| self.met[step].0).collect();
            self.found.ways.push(Way { entry: entry.clone(), steps, doubt: self.met[&place].1.clone() });
        }
    }

    fn has_enough(&self) -> bool {
        let has_answer = !self.found.is_dead();
        self.found.ways.len() >= MOST_WAYS || has_answer && self.found.visited.len() >= ENOUGH_STEPS
    }
}

impl<'a> Graph<'a> {
    pub fn trace(&self, start: Place<'a>, counted: Counted) -> Arc<Trace<'a>> {
        let circular = || Arc::new(Trace { doubt: Some("it takes part in its own wiring".into()), ..Trace::default() });
        self.memos.traces.get((start, counted), || Some(Arc::new(self.walk(start, counted)))).unwrap_or_else(circular)
    }

    fn walk(&self, start: Place<'a>, counted: Counted) -> Trace<'a> {
        let mut walk = Walk { met: [(start, (None, None))].into(), sure: [start].into(), ..Walk::default() };
        let mut doubted = 0;
        while !walk.has_enough() {
            let has_more = !walk.sure.is_empty() || !walk.doubtful.is_empty();
            if has_more && walk.found.visited.len() >= if self.is_spent() { LAST_STEPS } else { MOST_STEPS } {
                walk.found.doubt = Some("too many functions lead to it to follow them all".into());
                break;
            } else if let Some(place) = walk.next() {
                self.visit(place, counted, &mut walk);
            } else if let Some(&place) = walk.found.visited.get(doubted).filter(|_| !walk.found.is_sure()) {
                // Only now, as this searches all the text of the project.
                doubted += 1;
                for (caller, reason) in self.doubts(place, counted == Counted::OnlyCode && place == start) {
                    caller.into_iter().for_each(|caller| walk.add(place, caller, Some(reason.clone())));
                    walk.found.doubt.get_or_insert(reason);
                }
            } else {
                break;
            }
        }
        walk.found
    }

    fn visit(&self, place: Place<'a>, counted: Counted, walk: &mut Walk<'a>) {
        walk.found.visited.push(place);
        if place.file.dialect().is_orphan(self, place.file) {
            return;
        }
        if place.file.role == Role::Aside {
            walk.found.doubt.get_or_insert_with(|| format!("{}, which is not judged, uses it", place.file.path));
            return;
        }
        if let Some(entry) = self.export(place).filter(|_| counted == Counted::All) {
            walk.arrive(place, &entry);
            if !place.file.dialect().serves_itself(self, place.file) {
                return self.entries_at(place).iter().for_each(|entry| walk.arrive(place, entry));
            }
        }
        let edges = self.memos.edges.get(place, || Arc::new(self.edges(place)));
        edges.entries.iter().for_each(|entry| walk.arrive(place, entry));
        edges.callers.iter().for_each(|(caller, doubt)| walk.add(place, *caller, doubt.clone()));
        walk.found.dead_link = walk.found.dead_link.take().or(edges.dead_link.clone());
    }

    /// The programs, scripts and declared entry points that start at a definition.
    fn entries_at(&self, place: Place<'a>) -> Vec<Entry<'a>> {
        let runs_it = |entry: &&Entry<'a>| {
            let starts_at = |target: &Place<'a>| *target == place || place.index == 0 && target.file == place.file;
            !matches!(entry.origin, Origin::Export) && entry.handlers.iter().any(starts_at)
        };
        let mut entries: Vec<_> = self.manifest_entries(place.file).iter().filter(runs_it).cloned().collect();
        let by_file = place.file.dialect().file_entries(self, place.file);
        entries.extend(by_file.iter().filter(runs_it).cloned());
        entries.extend(self.declared(place));
        entries
    }

    pub fn declared(&self, place: Place<'a>) -> Option<Entry<'a>> {
        let is_function = place.kind() == Kind::Function && !place.get().anonymous;
        let rule = self.settings.declared.iter().filter(|_| is_function).find(|rule| {
            let has = |name: &String| {
                place.decorators().any(|call| Some(call.get().name()) == name.rsplit(['.', ':']).next())
            };
            rule.files.matches(&place.file.path)
                && rule.functions.as_ref().is_none_or(|names| names.matches(place.name()))
                && rule.decorator.as_ref().is_none_or(has)
        })?;
        Some(Entry::at(rule.kind, rule.name.clone().unwrap_or_else(|| self.name(place)), Origin::Declared, place))
    }

    /// The links whose handler is this function, class or branch, and that do not have to name it.
    pub fn own_links(&self, place: Place<'a>) -> Vec<Link<'a>> {
        let mut files = vec![place.file];
        if place.kind() == Kind::Branch {
            let frameworks: Vec<_> = self.frameworks(place.file).into_iter().filter(|it| it.dispatches).collect();
            let may_declare = |file: &&File| *file != place.file && frameworks.iter().any(|it| it.is_named_in(file));
            let holding = if frameworks.is_empty() { Arc::default() } else { self.holding(place.file, place.name()) };
            let others: Vec<_> = holding.iter().copied().filter(may_declare).collect();
            files.extend(self.affordable(&others, place.file).0);
        }
        let links = files.into_iter().map(|file| self.links(file));
        links.flat_map(|links| links.iter().filter(|link| link.handles(place)).cloned().collect::<Vec<_>>()).collect()
    }

    fn edges(&self, place: Place<'a>) -> Edges<'a> {
        let mut edges = Edges { entries: self.entries_at(place), ..Edges::default() };
        if place.index == 0 {
            if edges.entries.is_empty() {
                edges.callers.extend(self.importers(place.file).0.into_iter().map(|importer| (importer, None)));
            }
            return edges;
        }
        let mut links = self.own_links(place);
        if place.kind() == Kind::Branch && !links.is_empty() && !self.is_live(place.parent()) {
            links.clear();
        }
        if place.get().anonymous || place.kind() == Kind::Module {
            if links.is_empty() {
                links = self.links_around(place.parent(), place.header().start, place);
            }
            edges.callers.extend((links.is_empty() && edges.entries.is_empty()).then(|| (place.parent(), None)));
        } else if !self.is_of_unused_type(place) && (links.is_empty() || !place.parent().get().anonymous) {
            // A decorated command or route is named where it is mounted, which does not call it.
            let is_mounted = |found: &Use<'a>| {
                self.links(found.owner.file)
                    .iter()
                    .any(|it| it.owner == found.owner && it.span.contains(&found.mention.at))
            };
            let is_registered = !links.is_empty();
            for found in self.uses(place).mentions.iter().filter(|found| found.sure || !self.is_view_method(place)) {
                match self.links_around(found.owner, found.mention.at, place) {
                    around if found.sure && !around.is_empty() => links.extend(around),
                    _ if is_registered && is_mounted(found) => {}
                    _ => edges.callers.push((found.owner, doubt_of(found))),
                }
            }
            edges.callers.extend(self.implicit_caller(place));
        }
        for link in links {
            let entries = self.entries_of(&link);
            edges.dead_link = edges.dead_link.or(entries.is_empty().then_some(link));
            edges.entries.extend(entries);
        }
        edges
    }

    /// The registrations of handlers that a mention of `named` in `owner`'s own code is part of.
    fn links_around(&self, owner: Place<'a>, at: usize, named: Place<'a>) -> Vec<Link<'a>> {
        let links = self.links(owner.file);
        let mut around: Vec<_> = links.iter().filter(|link| link.owner == owner && link.span.contains(&at)).collect();
        let (innermost, is_handler) =
            (around.iter().map(|it| it.span.len()).min(), around.iter().any(|it| it.handles(named)));
        around.retain(|link| if is_handler { link.handles(named) } else { Some(link.span.len()) == innermost });
        around.into_iter().filter(|link| matches!(link.child, Child::Handler { .. })).cloned().collect()
    }

    /// Whether anything outside tests may run a function that registers routes or commands.
    pub fn is_live(&self, function: Place<'a>) -> bool {
        let makes_app = || self.apps(function.file).iter().any(|app| app.owner().lineage().any(|o| o == function));
        let counted =
            if function.file.dialect().serves_itself(self, function.file) { Counted::NoExports } else { Counted::All };
        makes_app() || !self.trace(function, counted).is_dead()
    }

    /// Whether anything outside tests may load a file.
    pub fn is_loaded(&self, file: &'a File) -> bool {
        let (importers, is_all) = self.importers(file);
        let is_entry = || !self.entries_at(file.top()).is_empty() || self.export(file.top()).is_some();
        !importers.is_empty() || !is_all || file.is_index() || is_entry() || self.doubt_of_file(file).is_some()
    }

    /// Whether a name is offered to other packages, which may then mount what it holds.
    pub fn offers(&self, place: Place<'a>) -> bool {
        !place.file.dialect().serves_itself(self, place.file) && place.file.dialect().export(self, place).is_some()
    }

    /// A handler is never an export.
    pub fn export(&self, place: Place<'a>) -> Option<Entry<'a>> {
        self.memos.exports.get(place, || {
            let is_application = self.settings.applications.matches(&place.file.path);
            if is_application || place.index > 0 && (place.get().anonymous || place.is_local()) {
                return None;
            }
            let entry = place.file.dialect().export(self, place)?;
            let is_registered = |found: &Use<'a>| {
                self.links_around(found.owner, found.mention.at, place).iter().any(|it| it.handles(place))
            };
            let is_served = |framework: &&Framework| framework.kind == EntryKind::Http;
            let is_routed = || {
                self.frameworks(place.file).iter().any(is_served) && self.uses(place).mentions.iter().any(is_registered)
            };
            let is_handler =
                place.index > 0 && !place.is_method() && (!self.own_links(place).is_empty() || is_routed());
            (!is_handler).then_some(entry)
        })
    }
}

fn doubt_of(found: &Use) -> Option<String> {
    let (file, name) = (found.owner.file, found.mention.value.name().unwrap_or_default());
    (!found.sure).then(|| format!("the `{name}` at {}:{} may mean it", file.path, file.line_of(found.mention.at)))
}
