//! Rust's module tree, its crates and what they export.

use diffmut_mutators::Language;
use diffmut_mutators::references::{Call, Kind, Value};

use super::{Dialect, Package, Vocabulary, table};
use crate::entries::entry::{Entry, Origin, find};
use crate::entries::graph::{Graph, Place};
use crate::entries::index::{File, Role, join, last, parent};
use crate::entries::resolve::{LOST, Thing};
use crate::evidence::EntryKind;

pub(super) struct Rust;

#[rustfmt::skip]
static VOCABULARY: Vocabulary = Vocabulary {
    manifests: &["Cargo.toml"],
    separators: &["::"],
    inert: &[
        "allow", "async_trait", "cfg", "cold", "debug_handler", "deny", "deprecated", "derive", "expect", "inline",
        "instrument", "must_use", "non_exhaustive", "repr", "serde", "skip", "track_caller", "warn",
    ],
    reflectors: &[],
    loaders: &[],
    plain_bases: &[],
    constructors: &[],
    protocols: &[],
    protocol_prefixes: &[],
};
const DEEPEST_MODULE: usize = 64;

impl Dialect for Rust {
    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }

    fn is_dynamic(&self) -> bool {
        false
    }

    fn module<'a>(&self, graph: &Graph<'a>, from: Place<'a>, specifier: &str) -> Vec<Thing<'a>> {
        let inline = from.lineage().filter(|outer| outer.index > 0 && outer.kind() == Kind::Module);
        let inline = inline.fold(String::new(), |inner, outer| join(outer.name(), &inner));
        let folders = [join(from.file.folder(), from.file.stem()), from.file.folder().into()];
        let names = [specifier.into(), format!("{specifier}.rs"), format!("{specifier}/mod.rs")];
        let paths = folders.iter().flat_map(|folder| names.iter().map(|name| join(&join(folder, &inline), name)));
        let mut files =
            paths.filter_map(|path| graph.index.get(&path)).filter(|file| file.language == Some(Language::Rust));
        files.next().map(|file| Thing::Defined(file.top())).into_iter().collect()
    }

    fn keyword<'a>(
        &self,
        graph: &Graph<'a>,
        file: &'a File,
        name: &str,
        at: usize,
        in_path: bool,
    ) -> Option<Vec<Thing<'a>>> {
        let module = || file.around(at, |outer| outer.kind == Kind::Module);
        let places = match name {
            "crate" => roots(graph, file).into_iter().map(File::top).collect(),
            "super" => outer_modules(graph, module()),
            "self" if in_path => vec![module()],
            "self" | "Self" => {
                let block = file.around(at, |outer| outer.kind == Kind::Type);
                let is_impl = block.index > 0 && block.get().visible.is_empty() && block.name() != "Self";
                let declared =
                    block.get().values.iter().filter(|_| is_impl).flat_map(|value| graph.places(file, value));
                declared.chain([block]).filter(|place| place.index > 0).collect()
            }
            _ => return None,
        };
        let lost = places.is_empty().then(|| Thing::Foreign(LOST.into()));
        Some(places.into_iter().map(Thing::Defined).chain(lost).collect())
    }

    fn unbound<'a>(&self, graph: &Graph<'a>, file: &'a File, name: &str) -> Vec<Thing<'a>> {
        graph.memos.modules.get((format!("{}/Cargo.toml", graph.package(file).folder), name.into()), || {
            let own = graph.package(file);
            let renamed = table(&own.data["dependencies"]).find(|(key, _)| key.replace('-', "_") == name);
            let wanted = renamed.and_then(|(_, value)| value["package"].as_str()).unwrap_or(name).replace('-', "_");
            let packages = graph.packages(Language::Rust);
            let mut named = packages.iter().filter(|package| crate_name(package) == wanted);
            let found = named.find_map(|package| library(graph, package)).map(|root| Thing::Defined(root.top()));
            vec![found.unwrap_or_else(|| Thing::Foreign(name.into()))]
        })
    }

    fn implied_member<'a>(&self, graph: &Graph<'a>, module: Place<'a>, name: &str, _: bool) -> Vec<Thing<'a>> {
        if name == "super" {
            outer_modules(graph, module).into_iter().map(Thing::Defined).collect()
        } else {
            Vec::new()
        }
    }

    fn is_test_module<'a>(&self, graph: &Graph<'a>, file: &'a File) -> bool {
        graph.memos.test_modules.get(file, || {
            let declared = declarations(graph, file);
            !declared.is_empty()
                && !is_root(graph, file)
                && declared.iter().all(|declaration| graph.is_test(*declaration))
        })
    }

    fn is_orphan<'a>(&self, graph: &Graph<'a>, file: &'a File) -> bool {
        let package = graph.package(file);
        let is_lost = |top: &'a File| {
            let may_declare = |above: &&File| {
                let is_named = || above.skeleton().mentions.iter().any(|m| m.value.name() == Some(top.import_name()));
                let is_beside = top.is_in(above.folder()) && *above != top;
                is_beside
                    && (above.has("automod")
                        || above.has(top.import_name()) && has_macros(above) && (is_named() || !above.is_readable()))
            };
            let is_included = || {
                graph.index.holding(top.name(), |other| other.name().ends_with(".rs") || other.name() == "Cargo.toml")
            };
            !is_root(graph, top)
                && !graph
                    .index
                    .under(&package.folder)
                    .filter(|other| other.language == top.language)
                    .any(|above| may_declare(&above))
                && (top.is_index() || is_included().iter().all(|other| *other == top))
                && graph
                    .holding(top, top.import_name())
                    .iter()
                    .all(|other| !top.is_in(other.folder()) || other.is_readable())
        };
        package.data.get("package").is_some()
            && file.role == Role::Source
            && roots(graph, file).into_iter().all(is_lost)
    }

    fn qualified<'a>(&self, graph: &Graph<'a>, file: &'a File, names: &[&str]) -> String {
        let package = graph.package(file);
        let path = file.path[package.folder.len()..].trim_start_matches('/').trim_start_matches("src/");
        let modules = path.trim_end_matches(".rs").split('/').filter(|part| !["main", "lib", "mod"].contains(part));
        let name = crate_name(&package);
        let parts = [name.as_str()].into_iter().chain(modules).chain(names.iter().copied());
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("::")
    }

    fn manifest_entries<'a>(&self, graph: &Graph<'a>, package: &Package<'a>) -> Vec<Entry<'a>> {
        let entry = |(name, path): (String, String)| {
            let Some(file) = graph.index.get(&path) else {
                let manifest = package.manifests[0];
                let at = find(manifest, &[path[package.folder.len()..].trim_start_matches('/'), &name]);
                let is_ignored = graph.index.is_head && graph.index.root.join(&path).exists();
                let fault = (!is_ignored).then(|| format!("{path} does not exist"));
                return Entry { fault, ..Entry::new(EntryKind::Cli, name, Origin::Program, manifest, at) };
            };
            let main = graph.member(Thing::Defined(file.top()), "main").iter().find_map(Thing::place);
            Entry::at(EntryKind::Cli, name, Origin::Program, main.unwrap_or(file.top()))
        };
        binaries(graph, package).into_iter().map(entry).collect()
    }

    fn outer_exports<'a>(&self, graph: &Graph<'a>, file: &'a File) -> Vec<Entry<'a>> {
        let is_top =
            library(graph, &graph.package(file)) == Some(file) && !graph.settings.applications.matches(&file.path);
        let offered = is_top
            .then(|| file.top().children())
            .into_iter()
            .flatten()
            .filter(|it| it.get().public && it.name() != "*");
        offered.filter_map(|place| self.export(graph, place)).collect()
    }

    fn export<'a>(&self, graph: &Graph<'a>, place: Place<'a>) -> Option<Entry<'a>> {
        let is_handler = || self.serves_itself(graph, place.file) && takes_requests(graph, place);
        let name = exposure(graph, place).filter(|_| !is_handler())?;
        Some(Entry::at(EntryKind::Export, name, Origin::Export, place))
    }

    fn serves_itself<'a>(&self, graph: &Graph<'a>, file: &'a File) -> bool {
        !graph.settings.libraries.matches(&file.path) && !graph.manifest_entries(file).is_empty()
    }

    fn convention<'a>(&self, graph: &Graph<'a>, place: Place<'a>) -> Option<String> {
        let (file, package) = (place.file, graph.package(place.file));
        let roots = roots(graph, file);
        let is_in_library = library(graph, &package).is_some_and(|root| roots.contains(&root))
            && !graph.settings.applications.matches(&file.path);
        let is_in_macro = |declaration: &Place| {
            let loose = Value::Within(Box::default(), declaration.name().into());
            declaration.skeleton().mentions.iter().any(|mention| mention.value == loose)
        };
        let reason = match place.kind() {
            Kind::Function if place.is_method() && place.parent().get().abstracted => "it is a trait's method",
            _ if !roots.iter().all(|root| is_root(graph, root)) => "how its file is built is not known",
            Kind::Function if place.name() == "main" => "it may be a program's start",
            Kind::Function
                if place.is_method() && place.get().public && is_in_library && !self.serves_itself(graph, file) =>
            {
                "a library may hand out values of its type"
            }
            Kind::Type
                if place.decorators().any(|call| call.get().name() == "derive")
                    && !graph.uses(place).mentions.is_empty() =>
            {
                "code that is derived for a type may use it"
            }
            _ if is_in_library && place.get().public && graph.uses(file.top()).gap.is_some() => {
                "not all the imports of its module were followed"
            }
            _ if has_made_names(file) => "a macro in its file may put its name together, or include code that uses it",
            _ if declarations(graph, file).iter().any(is_in_macro) => "a macro may export its module",
            _ => return None,
        };
        Some(reason.into())
    }
}

fn has_made_names(file: &File) -> bool {
    let includes = |call: &Call| matches!(&call.callee, Value::Name(name, _) if name == "include");
    file.has_any(&["paste!", "concat_idents!"]) || file.has("include!") && file.skeleton().calls.iter().any(includes)
}

fn has_macros(file: &File) -> bool {
    file.skeleton().calls.iter().any(|call| file.top().other(call.owner).kind() == Kind::Module) || !file.is_readable()
}

fn crate_name(package: &Package) -> String {
    package.data["lib"]["name"]
        .as_str()
        .or(package.data["package"]["name"].as_str())
        .unwrap_or_default()
        .replace('-', "_")
}

fn library<'a>(graph: &Graph<'a>, package: &Package) -> Option<&'a File> {
    graph.index.get(&join(&package.folder, package.data["lib"]["path"].as_str().unwrap_or("src/lib.rs")))
}

/// Each with its path.
fn binaries(graph: &Graph, package: &Package) -> Vec<(String, String)> {
    let Some(own) = package.data["package"]["name"].as_str() else { return Vec::new() };
    let folder = join(&package.folder, "src/bin");
    let is_program = |file: &&File| {
        file.name().ends_with(".rs")
            && (file.folder() == folder || file.stem() == "main" && parent(file.folder()) == folder)
    };
    let named = |file: &File| {
        (if file.folder() == folder { file.stem() } else { last(file.folder()) }.to_owned(), file.path.clone())
    };
    let mut found: Vec<_> = graph.index.under(&folder).filter(is_program).map(named).collect();
    found.extend(graph.index.get(&join(&package.folder, "src/main.rs")).map(|main| (own.into(), main.path.clone())));
    let mut declared = Vec::new();
    for target in package.data["bin"].as_array().into_iter().flatten() {
        let name = target["name"].as_str().unwrap_or(own);
        let usual = || found.iter().find(|(found, _)| found == name).map(|(_, path)| path.clone());
        declared.extend(
            target["path"]
                .as_str()
                .map(|path| join(&package.folder, path))
                .or_else(usual)
                .map(|path| (name.to_owned(), path)),
        );
    }
    let is_automatic = package.data["package"]["autobins"].as_bool() != Some(false);
    found.retain(|(name, path)| is_automatic && !declared.iter().any(|(n, p)| n == name || p == path));
    [declared, found].concat()
}

/// Whether a crate starts at this file.
fn is_root(graph: &Graph, file: &File) -> bool {
    let package = graph.package(file);
    let inside = file.path[package.folder.len()..].trim_start_matches('/');
    let is_usual = match inside.split('/').collect::<Vec<_>>()[..] {
        ["build.rs"] | ["src", "lib.rs" | "main.rs"] | ["src", "bin", _] | ["src", "bin", _, "main.rs"] => true,
        [folder, _] | [folder, _, "main.rs"] => ["tests", "examples", "benches"].contains(&folder),
        _ => false,
    };
    is_usual || package.manifests.iter().any(|manifest| manifest.has(inside))
}

/// The `mod` items that include a file.
fn declarations<'a>(graph: &Graph<'a>, file: &'a File) -> Vec<Place<'a>> {
    graph.memos.declarations.get(file, || {
        let (name, package) = (file.import_name(), graph.package(file));
        let spellings = ["mod ", "mod r#"].map(|start| format!("{start}{name}"));
        let candidates = |other: &'a File| match other.has("path") && other.has(file.name()) {
            true => other.places().collect(),
            false if file.is_in(other.folder()) && spellings.iter().any(|it| other.has(it)) => {
                other.named(name).collect()
            }
            false => Vec::new(),
        };
        let others =
            graph.index.under(&package.folder).filter(|other| other.language == file.language && *other != file);
        let imports = others.filter(|other| other.has(file.stem()) || other.has(name)).flat_map(candidates);
        let includes_it = |place: &Place<'a>| {
            let is_declaration =
                place.kind() == Kind::Import && matches!(place.get().values.first(), Some(Value::Module(_)));
            is_declaration && graph.follow(*place).contains(&Thing::Defined(file.top()))
        };
        imports.filter(includes_it).collect()
    })
}

fn outer_modules<'a>(graph: &Graph<'a>, module: Place<'a>) -> Vec<Place<'a>> {
    let declared = if module.index == 0 { declarations(graph, module.file) } else { vec![module] };
    declared
        .into_iter()
        .filter_map(|place| place.lineage().skip(1).find(|outer| outer.kind() == Kind::Module))
        .collect()
}

/// The outermost files that include a file, which are crates' roots unless they are orphans.
fn roots<'a>(graph: &Graph<'a>, file: &'a File) -> Vec<&'a File> {
    let (mut found, mut open) = (Vec::new(), vec![file]);
    for _ in 0..DEEPEST_MODULE {
        let Some(file) = open.pop() else { break };
        let outer = declarations(graph, file);
        found.extend(((outer.is_empty() || is_root(graph, file)) && !found.contains(&file)).then_some(file));
        open.extend(outer.iter().map(|declaration| declaration.file));
    }
    if found.is_empty() { vec![file] } else { found }
}

/// A path by which other crates reach a definition.
fn exposure<'a>(graph: &Graph<'a>, place: Place<'a>) -> Option<String> {
    graph.memos.exposures.get(place, || {
        let package = graph.package(place.file);
        if library(graph, &package)? == place.file && place.index == 0 {
            return Some(crate_name(&package));
        }
        let within = |outer: Place<'a>, name: &str| Some(format!("{}::{name}", exposure(graph, outer)?));
        let through = |alias: &Place<'a>| alias.get().public.then(|| within(alias.parent(), alias.name())).flatten();
        if place.index == 0 {
            let declared = declarations(graph, place.file).iter().find_map(through);
            return declared
                .or_else(|| graph.uses(place).aliases.iter().filter(|alias| alias.name() != "*").find_map(through));
        }
        let holder = place.parent();
        if place.is_method() {
            let declared = holder.get().values.iter().flat_map(|value| graph.places(place.file, value));
            let is_open = place.get().public || holder.get().abstracted;
            return declared.chain([holder]).filter(|_| is_open).find_map(|of| within(of, place.name()));
        }
        if !place.get().public || holder.kind() != Kind::Module {
            return None;
        }
        through(&place).or_else(|| graph.uses(place).aliases.iter().find_map(through)).or_else(|| {
            let mut modules = vec![holder];
            modules.extend(
                graph.uses(place).aliases.iter().filter(|alias| alias.get().public).map(|alias| alias.parent()),
            );
            for next in 0..DEEPEST_MODULE {
                let uses = graph.uses(*modules.get(next)?);
                for star in uses.aliases.iter().filter(|alias| alias.name() == "*" && alias.get().public) {
                    match within(star.parent(), place.name()) {
                        None => modules.extend((!modules.contains(&star.parent())).then_some(star.parent())),
                        found => return found,
                    }
                }
            }
            None
        })
    })
}

/// Whether a function's parameters are a web framework's extractors.
fn takes_requests<'a>(graph: &Graph<'a>, function: Place<'a>) -> bool {
    let is_extractor = |thing: &Thing| {
        thing.foreign().is_some_and(|path| {
            path.starts_with("axum.extract.") || path == "axum.Json" || path.starts_with("actix_web.web.")
        })
    };
    let mut mentions = function.skeleton().mentions.iter().filter(|mention| mention.owner == function.index);
    function.kind() == Kind::Function
        && !function.is_method()
        && function.file.has_any(&["axum", "actix_web"])
        && mentions.any(|mention| graph.denote(function.file, &mention.value).iter().any(is_extractor))
}
