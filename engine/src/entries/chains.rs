//! From a command or a route up through its mounts to the app, which gives its full name, or shows that it has none.

use diffmut_mutators::Language;
use diffmut_mutators::references::{Kind, Mention, Value};

use super::entry::{Entry, Origin};
use super::frameworks::{Framework, Holder, Role};
use super::graph::{CallSite, Graph, Place};
use super::index::File;
use super::links::{Child, Link};
use super::uses::Use;
use crate::evidence::EntryKind;

/// Stands in a name for a part that is only known at run time.
const UNKNOWN_LABEL: &str = "…";
/// Attributes of a router that hand out none of its routes.
const SETTINGS: &[&str] = &["root_path", "url_prefix", "static_folder", "template_folder", "prefix", "tags"];
const MOST_CHAINS: usize = 8;
const MOST_NAMES: usize = 16;

#[derive(Clone)]
pub(super) struct Chain<'a> {
    pub framework: &'static Framework,
    /// The outermost first, as are the labels.
    pub holders: Vec<Holder<'a>>,
    labels: Vec<Option<String>>,
    /// Whether the outermost is known to be an app. If not, it went somewhere that cannot be followed.
    pub anchored: bool,
}

impl Chain<'_> {
    /// Whether the name that it gives is the whole name.
    pub fn is_exact(&self) -> bool {
        self.anchored && self.labels.iter().all(Option::is_some)
    }
}

impl<'a> Graph<'a> {
    /// None for a handler that is not mounted, or that only dead code registers.
    pub fn entries_of(&self, link: &Link<'a>) -> Vec<Entry<'a>> {
        let Child::Handler { named, doors } = &link.child else { return Vec::new() };
        let mut entries = Vec::new();
        for chain in self.chains(link.parent, link.framework).into_iter().filter(|_| self.takes_effect(link)) {
            let labels =
                chain.labels.iter().chain([&link.label]).map(|label| label.as_deref().unwrap_or(UNKNOWN_LABEL));
            let labels: Vec<_> = labels.filter(|label| !label.is_empty()).collect();
            let names = match link.framework.kind {
                EntryKind::Http => {
                    let path = path(&labels, link.framework.language == Language::Python);
                    let methods = if link.methods.is_empty() { &["ANY".to_owned()][..] } else { &link.methods };
                    methods.iter().map(|method| format!("{} {path}", method.to_uppercase())).collect()
                }
                _ => {
                    let (program, first) = (self.program_name(chain.holders[0]), chain.labels[0].as_deref());
                    let names_program = chain.anchored && first != Some("") || first == Some(&program);
                    vec![[&[program.as_str()], &labels[usize::from(names_program)..]].concat().join(" ")]
                }
            };
            let origin = Origin::Registered(chain.clone(), labels.last().copied().unwrap_or_default().to_owned());
            entries.extend(names.into_iter().map(|name| Entry {
                inner_doors: doors.clone(),
                handlers: named.clone(),
                fault: link.fault.clone(),
                load: link.owner.file.dialect().load(self, &chain, link.owner.file),
                ..Entry::new(link.framework.kind, name, origin.clone(), link.owner.file, link.span.clone())
            }));
        }
        entries
    }

    /// Whether the code that makes a link can run.
    fn takes_effect(&self, link: &Link<'a>) -> bool {
        let named = link.owner.lineage().find(|outer| outer.kind() == Kind::Function && !outer.get().anonymous);
        match named {
            Some(function) => self.is_live(function),
            None => link.owner.file == link.parent.file() || self.is_loaded(link.owner.file),
        }
    }

    fn chains(&self, holder: Holder<'a>, framework: &'static Framework) -> Vec<Chain<'a>> {
        self.memos.chains.get(holder, || {
            let names = self.names(holder);
            let uses: Vec<_> = names.iter().flat_map(|name| self.uses(*name).mentions.clone()).collect();
            let mounts = self.mounts(holder, framework, &uses);
            let own = self.label(holder, framework);
            let mut chains = Vec::new();
            for mount in mounts.iter().filter(|mount| self.takes_effect(mount)) {
                for mut chain in self.chains(mount.parent, mount.framework) {
                    chain
                        .labels
                        .extend([mount.label.clone()].into_iter().chain((!mount.replaces).then(|| own.clone())));
                    chain.holders.push(holder);
                    chains.push(chain);
                }
            }
            if chains.is_empty() {
                let standing = self.standing(holder, framework, &names, &uses, &mounts);
                let labels = vec![own];
                chains.extend(standing.map(|anchored| Chain { framework, holders: vec![holder], labels, anchored }));
            }
            chains.truncate(MOST_CHAINS);
            chains
        })
    }

    /// The prefix or the name that a holder gives itself.
    fn label(&self, holder: Holder<'a>, framework: &Framework) -> Option<String> {
        let Holder::Made(site) = holder else { return Some(String::new()) };
        let names_it = |later: &CallSite<'a>| {
            Some(later.get().name()) == framework.namer && self.read(*later).is_some_and(|r| r.receiver == Some(holder))
        };
        match site.file.calls().find(names_it) {
            Some(later) => self.text(site.file, later.get().arguments.first()?),
            None => self.read(site)?.made()?.label.clone(),
        }
    }

    /// The variables that hold it, and the functions that return it or are it.
    pub fn names(&self, holder: Holder<'a>) -> Vec<Place<'a>> {
        let (mut names, site) = match holder {
            Holder::Defined(place) => return vec![place],
            Holder::Singleton(_) => return Vec::new(),
            Holder::Made(site) => (Vec::from_iter(site.decorated()), site),
        };
        let (mut files, mut next) = (vec![site.file], 0);
        while let Some(&file) = files.get(next).filter(|_| names.len() < MOST_NAMES) {
            next += 1;
            for place in file.places().filter(|p| matches!(p.kind(), Kind::Variable | Kind::Function | Kind::Export)) {
                let starts_there = |step: &Value| match step {
                    Value::Call(index) => site == CallSite { file, index: *index },
                    _ => names.iter().any(|name| step.name() == Some(name.name())),
                };
                let gives_it = |value: &'a Value| {
                    let is_it = |value: &'a Value| self.holder(file, value).is_some_and(|(other, _)| other == holder);
                    // Django's list is mounted with its module.
                    let listed = if let Value::List(all) = value
                        && place.name() != "urlpatterns"
                    {
                        &all[..]
                    } else {
                        &[]
                    };
                    [value].into_iter().chain(listed).any(|value| steps(file, value).any(starts_there) && is_it(value))
                };
                let is_alias = place.kind() == Kind::Export && !matches!(place.get().values[..], [Value::Call(_)]);
                if !is_alias
                    && !names.contains(&place)
                    && place.get().values.iter().any(gives_it)
                    && !self.is_test(place)
                {
                    names.push(place);
                    let users: Vec<_> = self.uses(place).mentions.iter().map(|found| found.owner.file).collect();
                    users.into_iter().for_each(|user| files.extend((!files[next..].contains(&user)).then_some(user)));
                }
            }
        }
        names
    }

    fn mounts(&self, holder: Holder<'a>, framework: &'static Framework, uses: &[Use<'a>]) -> Vec<Link<'a>> {
        let mut files = vec![holder.file()];
        let by_name = match holder {
            Holder::Defined(place) if place.index == 0 => self.holding(place.file, place.file.import_name()).to_vec(),
            _ => Vec::new(),
        };
        let by_name: Vec<_> = by_name.into_iter().filter(|file| file.has("include")).collect();
        for file in uses.iter().map(|found| found.owner.file).chain(self.affordable(&by_name, holder.file()).0) {
            files.extend((!files.contains(&file)).then_some(file));
        }
        let is_mount = |link: &&Link<'a>| link.child == Child::Part(holder);
        let mut mounts: Vec<_> = files
            .into_iter()
            .flat_map(|f| self.links(f).iter().filter(is_mount).cloned().collect::<Vec<_>>())
            .collect();
        // `add_routes(app)` mounts what that function adds to its parameter.
        for found in uses.iter().filter(|_| matches!(holder, Holder::Defined(_))) {
            let file = found.owner.file;
            let call = file.calls().map(CallSite::get).find(|call| call.callee == found.mention.value);
            let passed = call.and_then(|call| call.arguments.iter().find_map(|value| self.holder(file, value)));
            let span = found.mention.at..found.mention.at + 1;
            mounts
                .extend(passed.map(|(parent, _)| Link::new(framework, parent, Child::Part(holder), found.owner, span)));
        }
        mounts
    }

    /// For a holder that no app is known to mount: whether it is an app itself, or `None` if nothing can reach it.
    fn standing(
        &self,
        holder: Holder<'a>,
        framework: &Framework,
        names: &[Place<'a>],
        uses: &[Use<'a>],
        mounts: &[Link<'a>],
    ) -> Option<bool> {
        let site = match holder {
            Holder::Singleton(_) => return Some(true),
            Holder::Defined(place) if place.index == 0 => return super::frameworks::django::standing(self, place.file),
            Holder::Defined(_) => return Some(false),
            Holder::Made(site) => site,
        };
        let is_program = |name: &Place<'a>| {
            self.manifest_entries(name.file)
                .iter()
                .any(|e| matches!(e.origin, Origin::Program) && e.handlers.contains(name))
        };
        let is_started = |file: &'a File| {
            let starts = file.calls().filter(|call| framework.starts.contains(&call.get().name()));
            starts.into_iter().any(|call| self.read(call).is_some_and(|read| read.receiver == Some(holder)))
        };
        let is_called = |found: &Use<'a>| {
            let calls = &found.owner.skeleton().calls;
            framework.kind == EntryKind::Cli
                && mounts.is_empty()
                && calls.iter().any(|call| call.callee == found.mention.value)
                && self.holder(found.owner.file, &found.mention.value).is_some()
        };
        let is_app = self.read(site)?.made()?.makes == Some(Role::App);
        if is_app
            || names.iter().any(is_program)
            || uses.iter().any(is_called)
            || is_started(site.file)
            || uses.iter().any(|u| is_started(u.owner.file))
        {
            return Some(true);
        }
        let is_mounted_here =
            |file: &File, at: usize| mounts.iter().any(|m| m.owner.file == file && m.span.contains(&at));
        let escapes =
            |found: &Use<'a>| !is_mounted_here(found.owner.file, found.mention.at) && !self.only_configures(found);
        let is_handed_over = names.is_empty() && mounts.is_empty() && !site.get().discarded;
        let is_in_doubt = |name: &Place<'a>| match name.is_local() {
            true => false,
            false if name.kind() == Kind::Function && site.decorated().is_none() => self.is_live(*name),
            false => {
                self.offers(*name) || self.uses(*name).gap.is_some() || !self.doubts_of_name(*name, false).is_empty()
            }
        };
        (is_handed_over || uses.iter().any(escapes) || names.iter().any(is_in_doubt)).then_some(false)
    }

    /// Whether a use only adds to the holder that it names.
    fn only_configures(&self, found: &Use<'a>) -> bool {
        let reads_setting = |other: &Mention| {
            other.value.base() == Some(&found.mention.value)
                && other.value.name().is_some_and(|it| SETTINGS.contains(&it))
        };
        found.owner.skeleton().mentions.iter().any(reads_setting)
            || found.owner.file.calls().any(|site| {
                let call = site.get();
                let is_known = || {
                    self.read(site).is_some_and(|read| read.reading.is_some() || read.framework.kind == EntryKind::Cli)
                };
                call.discarded
                    && call.callee.base() == Some(&found.mention.value)
                    && (call.decorates.is_some() || is_known())
            })
    }

    /// The program whose commands a holder has.
    fn program_name(&self, root: Holder<'a>) -> String {
        let (file, names) = (root.file(), self.names(root));
        let declared = self.manifest_entries(file);
        let programs: Vec<_> = declared.iter().filter(|entry| matches!(entry.origin, Origin::Program)).collect();
        let find =
            |fits: &dyn Fn(Place<'a>) -> bool| programs.iter().find(|entry| entry.handlers.iter().any(|h| fits(*h)));
        let own = find(&|target| names.contains(&target)).or_else(|| find(&|target| target.file == file));
        let script = || file.dialect().file_entries(self, file).into_iter().next().map(|entry| entry.name);
        let loading = || find(&|target| target.file.has(file.import_name())).or(programs.first());
        let name = own.map(|entry| entry.name.clone()).or_else(script).or_else(|| loading().map(|e| e.name.clone()));
        name.unwrap_or_else(|| file.import_name().to_owned())
    }

    /// The links to handlers at or below a holder.
    pub fn below(&self, holder: Holder<'a>, seen: &mut Vec<Holder<'a>>) -> Vec<Link<'a>> {
        if seen.contains(&holder) {
            return Vec::new();
        }
        seen.push(holder);
        let mut files = vec![holder.file()];
        for name in self.names(holder).into_iter().filter(|_| matches!(holder, Holder::Made(_))) {
            let users: Vec<_> = self.uses(name).mentions.iter().map(|found| found.owner.file).collect();
            users.into_iter().for_each(|user| files.extend((!files.contains(&user)).then_some(user)));
        }
        let mut found = Vec::new();
        for links in files.into_iter().map(|file| self.links(file)) {
            for link in links.iter().filter(|link| link.parent == holder) {
                match link.child {
                    Child::Part(part) => found.extend(self.below(part, seen)),
                    Child::Handler { .. } => found.push(link.clone()),
                }
            }
        }
        found
    }
}

/// An expression, then what it is a member of or a call to, down to its start.
pub(super) fn steps<'a>(file: &'a File, value: &'a Value) -> impl Iterator<Item = &'a Value> {
    std::iter::successors(Some(value), |step| match step {
        Value::Call(index) => Some(&file.skeleton().calls[*index].callee),
        other => other.base(),
    })
}

/// In Python a route `/` under `/api` is `/api/`; the other frameworks make it `/api`.
fn path(labels: &[&str], keeps_slash: bool) -> String {
    let mut path = String::from("/");
    for label in labels.iter().filter(|label| keeps_slash || **label != "/") {
        path.extend((!path.ends_with('/') && label.starts_with(char::is_alphanumeric)).then_some('/'));
        path += if path.ends_with('/') { label.trim_start_matches('/') } else { label };
    }
    path
}
