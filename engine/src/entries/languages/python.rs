//! Python's imports, exports and conventions.

use diffmut_mutators::references::{Kind, Value};
use diffmut_runners::Load;

use super::python_packages::{self as packages, dotted, is_library};
use super::{Dialect, Package, Vocabulary};
use crate::entries::chains::Chain;
use crate::entries::entry::{Entry, Origin, find};
use crate::entries::frameworks::{Holder, django};
use crate::entries::graph::{Graph, Place};
use crate::entries::index::{File, join, last, nearness, parent, upwards};
use crate::entries::resolve::{LOST, Thing};
use crate::evidence::EntryKind;

pub(super) struct Python;

#[rustfmt::skip]
static VOCABULARY: Vocabulary = Vocabulary {
    manifests: &["pyproject.toml", "setup.cfg", "setup.py", "manage.py"],
    separators: &[":", "."],
    inert: &[
        "abstractmethod", "asynccontextmanager", "cache", "cached_property", "classmethod", "contextmanager",
        "csrf_exempt", "dataclass", "deleter", "final", "login_required", "lru_cache", "overload", "property",
        "require_GET", "require_POST", "require_http_methods", "setter", "staticmethod", "total_ordering", "wraps",
        "api_view", "permission_classes", "permission_required", "argument", "option", "pass_context", "pass_obj",
    ],
    reflectors: &["globals", "locals", "eval", "exec", "modules", "f_globals", "Fire"],
    loaders: &[
        "import_module", "__import__", "iter_modules", "walk_packages", "spec_from_file_location", "run_module",
        "run_path", "import_string", "find_modules", "SourceFileLoader", "autodiscover_modules", "resolve_name",
    ],
    plain_bases: &["object", "ABC", "ABCMeta", "Generic", "Exception", "ValueError", "RuntimeError", "NamedTuple"],
    constructors: &["__init__", "__new__", "__post_init__", "__call__"],
    protocols: &[
        "close", "default", "emit", "fileno", "filter", "find_spec", "exec_module", "create_module", "fit", "flush",
        "format", "get", "isatty", "items", "keys", "predict", "read", "readable", "readinto", "readline", "seek",
        "seekable", "send", "tell", "transform", "writable", "write", "writelines", "authenticate", "to_python", "to_url",
        "is_active", "is_anonymous", "is_authenticated", "get_id",
    ],
    protocol_prefixes: &["__", "_repr_", "after_", "before_", "do_", "on_", "process_", "pytest_", "visit_"],
};
/// Functions that a platform or a tool calls by their name.
const CALLED_BY_NAME: &[&str] =
    &["main", "handler", "lambda_handler", "application", "create_app", "make_app", "setup", "includeme"];
const LOADED_FOLDERS: &[&str] = &["migrations", "versions", "management", "templatetags", "plugins", "hooks"];
const LOADED_FILES: &[&str] = &["conf", "dodo", "fabfile", "gunicorn", "hooks", "settings", "sitecustomize"];

impl Dialect for Python {
    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }

    fn module<'a>(&self, graph: &Graph<'a>, from: Place<'a>, specifier: &str) -> Vec<Thing<'a>> {
        let name = specifier.trim_start_matches('.');
        let path = name.replace('.', "/");
        if name.len() < specifier.len() {
            let folder = upwards(from.file.folder()).nth(specifier.len() - name.len() - 1);
            let found = folder.and_then(|folder| in_folder(graph, folder, &path));
            return vec![found.unwrap_or_else(|| Thing::Foreign(LOST.into()))];
        }
        graph.memos.modules.get((from.file.folder().into(), specifier.into()), || {
            let is_root = |folder: &&str| graph.index.get(&join(folder, "__init__.py")).is_none() || folder.is_empty();
            let own = upwards(from.file.folder()).filter(is_root).map(String::from);
            let mut others: Vec<_> = graph.packages(from.file.spoken()).iter().map(|p| p.folder.clone()).collect();
            others.sort_by_key(|folder| std::cmp::Reverse(nearness(folder, &from.file.path)));
            let roots = own.chain(others).flat_map(|root| ["", "src", "lib", "python"].map(|inner| join(&root, inner)));
            let found: Vec<_> = roots.filter_map(|root| in_folder(graph, &root, &path)).collect();
            // A folder without an `__init__.py` gives way to an installed package of its name.
            let folders = found.first().cloned().into_iter().chain([Thing::Foreign(name.into())]);
            found
                .iter()
                .find(|thing| thing.place().is_some())
                .map_or_else(|| folders.collect(), |file| vec![file.clone()])
        })
    }

    fn implied_member<'a>(&self, graph: &Graph<'a>, module: Place<'a>, name: &str, _: bool) -> Vec<Thing<'a>> {
        module.file.is_index().then(|| in_folder(graph, module.file.folder(), name)).flatten().into_iter().collect()
    }

    fn qualified<'a>(&self, graph: &Graph<'a>, file: &'a File, names: &[&str]) -> String {
        [&[dotted(graph, file).as_str()], names].concat().join(".")
    }

    fn manifest_entries<'a>(&self, graph: &Graph<'a>, package: &Package<'a>) -> Vec<Entry<'a>> {
        packages::programs(graph, package)
    }

    fn file_entries<'a>(&self, graph: &Graph<'a>, file: &'a File) -> Vec<Entry<'a>> {
        let guard = file.has("__main__").then(|| file.named("__main__").find(|it| it.kind() == Kind::Branch)).flatten();
        let is_main = file.stem() == "__main__";
        let Some(start) = guard.or((is_main || !file.name().contains('.')).then(|| file.top())) else {
            return Vec::new();
        };
        let name = match dotted(graph, file) {
            name if name.contains('.') && packages::is_in_package(graph, file) => {
                format!("python -m {}", name.trim_end_matches(".__main__"))
            }
            _ => format!("python {}", file.path),
        };
        let load = Some(Load { imports_only: true, ..packages::load(graph, file) });
        vec![Entry { load, ..Entry::at(EntryKind::Cli, name, Origin::Script, start) }]
    }

    fn listed_exports<'a>(&self, graph: &Graph<'a>, file: &'a File, wanted: &dyn Fn(&str) -> bool) -> Vec<Entry<'a>> {
        let entry = |name: &str| {
            let targets: Vec<_> =
                graph.member(Thing::Defined(file.top()), name).iter().filter_map(Thing::place).collect();
            let at = find(file, &[&format!("\"{name}\""), &format!("'{name}'")]);
            let is_defined = !targets.is_empty() || file.named(name).next().is_some();
            let load = (!is_defined).then(|| Load { attribute: Some(name.into()), ..packages::load(graph, file) });
            let entry = Entry::new(EntryKind::Export, self.qualified(graph, file, &[name]), Origin::Export, file, at);
            Entry { fault: packages::lack(graph, file, name), load, ..entry.leading_to(targets) }
        };
        packages::all(file).into_iter().filter(|name| wanted(name)).map(entry).collect()
    }

    fn outer_exports<'a>(&self, graph: &Graph<'a>, file: &'a File) -> Vec<Entry<'a>> {
        let is_top = packages::is_in_package(graph, file) && dotted(graph, file).matches('.').count() <= 1;
        let module = is_top.then(|| graph.export(file.top())).flatten();
        let listed =
            module.iter().filter(|_| file.is_index()).flat_map(|_| self.listed_exports(graph, file, &|_| true));
        listed.chain(module.clone()).collect()
    }

    fn export<'a>(&self, graph: &Graph<'a>, place: Place<'a>) -> Option<Entry<'a>> {
        let name = is_library(graph, place.file).then(|| exposure(graph, place)).flatten()?;
        let load = (place.index == 0).then(|| packages::load(graph, place.file));
        Some(Entry { load, ..Entry::at(EntryKind::Export, name, Origin::Export, place) })
    }

    fn load<'a>(&self, graph: &Graph<'a>, chain: &Chain<'a>, file: &'a File) -> Option<Load> {
        let root = chain.holders[0];
        let apps = self.apps(graph, root.file());
        let is_root = |app: &&Entry<'a>| match root {
            Holder::Made(_) => graph.names(root).iter().any(|name| app.handlers.contains(name)),
            _ => app.file == root.file(),
        };
        apps.iter().find(is_root).and_then(|app| app.load.clone()).or_else(|| Some(packages::load(graph, file)))
    }

    fn apps<'a>(&self, graph: &Graph<'a>, near: &'a File) -> Vec<Entry<'a>> {
        let app = |place: Place<'a>, name: String, load| Entry {
            load,
            ..Entry::at(EntryKind::Http, name, Origin::Script, place)
        };
        let mut apps = Vec::new();
        for site in packages::served(graph, near) {
            let mut names = graph.names(Holder::Made(site)).into_iter();
            apps.extend(names.find(|name| name.kind() == Kind::Variable && name.parent().index == 0).map(|name| {
                let load =
                    Load { attribute: Some(name.name().into()), routes: true, ..packages::load(graph, name.file) };
                app(name, format!("{}:{}", load.module, name.name()), Some(load))
            }));
        }
        apps.extend(django::roots(graph, near).first().map(|(settings, urls)| {
            let settings = packages::django_settings(graph, near).unwrap_or_else(|| dotted(graph, settings));
            let load = Load { settings: Some(settings), routes: true, ..packages::load(graph, urls) };
            app(urls.top(), load.module.clone(), Some(load))
        }));
        apps
    }

    fn convention<'a>(&self, graph: &Graph<'a>, place: Place<'a>) -> Option<String> {
        let name = place.name();
        if place.is_method() {
            let is_offered = place.get().public && is_library(graph, place.file);
            return is_offered.then(|| "a library may hand out instances of its class".into());
        }
        let is_known = CALLED_BY_NAME.contains(&name)
            || name.starts_with("__") && name.ends_with("__")
            || name.starts_with("pytest_");
        (is_known && !place.is_local()).then(|| format!("tools call a function named `{name}` by convention"))
    }

    fn file_convention<'a>(&self, _: &Graph<'a>, file: &'a File) -> Option<String> {
        let is_known =
            file.is_under_any(LOADED_FOLDERS) || file.stem().split(['.', '_']).any(|part| LOADED_FILES.contains(&part));
        is_known.then(|| format!("tools load a file such as {} by convention", file.path))
    }

    fn spellings<'a>(&self, graph: &Graph<'a>, file: &'a File) -> Vec<String> {
        let short = format!(
            "{}.{}",
            last(if file.is_index() { parent(file.folder()) } else { file.folder() }),
            file.import_name()
        );
        [dotted(graph, file)].into_iter().chain((!short.starts_with('.')).then_some(short)).collect()
    }

    fn may_look_up(&self, file: &File) -> bool {
        file.has_any(&["getattr", "getmembers", "methodcaller", "attrgetter", "Fire", "dir"])
    }
}

/// The module or the package at a path below a folder.
pub(in crate::entries) fn in_folder<'a>(graph: &Graph<'a>, folder: &str, path: &str) -> Option<Thing<'a>> {
    let whole = join(folder, path);
    let file = graph.index.get(&join(&whole, "__init__.py"));
    let file = file.or_else(|| graph.index.get(&format!("{whole}.py")).filter(|_| !path.is_empty()));
    let has_code = || graph.index.under(&whole).any(|file| file.name().ends_with(".py"));
    file.map(|file| Thing::Defined(file.top())).or_else(|| has_code().then(|| Thing::Folder(whole.clone())))
}

fn is_public(graph: &Graph, file: &File) -> bool {
    dotted(graph, file).split('.').all(|part| !part.starts_with('_'))
}

/// The shortest name by which a library's users reach a definition.
fn exposure<'a>(graph: &Graph<'a>, place: Place<'a>) -> Option<String> {
    let (file, name) = (place.file, if place.index == 0 { "" } else { place.name() });
    if place.index == 0 {
        return is_public(graph, file).then(|| dotted(graph, file));
    }
    if place.parent().kind() == Kind::Type {
        let is_open = place.get().public || name.ends_with("__");
        return is_open.then(|| exposure(graph, place.parent())).flatten().map(|class| format!("{class}.{name}"));
    }
    if place.parent().index != 0 {
        return None;
    }
    let offers = |module: &'a File, name: &str| {
        let is_open = is_public(graph, module) && (!name.starts_with('_') || packages::all(module).contains(&name));
        let has_it = || graph.member(Thing::Defined(module.top()), name).contains(&Thing::Defined(place));
        (is_open && has_it()).then(|| format!("{}.{name}", dotted(graph, module)))
    };
    let above: Vec<_> =
        upwards(file.folder()).filter_map(|folder| graph.index.get(&join(folder, "__init__.py"))).collect();
    let has_star = |module: &File| memchr::memmem::find(module.bytes(), b"import *").is_some();
    let mut modules = above.into_iter().rev().filter(|module| module.has(name) || has_star(module)).chain([file]);
    modules.find_map(|module| offers(module, name)).or_else(|| {
        let is_passed_on = |alias: &&Place| {
            alias.file.is_index() || packages::all(alias.file).contains(&alias.name()) || !is_used(**alias)
        };
        let by_name =
            graph.uses(place).aliases.iter().filter(is_passed_on).find_map(|alias| offers(alias.file, alias.name()));
        by_name.or_else(|| {
            graph.exposers(place).into_iter().filter(|module| has_star(module)).find_map(|module| offers(module, name))
        })
    })
}

fn is_used(import: Place) -> bool {
    import
        .skeleton()
        .mentions
        .iter()
        .any(|mention| matches!(&mention.value, Value::Name(name, _) if name == import.name()))
}
