//! Python's manifests, the names of its modules, and whether a package is a library or an application.

use std::sync::LazyLock;

use diffmut_mutators::references::{Call, Kind, Value};
use diffmut_runners::Load;
use regex::Regex;

use super::{Package, table};
use crate::entries::entry::{Entry, Origin, find};
use crate::entries::frameworks::django;
use crate::entries::graph::{CallSite, Graph};
use crate::entries::index::{File, Role, join, last, parent, upwards};
use crate::entries::resolve::Thing;
use crate::evidence::EntryKind;

/// The scripts of `setup.cfg` and `setup.py`, up to the next group.
static GROUP: LazyLock<Regex> = LazyLock::new(|| {
    let item = r#"[\w.-]+\s*=\s*[\w.]+\s*:\s*[\w.]+(?:\s*\[[\w, ]*\])?"#;
    Regex::new(&format!(r#"(?:console|gui)_scripts["'\]]?\s*[=:]?((?:[\s\[("',]*{item})+)"#)).expect("it is valid")
});
static SCRIPT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([\w.-]+)\s*=\s*([\w.]+\s*:\s*[\w.]+)").expect("it is valid"));
/// Calls that set a program going, so that importing its module would run it.
const STARTS: &[&str] =
    &["main", "run", "cli", "app", "serve", "serve_forever", "start", "exit", "parse_args", "parse_known_args", "Fire"];
/// With one of these a module may have names that its text does not define.
const DYNAMIC: &[&str] = &["__getattr__", "globals", "vars", "locals", "exec", "modules", "global", "lazy_loader"];

pub(super) fn programs<'a>(graph: &Graph<'a>, package: &Package<'a>) -> Vec<Entry<'a>> {
    let (project, mut scripts) = (&package.data["project"], Vec::new());
    let tables = [&project["scripts"], &project["gui-scripts"], &package.data["tool"]["poetry"]["scripts"]];
    for (name, value) in tables.into_iter().flat_map(table) {
        let target = value.as_str().or(value["callable"].as_str()).or(value["reference"].as_str());
        scripts.extend(target.map(|target| (package.manifests[0], name.clone(), target.to_owned())));
    }
    for manifest in package.manifests.iter().filter(|file| file.stem() == "setup") {
        for group in GROUP.captures_iter(&manifest.text()) {
            scripts.extend(SCRIPT.captures_iter(&group[1]).map(|item| (*manifest, item[1].into(), item[2].into())));
        }
    }
    scripts.iter().filter_map(|(manifest, name, target)| program(graph, manifest, name, target)).collect()
}

fn program<'a>(graph: &Graph<'a>, manifest: &'a File, name: &str, target: &str) -> Option<Entry<'a>> {
    let (module, attribute) = target.split('[').next()?.split_once(':').map(|(m, a)| (m.trim(), a.trim()))?;
    let entry = Entry::new(EntryKind::Cli, name.into(), Origin::Program, manifest, find(manifest, &[target, name]));
    let resolve =
        |module: &str| manifest.dialect().module(graph, manifest.top(), module).first().and_then(Thing::place);
    // A layout that is not one of the usual ones is still found by the end of its paths.
    let ends_so =
        |file: &&File| file.role != Role::Test && file.path.ends_with(&format!("/{}.py", module.replace('.', "/")));
    let found = resolve(module).map(|place| place.file).or_else(|| graph.index.under(manifest.folder()).find(ends_so));
    let Some(file) = found else {
        let (outer, inner) = module.rsplit_once('.').unwrap_or(("", module));
        let is_absent =
            |folder: &str| !graph.index.under(folder).any(|file| file.name().split('.').next() == Some(inner));
        let fault = resolve(outer).filter(|outer| outer.index == 0 && is_absent(outer.file.folder()));
        let roots = ["", "src"].map(|root| join(manifest.folder(), root)).into();
        let load = Load { module: module.into(), attribute: Some(attribute.into()), roots, ..Load::default() };
        return Some(Entry {
            fault: fault.map(|_| format!("there is no module `{module}`")),
            load: Some(load),
            ..entry
        });
    };
    let step = |things: Vec<Thing<'a>>, name| things.into_iter().flat_map(|thing| graph.member(thing, name)).collect();
    let targets = attribute.split('.').fold(vec![Thing::Defined(file.top())], step);
    let targets: Vec<_> = targets.iter().filter_map(Thing::place).collect();
    let load = Load { module: module.into(), attribute: Some(attribute.into()), ..load(graph, file) };
    let fault = lack(graph, file, attribute.split('.').next()?);
    let entry = entry.leading_to(if targets.is_empty() { vec![file.top()] } else { targets });
    Some(Entry { fault, load: Some(load), ..entry })
}

/// The fault of a module that cannot have a name.
pub(super) fn lack<'a>(graph: &Graph<'a>, file: &'a File, name: &str) -> Option<String> {
    let is_bound =
        || file.skeleton().mentions.iter().any(|mention| matches!(&mention.value, Value::Name(n, _) if n == name));
    let is_beside = || {
        file.is_index()
            && graph.index.under(file.folder()).any(|other| other.path.split(['/', '.']).any(|part| part == name))
    };
    let is_open =
        file.named(name).chain(file.named("*")).any(|place| place.parent().index == 0) || file.has_any(DYNAMIC);
    let lacks = file.is_readable() && !is_open && !is_bound() && !is_beside();
    lacks.then(|| format!("{} defines no `{name}`", file.path))
}

/// The names in `__all__`.
pub(super) fn all(file: &File) -> Vec<&str> {
    fn texts(value: &Value) -> Vec<&str> {
        match value {
            Value::List(parts) | Value::Joined(parts) => parts.iter().flat_map(texts).collect(),
            Value::Text(name) => vec![name],
            _ => Vec::new(),
        }
    }
    let lists = file.has("__all__").then(|| file.named("__all__").filter(|list| list.parent().index == 0));
    lists.into_iter().flatten().flat_map(|list| &list.get().values).flat_map(texts).collect()
}

fn has_init(graph: &Graph, folder: &str) -> bool {
    graph.index.get(&join(folder, "__init__.py")).is_some()
}

pub(super) fn is_in_package(graph: &Graph, file: &File) -> bool {
    upwards(file.folder()).any(|folder| has_init(graph, folder))
}

/// The folder that must be on the path for a file to be imported.
fn root<'f>(graph: &Graph, file: &'f File) -> &'f str {
    let home = graph.package(file).folder.len();
    let below: Vec<_> = upwards(file.folder()).take_while(|folder| folder.len() > home).collect();
    let source = below.iter().find(|folder| last(folder) == "src" && !has_init(graph, folder));
    let above_top = below.iter().rfind(|folder| has_init(graph, folder)).map(|top| parent(top));
    source.copied().or(above_top).unwrap_or(&file.path[..home])
}

pub(super) fn dotted(graph: &Graph, file: &File) -> String {
    let path = file.path[root(graph, file).len()..].trim_start_matches('/');
    path.trim_end_matches(".py").trim_end_matches("/__init__").replace('/', ".")
}

pub(super) fn load(graph: &Graph, file: &File) -> Load {
    let beside = (!has_init(graph, file.folder())).then(|| file.folder().to_owned());
    let roots = [root(graph, file).to_owned()].into_iter().chain(beside).collect();
    let starts = |call: &Call| {
        call.owner == 0
            && STARTS.contains(&call.name())
            && call.decorates.is_none()
            && (call.discarded || call.name().starts_with("parse"))
    };
    let imports_only = file.has_any(STARTS) && file.skeleton().calls.iter().any(starts);
    Load { module: dotted(graph, file), file: file.path.clone(), roots, imports_only, ..Load::default() }
}

/// The settings that `manage.py` names.
pub(super) fn django_settings(graph: &Graph, near: &File) -> Option<String> {
    let package = graph.package(near);
    let texts = &package.manifests.iter().find(|file| file.name() == "manage.py")?.skeleton().texts;
    texts.iter().skip_while(|text| text.text != "DJANGO_SETTINGS_MODULE").nth(1).map(|text| text.text.clone())
}

/// The calls that make a package's web apps.
pub(super) fn served<'a>(graph: &Graph<'a>, near: &'a File) -> Vec<CallSite<'a>> {
    let is_served = |site: &CallSite<'a>| graph.read(*site).is_some_and(|read| read.framework.kind == EntryKind::Http);
    graph.apps(near).into_iter().filter(is_served).collect()
}

/// A package is an application if it has a script or an app object, and its top `__init__` exports nothing.
pub(super) fn is_library<'a>(graph: &Graph<'a>, file: &'a File) -> bool {
    if graph.settings.libraries.matches(&file.path) {
        return true;
    }
    let (package, root) = (graph.package(file), root(graph, file));
    let top = upwards(file.folder()).take_while(|folder| folder.len() > root.len()).last().unwrap_or(root);
    !graph.memos.applications.get((package.folder.clone(), top.into()), || {
        let exports_names = |init: &'a File| {
            let is_own = |value: &'a Value| {
                graph.denote(init, value).iter().any(|thing| thing.place().is_some_and(|p| p.index > 0))
            };
            let imports = init.places().filter(|place| place.kind() == Kind::Import && place.parent().index == 0);
            let is_used =
                |name: &str| init.skeleton().mentions.iter().any(|mention| mention.value.name() == Some(name));
            let mut passed_on = imports
                .filter(|import| import.get().public && !import.name().starts_with('_') && !is_used(import.name()));
            all(init).iter().any(|name| !name.starts_with('_'))
                || passed_on.any(|import| import.name() == "*" || import.get().values.iter().any(is_own))
        };
        if graph.index.get(&join(top, "__init__.py")).is_some_and(exports_names) {
            return false;
        }
        // Beside a published package, an app may be only its demonstration.
        let is_published =
            package.data.get("build-system").is_some() || package.manifests.iter().any(|m| m.name() == "setup.py");
        let counts =
            |start: &File| !is_published || if top == root { start.folder() == root } else { start.is_in(top) };
        let programs = graph.manifest_entries(file);
        let mut targets = programs.iter().flat_map(|program| &program.handlers).map(|target| target.file);
        let has_django = package.manifests.iter().any(|manifest| manifest.name() == "manage.py");
        targets.any(counts)
            || graph.index.get(&join(top, "__main__.py")).is_some()
            || served(graph, file).iter().any(|app| counts(app.file))
            || django::roots(graph, file).iter().any(|(_, urls)| has_django || counts(urls))
            || top == root && graph.apps(file).iter().any(|parser| parser.file == file)
    })
}
