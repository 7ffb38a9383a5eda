//! One worker's copy of the checkout, with its private temporary folder and its tools.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use crate::cache::{Cache, Slot};
use crate::confine::{common_ground, confinement_available};
use crate::mirror::{Entry, Mirror, remove};
use crate::process::Launch;
use crate::run::{Code, Overlay};
use crate::tree::Tree;

const TEMPORARY_PREFIX: &str = "diffmut-";

pub struct Copy {
    tree: Arc<Tree>,
    pub(crate) files: Mirror,
    /// What a runner adds beside the project, such as an environment.
    pub(crate) tools: Mirror,
    temporary: Mirror,
    instrumented: Overlay,
    /// The files that differ from the checkout now.
    replaced: Overlay,
    /// What loading the tests left in `files` and in `temporary`.
    adopted: [Vec<PathBuf>; 2],
    writable: Option<Vec<PathBuf>>,
    /// Last, so that the lock outlives the mirrors' records.
    pub(crate) slot: Slot,
}

impl Copy {
    /// Nothing is copied until the first run.
    pub fn claim(cache: &Cache, tree: Arc<Tree>, instrumented: Overlay) -> Result<Self> {
        let slot = cache.claim(&tree.root)?;
        // Under its own name, as some projects are imported by their folder's.
        let name = tree.root.file_name().unwrap_or("project".as_ref());
        let mut files = Mirror::new(slot.folder.join("tree").join(name), Some(slot.folder.join("tree.json")));
        tree.entries.iter().for_each(|(path, entry)| files.plan(path, entry.clone()));
        let tools = Mirror::new(slot.folder.join("tools"), Some(slot.folder.join("tools.json")));
        let temporary = Mirror::new(temporary_folder(&slot)?, None);
        let writable = tree.writable.as_ref().filter(|_| confinement_available()).map(|granted| {
            let own = [slot.folder.clone(), temporary.folder.clone()];
            [&own[..], granted, &common_ground(&[&tree.root, &cache.folder])].concat()
        });
        let (replaced, adopted) = Default::default();
        Ok(Self { tree, files, tools, temporary, instrumented, replaced, adopted, writable, slot })
    }

    pub fn root(&self) -> &Path {
        &self.files.folder
    }

    pub(crate) fn temporary(&self) -> &Path {
        &self.temporary.folder
    }

    /// Gives a file other content in this copy, for good.
    pub(crate) fn amend(&mut self, path: &Path, content: Arc<[u8]>) {
        self.files.plan(path, Entry::bytes(content));
    }

    /// Leaves alone a file that a tool may make, unless the checkout has it.
    pub(crate) fn tolerate(&mut self, path: &Path) {
        if !self.tree.entries.contains_key(path) {
            self.files.plan(path, Entry::Untouched);
        }
    }

    /// Adds something that the checkout has in another form, unless the copy has it already.
    pub(crate) fn supply(&mut self, path: &Path, entry: Entry) {
        let is_linked = |above: &Path| matches!(self.tree.entries.get(above), Some(Entry::Link(_)));
        if !self.tree.entries.contains_key(path) && !path.ancestors().any(is_linked) {
            self.files.plan(path, entry);
        }
    }

    /// Lets a name in the temporary folder lead to a folder that is never emptied.
    pub(crate) fn keep_temporary(&mut self, name: &str, folder: &Path) {
        self.temporary.plan(name, Entry::Link(folder.into()));
    }

    pub(crate) fn append_to_instrumented(&mut self, text: &[u8]) {
        self.instrumented.iter_mut().for_each(|(_, content)| *content = [content, text].concat().into());
    }

    pub fn fill(&mut self) -> Result<()> {
        self.reset(Code::Switched(&[]))
    }

    /// Undoes whatever the last run did, and puts `code` in place.
    pub(crate) fn reset(&mut self, code: Code) -> Result<()> {
        let wanted = match code {
            Code::Switched(_) => &self.instrumented,
            Code::Plain(overlay) => overlay,
        };
        let same = wanted.iter().zip(&self.replaced).all(|(a, b)| a.0 == b.0 && Arc::ptr_eq(&a.1, &b.1));
        if wanted.len() != self.replaced.len() || !same {
            for (path, _) in std::mem::replace(&mut self.replaced, wanted.clone()) {
                replan(&mut self.files, &self.tree, Path::new(&path));
            }
            for (path, content) in &self.replaced {
                let executable = rustix::fs::access(self.tree.root.join(path), rustix::fs::Access::EXEC_OK).is_ok();
                self.files.plan(path, Entry::Bytes { content: Arc::clone(content), executable });
            }
        }
        self.temporary.sync()?;
        self.files.sync()
    }

    /// Keeps the files that loading the tests made, since forks of that process expect them. Says whether any lies
    /// among the project's.
    pub(crate) fn adopt(&mut self) -> Result<bool> {
        let files = self.files.adopt()?;
        let any = !files.is_empty();
        self.adopted[0].extend(files);
        self.adopted[1].extend(self.temporary.adopt()?);
        Ok(any)
    }

    pub(crate) fn disown(&mut self) {
        let [files, temporary] = std::mem::take(&mut self.adopted);
        files.iter().for_each(|path| replan(&mut self.files, &self.tree, path));
        temporary.iter().for_each(|path| self.temporary.unplan(path));
    }

    /// How to start a program in a folder of this copy.
    pub(crate) fn launch(&self, folder: &Path, words: Vec<PathBuf>) -> Launch {
        let folder = self.root().join(folder).components().collect::<PathBuf>();
        let set = |name: &str, value: OsString| (name.to_owned(), Some(value));
        let mut environment: Vec<_> = self.tree.hidden_variables.iter().map(|name| (name.clone(), None)).collect();
        environment.extend([
            set("TMPDIR", self.temporary().into()),
            set("PWD", folder.clone().into()),
            set("DIFFMUT_WORKER", self.slot.number.to_string().into()),
        ]);
        Launch { words, folder, environment, writable: self.writable.clone() }
    }
}

impl Drop for Copy {
    fn drop(&mut self) {
        let _ = remove(&self.temporary.folder);
        self.slot.record_size(self.files.size());
        self.slot.seal();
    }
}

fn replan(files: &mut Mirror, tree: &Tree, path: &Path) {
    match tree.entries.get(path) {
        Some(entry) => files.plan(path, entry.clone()),
        None => files.unplan(path),
    }
}

/// In the system's temporary folder, whose short path leaves room for socket names.
fn temporary_folder(slot: &Slot) -> Result<PathBuf> {
    // The slot remembers the folder, so that one left by a killed run is removed by the next.
    let memory = slot.folder.with_extension("tmp");
    let ours = |old: &PathBuf| old.file_name().is_some_and(|name| name.to_string_lossy().starts_with(TEMPORARY_PREFIX));
    if let Some(old) = fs::read_link(&memory).ok().filter(ours) {
        let _ = remove(&old);
    }
    let folder = tempfile::Builder::new().prefix(TEMPORARY_PREFIX).tempdir()?.keep().canonicalize()?;
    fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    remove(&memory)?;
    std::os::unix::fs::symlink(&folder, memory)?;
    Ok(folder)
}
