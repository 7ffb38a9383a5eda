//! Django: a module with `urlpatterns` holds every `path` in it that no other includes.

use diffmut_mutators::references::Value;

use super::{Addition, Framework, Holder, PLAIN, Reading, Role, Site, Target};
use crate::entries::graph::{CallSite, Graph};
use crate::entries::index::{self, File};
use crate::entries::links::{Child, Link};
use crate::entries::resolve::Thing;

pub(super) static DJANGO: Framework = Framework { packages: &["django"], read, more, ..PLAIN };

fn read<'a>(site: &Site<'_, 'a>) -> Option<Reading<'a>> {
    if !["path", "re_path", "url"].contains(&site.name()) || !site.path.contains("urls") {
        return None;
    }
    let route = site.label(0, "route").map(|route| route.trim_start_matches('^').trim_end_matches('$').to_owned());
    let view = site.argument(1, "view")?;
    let additions = match site.chain(view).first().filter(|call| call.get().name() == "include") {
        Some(include) if include.file == site.call.file => included(site, include.get().arguments.first()?),
        Some(_) => Vec::new(),
        None => vec![Target::Handler(site.call.file, view).here()],
    };
    Some(Reading::makes(Role::Part, route).and(additions))
}

/// A module or its name, perhaps in a pair with a namespace; or a list of patterns.
fn included<'a>(site: &Site<'_, 'a>, value: &'a Value) -> Vec<Addition<'a>> {
    let (graph, file) = (site.graph, site.call.file);
    let first = graph.elements(file, value).first().copied();
    let things = first.map(|(file, first)| match graph.text(file, first) {
        Some(name) => file.dialect().module(graph, file.top(), &name),
        None => graph.evaluate(file, first),
    });
    match things.unwrap_or_default().iter().filter_map(Thing::place).find(|place| place.index == 0) {
        Some(module) => vec![Target::Holder(Holder::Defined(module)).here()],
        None => vec![Target::Parts(value).here()],
    }
}

fn more<'a>(graph: &Graph<'a>, file: &'a File, links: &[Link<'a>]) -> Vec<Link<'a>> {
    let is_pattern = |site: &CallSite<'a>| {
        let holder = Holder::Made(*site);
        links.iter().any(|link| link.parent == holder && link.framework.packages == DJANGO.packages)
            && !links.iter().any(|link| link.child == Child::Part(holder))
    };
    let link = |site: CallSite<'a>| {
        let (parent, child) = (Holder::Defined(file.top()), Child::Part(Holder::Made(site)));
        Some(Link::new(graph.read(site)?.framework, parent, child, site.owner(), site.get().range.clone()))
    };
    file.calls().filter(|_| file.has("urlpatterns")).filter(is_pattern).filter_map(link).collect()
}

/// Each settings module of a project, with the module of URLs that it names.
pub(in crate::entries) fn roots<'a>(graph: &Graph<'a>, near: &'a File) -> Vec<(&'a File, &'a File)> {
    let (package, holding) = (graph.package(near), graph.holding(near, "ROOT_URLCONF"));
    let settings = holding.iter().filter(|file| file.role == index::Role::Source && file.is_in(&package.folder));
    let root = |file: &&'a File| {
        let name = graph.text(file, file.named("ROOT_URLCONF").next()?.get().values.first()?)?;
        Some((*file, file.dialect().module(graph, file.top(), &name).first()?.place()?.file))
    };
    settings.filter_map(root).collect()
}

/// For a module of URLs that nothing is known to include: whether it is the root, or `None` if nothing can reach it.
pub(in crate::entries) fn standing<'a>(graph: &Graph<'a>, module: &'a File) -> Option<bool> {
    let roots = roots(graph, module);
    let is_root = roots.iter().any(|(_, root)| *root == module);
    (is_root || roots.is_empty() || graph.is_loaded(module)).then_some(is_root)
}
