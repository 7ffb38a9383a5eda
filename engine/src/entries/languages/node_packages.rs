//! `package.json`, and the source files behind specifiers and behind the builds that it names.

use std::cmp::Reverse;

use diffmut_mutators::Language;
use diffmut_mutators::references::Kind;
use diffmut_runners::Load;
use serde_json::Value as Json;

use super::{Package, table};
use crate::entries::entry::{Entry, Origin, find};
use crate::entries::graph::Graph;
use crate::entries::index::{File, Role, join, last, nearness, parent, upwards};
use crate::evidence::EntryKind;

const ENDINGS: &[&str] = &[".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs"];
const BUILD_FOLDERS: &[&str] =
    &["dist", "lib", "build", "out", "esm", "cjs", "es", "umd", "types", "commonjs", "distribution"];
const BUILD_SCRIPTS: &[&str] =
    &["build", "compile", "prepare", "prepack", "prepublish", "bundle", "generate", "codegen"];
/// Calls that set a program going, so that loading its file would run it.
const STARTS: &[&str] =
    &["listen", "serve", "parse", "parseAsync", "parseSync", "start", "main", "run", "bootstrap", "connect"];

impl Package<'_> {
    pub fn depends_on(&self, name: &str) -> bool {
        ["dependencies", "devDependencies", "peerDependencies"].iter().any(|kind| self.data[kind].get(name).is_some())
    }

    fn builds(&self) -> bool {
        table(&self.data["scripts"]).any(|(name, _)| BUILD_SCRIPTS.iter().any(|start| name.starts_with(start)))
    }
}

/// Also `dist-esm` and the like.
fn is_build_folder(name: &&str) -> bool {
    !name.contains('.') && name.split(['-', '_']).next().is_some_and(|start| BUILD_FOLDERS.contains(&start))
}

fn without_ending(path: &str) -> &str {
    let bare = ENDINGS.iter().find_map(|ending| path.strip_suffix(ending)).unwrap_or(path);
    bare.strip_suffix(".d").unwrap_or(bare)
}

/// The code at a path that may lack its ending, or have that of the compiled file.
pub(super) fn file_at<'a>(graph: &Graph<'a>, path: &str) -> Option<&'a File> {
    let stems = [without_ending(path).to_owned(), join(path, "index")];
    let completed = stems.iter().flat_map(|stem| ENDINGS.iter().map(move |ending| format!("{stem}{ending}")));
    let mut files = [path.to_owned()].into_iter().chain(completed).filter_map(|path| graph.index.get(&path));
    files.find(|file| file.language == Some(Language::JavaScript))
}

/// A file, and the source that it would be built from.
fn sources<'a>(graph: &Graph<'a>, package: &Package, path: &str) -> Vec<&'a File> {
    let inside = path.get(package.folder.len()..).unwrap_or_default().trim_start_matches('/');
    let rest: Vec<_> = inside.split('/').skip_while(is_build_folder).collect();
    let rest = without_ending(&rest.join("/")).trim_end_matches(".min").to_owned();
    let own = file_at(graph, path);
    let is_built = own.is_none() || rest.len() < without_ending(inside).len();
    let mut places = ["src", "source", "", "lib"].iter().map(|folder| join(&join(&package.folder, folder), &rest));
    let source = places.find_map(|path| file_at(graph, &path).filter(|found| is_built && Some(*found) != own));
    source.filter(|source| own.is_none() || source.is_under_any(&["src", "source"])).into_iter().chain(own).collect()
}

pub(super) fn relative<'a>(graph: &Graph<'a>, path: &str) -> Vec<&'a File> {
    let package = upwards(path).find_map(|folder| graph.package_in(Language::JavaScript, folder)).unwrap_or_default();
    match package.data["main"].as_str().filter(|_| package.folder == path) {
        Some(main) => sources(graph, &package, &join(path, main)),
        None => match file_at(graph, path) {
            Some(file) => vec![file],
            None if path.split('/').any(|part| is_build_folder(&part)) => sources(graph, &package, path),
            None => Vec::new(),
        },
    }
}

/// A package of the workspace, or else the files that an alias such as `@/lib/fees` may mean; and whether that is sure.
pub(super) fn bare<'a>(graph: &Graph<'a>, from: &'a File, specifier: &str) -> (Vec<&'a File>, bool) {
    let length = 1 + usize::from(specifier.starts_with('@'));
    let name = specifier.split('/').take(length).collect::<Vec<_>>().join("/");
    let packages = graph.packages(Language::JavaScript);
    if let Some(package) = packages.iter().find(|package| package.data["name"] == name.as_str()) {
        let entries = graph.manifest_entries(package.manifests[0]);
        let offered = entries.iter().find(|entry| entry.kind == EntryKind::Export && entry.name == specifier);
        let deep = || sources(graph, package, &join(&package.folder, &specifier[name.len()..]));
        return (offered.map_or_else(deep, |entry| entry.handlers.iter().map(|top| top.file).collect()), true);
    }
    let mut above = upwards(from.folder()).filter_map(|folder| graph.package_in(Language::JavaScript, folder));
    if specifier.starts_with("node:") || above.any(|package| package.depends_on(&name)) {
        return (Vec::new(), true);
    }
    let path = without_ending(specifier).trim_end_matches("/index");
    let parts: Vec<_> = path.split('/').map(|part| part.trim_start_matches(['@', '~', '#', '$'])).collect();
    let is_named = |file: &&File| file.language == from.language && file.import_name() == parts[parts.len() - 1];
    let fit = |file: &File| {
        let own = if file.is_index() { file.folder() } else { without_ending(&file.path) };
        (own.rsplit('/').zip(parts.iter().rev()).take_while(|(a, b)| a == *b).count(), nearness(&file.path, &from.path))
    };
    let mut files: Vec<_> = graph.index.all().filter(is_named).collect();
    let best = files.iter().map(|file| fit(file).0).max();
    files.retain(|file| Some(fit(file).0) == best);
    files.sort_by_key(|file| Reverse(fit(file).1));
    (files, false)
}

/// Whether a path that holds no source may be a build, an asset or an ignored file.
pub(super) fn may_appear(graph: &Graph, package: &Package, path: &str) -> bool {
    let stem = last(without_ending(path));
    let is_there = |name: &str| name == stem || name.strip_prefix(stem).is_some_and(|rest| rest.starts_with('.'));
    let mut on_disk = std::fs::read_dir(graph.index.root.join(parent(path))).into_iter().flatten().flatten();
    let mut holds_source = graph.index.under(parent(path)).filter(|file| file.folder() == parent(path));
    let is_among_source = parent(path) != package.folder && holds_source.any(|file| file.role == Role::Source);
    let is_made = ["generated", ".gen", "+types", "$types"].iter().any(|mark| path.contains(mark));
    path.starts_with("..")
        || is_made
        || graph.index.under(parent(path)).any(|file| file.folder() == parent(path) && is_there(file.name()))
        || graph.index.is_head && on_disk.any(|file| is_there(&file.file_name().to_string_lossy()))
        || !is_among_source && (package.builds() || parent(path).split('/').any(|part| is_build_folder(&part)))
}

/// Every file that a value of `exports` names, under any condition.
fn targets(value: &Json) -> Vec<&str> {
    match value {
        Json::String(target) => vec![target],
        Json::Array(all) => all.iter().flat_map(targets).collect(),
        _ => table(value).flat_map(|(_, inner)| targets(inner)).collect(),
    }
}

pub(super) fn entries<'a>(graph: &Graph<'a>, package: &Package<'a>) -> Vec<Entry<'a>> {
    let (data, Some(&manifest)) = (&package.data, package.manifests.first()) else { return Vec::new() };
    let own = data["name"].as_str().unwrap_or(if package.folder.is_empty() { "." } else { last(&package.folder) });
    let entry = |kind, name: String, origin, targets: &[&str]| {
        let paths = || targets.iter().map(|target| join(&package.folder, target));
        let mut files: Vec<_> = paths().flat_map(|path| sources(graph, package, &path)).collect();
        files.dedup();
        let missing =
            paths().find(|path| sources(graph, package, path).is_empty() && !may_appear(graph, package, path));
        let fault = missing.map(|path| format!("{path} does not exist"));
        let entry = Entry { fault, ..Entry::new(kind, name, origin, manifest, find(manifest, targets)) };
        Entry { handlers: files.into_iter().map(File::top).collect(), ..entry }
    };
    let is_code = |target: &&str| !last(target).contains('.') || without_ending(target) != *target;
    let mut entries = Vec::new();
    let single = data["bin"].as_str().map(|target| (last(own), target));
    for (name, target) in table(&data["bin"]).filter_map(|(name, it)| Some((name.as_str(), it.as_str()?))).chain(single)
    {
        entries.push(entry(EntryKind::Cli, name.into(), Origin::Program, &[target]));
    }
    for (name, line) in table(&data["scripts"]).filter(|(name, _)| !name.starts_with("test")) {
        let words = line.as_str().unwrap_or_default().split([' ', '"', '\'', '=']);
        let files: Vec<_> = words
            .filter(|word| {
                without_ending(word) != *word && !sources(graph, package, &join(&package.folder, word)).is_empty()
            })
            .collect();
        entries.extend(
            (!files.is_empty()).then(|| entry(EntryKind::Cli, format!("npm run {name}"), Origin::Script, &files)),
        );
    }
    let mut subpaths: Vec<_> = table(&data["exports"])
        .filter(|(key, _)| key.starts_with('.'))
        .map(|(key, value)| (key.as_str(), targets(value)))
        .collect();
    let fields = ["main", "module", "types", "typings", "source", "browser"].map(|field| data[field].as_str());
    let mut main = if subpaths.is_empty() { targets(&data["exports"]) } else { Vec::new() };
    main.extend(subpaths.iter().position(|(key, _)| *key == ".").map(|at| subpaths.remove(at).1).unwrap_or_default());
    main.extend(fields.into_iter().flatten().filter(|target| !target.is_empty()));
    main.extend((main.is_empty() && file_at(graph, &join(&package.folder, "index")).is_some()).then_some("index"));
    for (key, mut targets) in [(".", main)].into_iter().chain(subpaths) {
        targets.retain(is_code);
        let name = format!("{own}{}", &key[1..]);
        if key.contains('*') || key.ends_with('/') {
            let matched = targets.iter().flat_map(|target| matching(graph, package, target));
            entries.extend(matched.map(|(star, file)| Entry {
                handlers: vec![file.top()],
                ..Entry::new(
                    EntryKind::Export,
                    name.replacen('*', &star, 1).replace("/*", ""),
                    Origin::Export,
                    manifest,
                    find(manifest, &[key]),
                )
            }));
        } else if !targets.is_empty() {
            entries.push(entry(EntryKind::Export, name, Origin::Export, &targets));
        }
    }
    entries
}

/// The source files behind a target with a `*`, each with what that stands for.
fn matching<'a>(graph: &Graph<'a>, package: &Package, target: &str) -> Vec<(String, &'a File)> {
    let folder = join("", parent(target.split('*').next().unwrap_or(target)));
    let rest = folder.split('/').skip_while(is_build_folder).collect::<Vec<_>>().join("/");
    let folders = [folder.clone(), join("src", &rest)].map(|folder| join(&package.folder, &folder));
    let ending = target.rsplit_once('*').map_or("", |(_, ending)| without_ending(ending));
    let under = |folder: &String| {
        let files = graph
            .index
            .under(folder)
            .filter(|file| file.role == Role::Source && file.language == Some(Language::JavaScript));
        let star = |file: &'a File| without_ending(&file.path[folder.len()..]).trim_matches('/').strip_suffix(ending);
        files.filter_map(|file| Some((star(file)?.to_owned(), file))).collect::<Vec<_>>()
    };
    folders.iter().flat_map(under).collect()
}

/// `None` for a file that Node cannot load as it is, or that starts a program when it is loaded.
pub(super) fn load(file: &File) -> Option<Load> {
    let is_plain = [".js", ".mjs", ".cjs"].iter().any(|ending| file.name().ends_with(ending));
    let at_top =
        |owner| file.top().other(owner).lineage().all(|outer| outer.kind() != Kind::Function || outer.get().anonymous);
    let is_guarded = file.has("require.main") || file.has("meta.main");
    let starts = file.skeleton().calls.iter().any(|call| {
        at_top(call.owner)
            && STARTS.contains(&call.name())
            && call.callee.base().and_then(|base| base.name()) != Some("JSON")
    });
    let runs = file.bytes().starts_with(b"#!") || file.has("argv") || starts && !is_guarded;
    (is_plain && !runs).then(|| Load { file: file.path.clone(), ..Load::default() })
}
