//! What differs between languages: how imports find files, what manifests declare, what is exported, and what runs
//! by convention.

mod javascript;
mod node_packages;
pub(super) mod python;
mod python_packages;
mod rust;

use std::sync::Arc;

use diffmut_mutators::Language;
use diffmut_runners::Load;
use serde_json::Value as Json;

use super::chains::Chain;
use super::entry::Entry;
use super::graph::{Graph, Place};
use super::index::{File, join, upwards};
use super::resolve::Thing;

/// A folder with a manifest, or the root.
#[derive(Default)]
pub(super) struct Package<'a> {
    pub folder: String,
    pub manifests: Vec<&'a File>,
    /// The content of its `pyproject.toml`, `Cargo.toml` or `package.json`.
    pub data: Json,
}

/// The names that bear on whether unnamed code can run.
pub(super) struct Vocabulary {
    pub manifests: &'static [&'static str],
    /// What stands between a module and its member in a string.
    pub separators: &'static [&'static str],
    /// Decorators and attributes that register nothing.
    pub inert: &'static [&'static str],
    /// What looks up the names of the file that it is in.
    pub reflectors: &'static [&'static str],
    /// What may load a module by a computed name.
    pub loaders: &'static [&'static str],
    /// Bases that call no method of a subclass by a name of its choosing.
    pub plain_bases: &'static [&'static str],
    pub constructors: &'static [&'static str],
    /// Methods that libraries call on any object, and how their names may start.
    pub protocols: &'static [&'static str],
    pub protocol_prefixes: &'static [&'static str],
}

pub(super) trait Dialect: Sync {
    fn vocabulary(&self) -> &'static Vocabulary;

    /// Whether a module offers only what it exports, rather than all that it defines and imports.
    fn has_exports(&self) -> bool {
        false
    }

    /// Whether classes inherit, modules are values, and a call may find its method at run time.
    fn is_dynamic(&self) -> bool {
        true
    }

    /// The module that an import in `from` means.
    fn module<'a>(&self, graph: &Graph<'a>, from: Place<'a>, specifier: &str) -> Vec<Thing<'a>>;

    /// What a name such as `crate` or `this` means at an offset; `None` for any other name.
    fn keyword<'a>(
        &self,
        _: &Graph<'a>,
        _: &'a File,
        _name: &str,
        _at: usize,
        _in_path: bool,
    ) -> Option<Vec<Thing<'a>>> {
        None
    }

    /// What a name means that its file does not define.
    fn unbound<'a>(&self, _: &Graph<'a>, _: &'a File, name: &str) -> Vec<Thing<'a>> {
        vec![Thing::Foreign(name.into())]
    }

    /// A member that a module has without defining it.
    fn implied_member<'a>(&self, graph: &Graph<'a>, module: Place<'a>, name: &str, is_missing: bool) -> Vec<Thing<'a>>;

    /// What an import of a file may hold besides its name.
    fn other_import_names<'a>(&self, _: &Graph<'a>, _: &'a File) -> Vec<String> {
        Vec::new()
    }

    fn is_test_module<'a>(&self, _: &Graph<'a>, _: &'a File) -> bool {
        false
    }

    /// Whether no build includes a file.
    fn is_orphan<'a>(&self, _: &Graph<'a>, _: &'a File) -> bool {
        false
    }

    fn qualified<'a>(&self, graph: &Graph<'a>, file: &'a File, names: &[&str]) -> String;

    /// The programs and exports that a package's manifests declare.
    fn manifest_entries<'a>(&self, graph: &Graph<'a>, package: &Package<'a>) -> Vec<Entry<'a>>;

    /// The scripts and routes that a file is by its name, its place or its shape.
    fn file_entries<'a>(&self, _: &Graph<'a>, _: &'a File) -> Vec<Entry<'a>> {
        Vec::new()
    }

    /// The exports that a file lists, of those whose names are `wanted`.
    fn listed_exports<'a>(&self, _: &Graph<'a>, _: &'a File, _wanted: &dyn Fn(&str) -> bool) -> Vec<Entry<'a>> {
        Vec::new()
    }

    /// The exports at a library's top, if this file is that.
    fn outer_exports<'a>(&self, _: &Graph<'a>, _: &'a File) -> Vec<Entry<'a>> {
        Vec::new()
    }

    /// An import that cannot succeed, in a language whose programs cannot be loaded without being run.
    fn broken_import<'a>(&self, _: &Graph<'a>, _: &'a File) -> Option<String> {
        None
    }

    /// The export that a definition is.
    fn export<'a>(&self, graph: &Graph<'a>, place: Place<'a>) -> Option<Entry<'a>>;

    /// Whether a package's routers are for its own program, however public they are.
    fn serves_itself<'a>(&self, _: &Graph<'a>, _: &'a File) -> bool {
        false
    }

    /// How to load the app that a chain starts at, or else the file that registers a handler.
    fn load<'a>(&self, _: &Graph<'a>, _: &Chain<'a>, _: &'a File) -> Option<Load> {
        None
    }

    /// The apps of a file's package, each as an entry that only says how to load it.
    fn apps<'a>(&self, _: &Graph<'a>, _: &'a File) -> Vec<Entry<'a>> {
        Vec::new()
    }

    /// Why a definition may be used though nothing names it.
    fn convention<'a>(&self, graph: &Graph<'a>, place: Place<'a>) -> Option<String>;

    /// Why a tool may load a file and use any of its names.
    fn file_convention<'a>(&self, _: &Graph<'a>, _: &'a File) -> Option<String> {
        None
    }

    /// How a string or a setting would name a file.
    fn spellings<'a>(&self, _: &Graph<'a>, _: &'a File) -> Vec<String> {
        Vec::new()
    }

    /// Whether a file's text alone leaves open that it loads modules by computed names, and that it looks members up so.
    fn may_load(&self, _: &File) -> bool {
        true
    }

    fn may_look_up(&self, _: &File) -> bool {
        false
    }
}

pub(super) fn dialect(language: Language) -> &'static dyn Dialect {
    match language {
        Language::Python => &python::Python,
        Language::Rust => &rust::Rust,
        Language::JavaScript => &javascript::JavaScript,
    }
}

pub(super) fn by_extension(path: &str) -> Option<Language> {
    Some(Language::of(path)).filter(|language| *language != Language::Python || path.ends_with(".py"))
}

/// The language whose packages a file declares.
pub(super) fn of_manifest(path: &str) -> Option<Language> {
    let declares = |language: &Language| dialect(*language).vocabulary().manifests.contains(&super::index::last(path));
    Language::ALL.into_iter().find(declares)
}

impl<'a> Graph<'a> {
    /// The nearest around a file.
    pub fn package(&self, file: &File) -> Arc<Package<'a>> {
        upwards(file.folder()).find_map(|folder| self.package_in(file.spoken(), folder)).unwrap_or_default()
    }

    pub fn package_in(&self, language: Language, folder: &str) -> Option<Arc<Package<'a>>> {
        self.memos.packages.get((language, folder.into()), || {
            let names = dialect(language).vocabulary().manifests;
            let manifests: Vec<_> = names.iter().filter_map(|name| self.index.get(&join(folder, name))).collect();
            // A Python package may have a `setup.py` or a `manage.py` as a module like any other.
            let is_module = |file: &&File| file.name().ends_with(".py") && !file.has_any(&["django", "setuptools"]);
            if manifests.iter().all(is_module) && self.index.get(&join(folder, "__init__.py")).is_some() {
                return None;
            }
            let data = match manifests.first()? {
                file if file.name().ends_with(".toml") => toml::from_str(&file.text()).ok(),
                file => serde_json::from_str(&file.text()).ok(),
            };
            Some(Arc::new(Package { folder: folder.into(), manifests, data: data.unwrap_or_default() }))
        })
    }

    pub fn packages(&self, language: Language) -> Arc<Vec<Arc<Package<'a>>>> {
        self.memos.all_packages.get(language, || {
            let names = dialect(language).vocabulary().manifests;
            let manifests = self.index.all().filter(|file| names.contains(&file.name()));
            let mut packages: Vec<_> = manifests.filter_map(|file| self.package_in(language, file.folder())).collect();
            packages.sort_by(|a, b| a.folder.cmp(&b.folder));
            packages.dedup_by(|a, b| a.folder == b.folder);
            Arc::new(packages)
        })
    }

    /// What the manifests of a file's package declare.
    pub fn manifest_entries(&self, file: &File) -> Arc<Vec<Entry<'a>>> {
        let package = self.package(file);
        let key = (file.spoken(), package.folder.clone());
        self.memos.manifest_entries.get(key, || Arc::new(file.dialect().manifest_entries(self, &package)))
    }
}

fn table(data: &Json) -> impl Iterator<Item = (&String, &Json)> {
    data.as_object().into_iter().flatten()
}
