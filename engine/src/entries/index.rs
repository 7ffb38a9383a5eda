//! The files of one version of the checkout. Each is read when first searched, and parsed only if it holds a name
//! that is being followed.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use diffmut_mutators::Language;
use diffmut_mutators::references::Skeleton;
use rayon::prelude::*;

use crate::change::Change;
use crate::scope::{Class, Classifier};
use crate::snapshot::Snapshot;

/// A larger file is data or a bundle.
const LARGEST: u64 = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Source,
    Test,
    /// Examples, tooling, generated and excluded code: it may call the source, but is no way in.
    Aside,
    /// Code in a language that is not read.
    Foreign,
    /// Templates, settings and all else.
    Data,
}

pub(super) struct File {
    pub path: String,
    pub role: Role,
    pub language: Option<Language>,
    pub changed: bool,
    pub size: u64,
    location: PathBuf,
    content: OnceLock<Vec<u8>>,
    /// One bit for the hash of each word.
    words: OnceLock<Vec<u64>>,
    /// With whether the file could be parsed.
    skeleton: OnceLock<(Skeleton, bool)>,
}

pub(super) struct Index {
    pub root: PathBuf,
    /// Whether the disk holds this version.
    pub is_head: bool,
    files: BTreeMap<String, Arc<File>>,
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    // A byte order mark would be part of the first word.
    text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text).split(|&byte| !is_word_byte(byte)).filter(|w| !w.is_empty())
}

fn bit(word: &[u8], bits: usize) -> usize {
    let hash = word.iter().fold(0u64, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    (hash >> 32) as usize & (bits - 1)
}

/// The offsets at which `word` stands as a whole.
pub(super) fn occurrences<'a>(text: &'a [u8], word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let continues =
        |at: Option<usize>| at.and_then(|at| text.get(at)).is_some_and(|&b| b.is_ascii() && is_word_byte(b));
    let is_whole = move |&at: &usize| !continues(at.checked_sub(1)) && !continues(Some(at + word.len()));
    memchr::memmem::find_iter(text, word).filter(is_whole)
}

impl File {
    fn new(root: &Path, path: &str, class: Class, size: u64) -> Self {
        let (role, language) = match class {
            Class::Source(language) => (Role::Source, Some(language)),
            // Only the declaration of a module says whether it is a test.
            Class::Test(Some(Language::Rust)) if is_under_src(path) => (Role::Source, Some(Language::Rust)),
            Class::Test(language) => (Role::Test, language),
            Class::Excluded(_) | Class::Submodule => (Role::Aside, super::languages::by_extension(path)),
            Class::Unsupported(_) => (Role::Foreign, None),
            Class::NotCode => (Role::Data, None),
        };
        let (content, words, skeleton) = Default::default();
        let (location, path) = (root.join(path), path.into());
        Self { path, role, language, changed: false, size, location, content, words, skeleton }
    }

    fn with(self, content: Option<Vec<u8>>) -> Arc<Self> {
        let size = content.as_ref().map_or(self.size, |content| content.len() as u64);
        Arc::new(Self { changed: true, size, content: content.map(OnceLock::from).unwrap_or_default(), ..self })
    }

    pub fn bytes(&self) -> &[u8] {
        let read = || (self.size <= LARGEST).then(|| fs::read(&self.location).ok()).flatten().unwrap_or_default();
        self.content.get_or_init(read)
    }

    pub fn text(&self) -> String {
        crate::plain_text(self.bytes())
    }

    /// Whether it holds this name, or this path of names, as a whole.
    pub fn has(&self, name: &str) -> bool {
        let filter = self.words.get_or_init(|| {
            let mut filter = vec![0u64; (self.bytes().len() / 32).next_power_of_two()];
            let bits = filter.len() * 64;
            words(self.bytes()).map(|word| bit(word, bits)).for_each(|bit| filter[bit / 64] |= 1 << (bit % 64));
            filter
        });
        let is_set = |bit: usize| filter[bit / 64] >> (bit % 64) & 1 == 1;
        words(name.as_bytes()).all(|word| is_set(bit(word, filter.len() * 64)))
            && occurrences(self.bytes(), name).next().is_some()
    }

    pub fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    /// An empty one for a file that is no code, or cannot be parsed.
    pub fn skeleton(&self) -> &Skeleton {
        &self.parsed().0
    }

    pub fn is_readable(&self) -> bool {
        self.parsed().1
    }

    pub fn is_parsed(&self) -> bool {
        self.skeleton.get().is_some()
    }

    fn parsed(&self) -> &(Skeleton, bool) {
        self.skeleton.get_or_init(|| {
            match self.language.map(|language| Skeleton::of(language, &self.path, self.bytes())) {
                Some(Ok(skeleton)) => (skeleton, true),
                _ => (Skeleton::bare(self.bytes()), false),
            }
        })
    }

    pub fn folder(&self) -> &str {
        parent(&self.path)
    }

    pub fn name(&self) -> &str {
        last(&self.path)
    }

    /// Its name up to the last dot.
    pub fn stem(&self) -> &str {
        self.name().rsplit_once('.').map_or(self.name(), |(stem, _)| stem)
    }

    /// Whether it stands for its folder.
    pub fn is_index(&self) -> bool {
        ["__init__.py", "mod.rs"].contains(&self.name())
            || self.stem() == "index" && self.language == Some(Language::JavaScript)
    }

    /// The name that an import of it must hold.
    pub fn import_name(&self) -> &str {
        if self.is_index() && !self.folder().is_empty() { last(self.folder()) } else { self.stem() }
    }

    pub fn is_in(&self, folder: &str) -> bool {
        folder.is_empty() || self.path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
    }

    pub fn is_under_any(&self, names: &[&str]) -> bool {
        self.folder().split('/').any(|folder| names.contains(&folder))
    }
}

impl PartialEq for File {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for File {}

impl std::hash::Hash for File {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

pub(super) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(super) fn last(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// A folder, then each above it, up to the root.
pub(super) fn upwards(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |inner| (!inner.is_empty()).then(|| parent(inner)))
}

/// Without `.` and `..`.
pub(super) fn join(folder: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => _ = parts.pop(),
            name => parts.push(name),
        }
    }
    parts.join("/")
}

/// How many folders two paths share.
pub(super) fn nearness(a: &str, b: &str) -> usize {
    a.split('/').zip(b.split('/')).take_while(|(a, b)| a == b).count()
}

/// And not that of a sample project among the tests.
fn is_under_src(path: &str) -> bool {
    path.split('/').find(|folder| ["src", "tests"].contains(folder)) == Some("src")
}

/// A program in `bin` often has no extension.
fn is_node_script(root: &Path, path: &str) -> bool {
    let first_line = || BufReader::new(fs::File::open(root.join(path)).ok()?.take(100)).lines().next()?.ok();
    last(parent(path)) == "bin"
        && !last(path).contains('.')
        && first_line().is_some_and(|line| line.starts_with("#!") && line.contains("node"))
}

impl Index {
    pub fn of_head(root: &Path, snapshot: &Snapshot, change: &Change) -> Self {
        let classifier = Classifier::new(root, &change.settings, snapshot);
        let file = |(path, entry): (&String, &crate::snapshot::Entry)| {
            let class = match classifier.by_path(path) {
                Class::Test(Some(Language::Python)) if !classifier.in_test_folder(path) => {
                    classifier.of_version(path, fs::read(root.join(path)).ok())
                }
                Class::NotCode if is_node_script(root, path) => Class::Source(Language::JavaScript),
                class => class,
            };
            (path.clone(), Arc::new(File::new(root, path, class, entry.stamp.size)))
        };
        let mut files: BTreeMap<_, _> = snapshot.files.par_iter().map(file).collect();
        for changed in change.files.iter().map(|file| &file.changed) {
            if let Some(file) =
                files.get_mut(&changed.path).filter(|it| changed.class.is_code() || it.language.is_none())
            {
                *file = File::new(root, &changed.path, changed.class, file.size).with(changed.new.clone());
            }
        }
        Self { root: root.into(), is_head: true, files }
    }

    /// The tree before the change. `earlier` holds the old text of the files that are not code, where it matters.
    pub fn at_base(&self, change: &Change, earlier: &BTreeMap<String, Option<Vec<u8>>>) -> Self {
        let mut files = self.files.clone();
        let changed = || change.files.iter().map(|file| &file.changed);
        changed().for_each(|file| _ = files.remove(&file.path));
        for file in changed().filter(|file| file.existed || file.renamed_from.is_some()) {
            let path = file.renamed_from.as_ref().unwrap_or(&file.path);
            let content = file.old.clone().or_else(|| earlier.get(path).cloned().flatten());
            files.insert(path.clone(), File::new(&self.root, path, file.class, 0).with(content));
        }
        Self { root: self.root.clone(), is_head: false, files }
    }

    pub fn get(&self, path: &str) -> Option<&File> {
        self.files.get(path).map(|file| &**file)
    }

    pub fn all(&self) -> impl Iterator<Item = &File> {
        self.files.values().map(|file| &**file)
    }

    /// At any depth.
    pub fn under(&self, folder: &str) -> impl Iterator<Item = &File> + use<'_> {
        let start = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let from = self.files.range(start.clone()..);
        from.take_while(move |(path, _)| path.starts_with(&start)).map(|(_, file)| &**file)
    }

    /// The files that are `wanted` and hold `name`, in the order of their paths.
    pub fn holding(&self, name: &str, wanted: impl Fn(&File) -> bool) -> Vec<&File> {
        let files: Vec<_> = self.all().filter(|file| wanted(file)).collect();
        match files.iter().all(|file| file.words.get().is_some()) {
            true => files.into_iter().filter(|file| file.has(name)).collect(),
            false => files.into_par_iter().filter(|file| file.has(name)).collect(),
        }
    }
}
