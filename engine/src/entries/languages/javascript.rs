//! JavaScript's and TypeScript's imports, exports and conventions.

use diffmut_mutators::references::{Kind, Value};
use diffmut_runners::Load;

use super::node_packages::{self as packages, file_at};
use super::{Dialect, Package, Vocabulary};
use crate::entries::chains::Chain;
use crate::entries::entry::{Entry, Origin};
use crate::entries::frameworks::next;
use crate::entries::graph::{Graph, Place};
use crate::entries::index::{File, join};
use crate::entries::resolve::{LOST, Thing};
use crate::evidence::EntryKind;

pub(super) struct JavaScript;

#[rustfmt::skip]
static VOCABULARY: Vocabulary = Vocabulary {
    manifests: &["package.json"],
    separators: &["."],
    inert: &[],
    reflectors: &["eval"],
    loaders: &[
        "require", "import", "commandDir", "context", "glob", "requireAll",
        "requireDir", "requireDirectory",
    ],
    plain_bases: &["Error"],
    constructors: &["constructor"],
    protocols: &[
        "catch", "close", "connect", "dispose", "end", "fetch", "finally", "get", "handleEvent", "inspect", "next", "read",
        "render", "return", "set", "then", "throw", "toJSON", "toString", "valueOf", "write",
    ],
    protocol_prefixes: &["on", "ng", "_"],
};
/// Packages that run files for where they lie, and the places that they and the hosting platforms look in.
#[rustfmt::skip]
const ROUTING_BY_FILE: &[&str] = &[
    "next", "nuxt", "astro", "gatsby", "expo-router", "@sveltejs/kit", "@remix-run/react", "@react-router/dev",
    "@fastify/autoload", "fastify-autoload", "fastify-cli", "@oclif/core", "@strapi/strapi", "sails", "egg", "nitropack",
    "@docusaurus/core", "@solidjs/start", "@tanstack/react-start", "@adonisjs/core", "ember-source", "convex",
];
const ROUTED_FOLDERS: &[&str] =
    &["app", "pages", "routes", "server", "commands", "middleware", "composables", "layouts", "theme", "api", "convex"];
const LOADED_FOLDERS: &[&str] =
    &["migrations", "seeds", "seeders", "plugins", "functions", "__mocks__", "public", "static"];
const LOADED_FILES: &[&str] = &["config", "conf", "stories", "worker", "setup", "gulpfile", "Gruntfile", "knexfile"];
const CALLED_BY_NAME: &[&str] = &["handler", "activate", "deactivate"];

impl Dialect for JavaScript {
    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }

    fn has_exports(&self) -> bool {
        true
    }

    fn module<'a>(&self, graph: &Graph<'a>, from: Place<'a>, specifier: &str) -> Vec<Thing<'a>> {
        let specifier = specifier.split('?').next().unwrap_or(specifier);
        graph.memos.modules.get((format!("{}/", from.file.folder()), specifier.into()), || {
            let (files, is_certain) = match specifier.starts_with('.') {
                true => (packages::relative(graph, &join(from.file.folder(), specifier)), true),
                false => packages::bare(graph, from.file, specifier),
            };
            let other = if specifier.starts_with('.') { LOST } else { specifier };
            let other = (files.is_empty() || !is_certain).then(|| Thing::Foreign(other.into()));
            files.into_iter().map(|file| Thing::Defined(file.top())).chain(other).collect()
        })
    }

    fn keyword<'a>(&self, _: &Graph<'a>, file: &'a File, name: &str, at: usize, _: bool) -> Option<Vec<Thing<'a>>> {
        match name {
            "exports" => Some(vec![Thing::Defined(file.top())]),
            "this" => Some(vec![Thing::Defined(file.around(at, |outer| outer.kind == Kind::Type))]),
            _ => None,
        }
    }

    /// The default import of a CommonJS module is all of it.
    fn implied_member<'a>(&self, graph: &Graph<'a>, module: Place<'a>, name: &str, is_missing: bool) -> Vec<Thing<'a>> {
        let is_all = name == "default" && is_missing;
        if is_all { [vec![Thing::Defined(module)], graph.whole(module)].concat() } else { Vec::new() }
    }

    fn other_import_names<'a>(&self, graph: &Graph<'a>, file: &'a File) -> Vec<String> {
        let entries = graph.manifest_entries(file);
        let offering =
            entries.iter().filter(|entry| entry.kind == EntryKind::Export && entry.handlers.contains(&file.top()));
        offering.map(|entry| entry.name.clone()).collect()
    }

    fn qualified<'a>(&self, _: &Graph<'a>, file: &'a File, names: &[&str]) -> String {
        if names.is_empty() { file.path.clone() } else { format!("{}:{}", file.path, names.join(".")) }
    }

    fn manifest_entries<'a>(&self, graph: &Graph<'a>, package: &Package<'a>) -> Vec<Entry<'a>> {
        packages::entries(graph, package)
    }

    fn file_entries<'a>(&self, graph: &Graph<'a>, file: &'a File) -> Vec<Entry<'a>> {
        let is_declared = || graph.manifest_entries(file).iter().any(|entry| entry.handlers.contains(&file.top()));
        let is_script = file.bytes().starts_with(b"#!") && !is_declared();
        let script =
            is_script.then(|| Entry::at(EntryKind::Cli, format!("node {}", file.path), Origin::Script, file.top()));
        script.into_iter().chain(next::routes(graph, file)).collect()
    }

    fn export<'a>(&self, graph: &Graph<'a>, place: Place<'a>) -> Option<Entry<'a>> {
        let offered = |file: &'a File| {
            let entries = graph.manifest_entries(file);
            entries
                .iter()
                .find(|entry| matches!(entry.origin, Origin::Export) && entry.handlers.contains(&file.top()))
                .cloned()
        };
        let entry = match place.index {
            0 => offered(place.file)?,
            _ if place.is_method() && place.get().public => {
                let holder = place.parent();
                let extended = holder
                    .get()
                    .values
                    .iter()
                    .filter(|_| holder.get().anonymous)
                    .flat_map(|value| graph.places(place.file, value));
                [holder]
                    .into_iter()
                    .filter(|holder| !holder.get().anonymous)
                    .chain(extended)
                    .find_map(|of| self.export(graph, of))?
            }
            _ if place.parent().index == 0 => {
                let aliases = &graph.uses(place).aliases;
                let mut direct = aliases.iter().filter(|alias| alias.kind() == Kind::Export).map(|alias| alias.file);
                direct.find_map(offered).or_else(|| graph.exposers(place).into_iter().find_map(offered))?
            }
            _ => return None,
        };
        Some(entry.leading_to(vec![place]))
    }

    fn load<'a>(&self, _: &Graph<'a>, chain: &Chain<'a>, file: &'a File) -> Option<Load> {
        let files = [chain.holders[0].file(), file];
        files.into_iter().filter(|_| chain.framework.kind == EntryKind::Http).find_map(packages::load)
    }

    fn broken_import<'a>(&self, graph: &Graph<'a>, file: &'a File) -> Option<String> {
        let imports = file.places().filter(|place| matches!(place.kind(), Kind::Import | Kind::Export));
        let is_optional = file.has("try") && file.has("require");
        let values =
            imports.filter(|place| place.parent().index == 0 && !is_optional).flat_map(|place| &place.get().values);
        let inline = file.skeleton().mentions.iter().filter(|mention| mention.owner == 0 && !is_optional);
        values.chain(inline.map(|mention| &mention.value)).find_map(|value| {
            let Value::Module(specifier) = value.base().unwrap_or(value) else { return None };
            let path = Some(specifier)
                .filter(|it| it.starts_with('.') && !it.contains('?'))
                .map(|it| join(file.folder(), it))?;
            let Some(target) = file_at(graph, &path) else {
                let is_absent = packages::relative(graph, &path).is_empty()
                    && !packages::may_appear(graph, &graph.package(file), &path);
                return is_absent.then(|| format!("{} imports `{specifier}`, which does not exist", file.path));
            };
            let name = value.name().filter(|name| *name != "default" && file.has_any(&["import", "export"]))?;
            let is_closed = target.is_readable()
                && target.has("export")
                && target.named("*").next().is_none()
                && !target.has("exports");
            (is_closed && !target.has(name))
                .then(|| format!("{} imports `{name}`, which {} does not export", file.path, target.path))
        })
    }

    fn convention<'a>(&self, graph: &Graph<'a>, place: Place<'a>) -> Option<String> {
        let (file, entries) = (place.file, graph.manifest_entries(place.file));
        let is_module = file.places().any(|other| matches!(other.kind(), Kind::Import | Kind::Export));
        let is_library = entries.iter().any(|entry| entry.kind == EntryKind::Export)
            && graph.package(file).data["private"] != true
            && !graph.settings.applications.matches(&file.path);
        let reason = match place.name() {
            _ if place.is_method() && place.get().public && is_library => {
                "a library may hand out instances of its class"
            }
            _ if place.is_method() || place.is_local() => return None,
            _ if !is_module && !file.has_any(&["require", "import"]) => {
                "a script that is no module shares its names with others"
            }
            name if CALLED_BY_NAME.contains(&name) => "platforms call a function of this name by convention",
            _ => return None,
        };
        Some(reason.into())
    }

    fn file_convention<'a>(&self, graph: &Graph<'a>, file: &'a File) -> Option<String> {
        let (package, entries) = (graph.package(file), graph.manifest_entries(file));
        let is_routed = ROUTING_BY_FILE.iter().any(|name| package.depends_on(name))
            && (file.is_under_any(ROUTED_FOLDERS)
                || [package.folder.clone(), join(&package.folder, "src")].contains(&file.folder().into()));
        let is_tools = file.is_under_any(LOADED_FOLDERS)
            || file.is_in(&join(&package.folder, "api"))
            || file.path.split('/').any(|part| part.starts_with('.'))
            || file.stem().split(['.', '-']).any(|part| LOADED_FILES.contains(&part));
        if is_routed || is_tools || graph.settings.libraries.matches(&file.path) {
            return Some(format!("tools load a file such as {} by convention", file.path));
        }
        let has_app = || !graph.frameworks(file).is_empty() || package.depends_on("next");
        if entries.iter().any(|entry| entry.handlers.is_empty() && entry.fault.is_none()) {
            return Some("package.json names a build whose source was not found".into());
        }
        let is_start =
            || ["index", "main", "app", "server"].contains(&file.stem()) && graph.importers(file).0.is_empty();
        let is_unknown = entries.is_empty() && !has_app() || is_start();
        let subpath = package.data["name"].as_str().filter(|_| package.data.get("exports").is_none());
        let subpath = subpath.map(|name| {
            join(name, &file.path[package.folder.len()..file.path.len() - file.name().len() + file.stem().len()])
        });
        let is_documented = || {
            subpath.is_some_and(|path| {
                graph.index.get(&join(&package.folder, "README.md")).is_some_and(|it| it.has(&path))
            })
        };
        (is_unknown || is_documented()).then(|| format!("{} may be loaded from outside its package", file.path))
    }

    fn spellings<'a>(&self, graph: &Graph<'a>, file: &'a File) -> Vec<String> {
        let is_known = graph.manifest_entries(file).iter().any(|entry| entry.handlers.contains(&file.top()));
        let folder = crate::entries::index::last(file.folder());
        let names = [format!("{folder}/{}", file.stem()), format!("{}.js", file.stem()), file.name().into()];
        let is_telling = |name: &String| !is_known && !name.starts_with('/') && !name.starts_with("index.");
        names.into_iter().filter(is_telling).collect()
    }

    fn may_load(&self, file: &File) -> bool {
        let is_computed = |start: &&str| {
            let after = memchr::memmem::find_iter(file.bytes(), start)
                .map(|at| file.bytes()[at + start.len()..].trim_ascii_start());
            after.into_iter().any(|rest| {
                !matches!(rest.first(), Some(b'\'' | b'"'))
                    || rest.split(|&b| b == b')').next().is_some_and(|it| it.contains(&b'+'))
            })
        };
        ["require(", "import("].iter().any(is_computed)
            || file.has_any(&[
                "commandDir",
                "require.context",
                "meta.glob",
                "requireAll",
                "requireDir",
                "requireDirectory",
            ])
    }

    fn may_look_up(&self, _: &File) -> bool {
        true
    }
}
