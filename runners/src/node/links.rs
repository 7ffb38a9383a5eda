//! A copy's `node_modules`: a link to each installed package, except that workspace packages lead into the copy.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::Project;
use crate::copy::Copy;
use crate::mirror::{Entry, Stamp, remove};

const STORE: &str = "node_modules";
/// Tools write here, so each copy has its own.
const CACHES: &[&str] =
    &[".cache", ".tmp", ".vite", ".vite-temp", ".vitest", ".vitest-cache", ".experimental-vitest-cache"];

pub(super) fn survey(project: &Project) -> Vec<(PathBuf, Entry)> {
    let mut stores: Vec<_> = project.packages.iter().chain([&project.folder]).flat_map(|f| f.ancestors()).collect();
    stores.sort_unstable();
    stores.dedup();
    let mut entries = Vec::new();
    for store in stores.into_iter().map(|folder| folder.join(STORE)).filter(|store| project.root.join(store).is_dir()) {
        add_folder(&project.root, &store, &mut entries);
        entries.extend(CACHES.iter().map(|cache| (store.join(cache), Entry::Untouched)));
    }
    entries
}

fn add_folder(root: &Path, folder: &Path, entries: &mut Vec<(PathBuf, Entry)>) {
    for found in fs::read_dir(root.join(folder)).into_iter().flatten().flatten() {
        let (name, path) = (found.file_name().to_string_lossy().into_owned(), folder.join(found.file_name()));
        let Ok(metadata) = found.metadata() else { continue };
        let target = if metadata.is_symlink() { found.path().canonicalize().ok() } else { Some(found.path()) };
        let Some(target) = target.filter(|_| !CACHES.contains(&name.as_str())) else { continue };
        let in_checkout = target.strip_prefix(root).ok().filter(|inside| !inside.iter().any(|part| part == STORE));
        if let Some(inside) = in_checkout {
            let back = folder.iter().map(|_| Path::new("..")).chain([inside]).collect();
            entries.push((path, Entry::Link(back)));
        } else if metadata.is_dir() && (name.starts_with('@') || name == ".bin") {
            add_folder(root, &path, entries);
        } else if metadata.is_file() && folder.ends_with(".bin") {
            // pnpm's launchers find their program from their own place.
            entries.push((path, Entry::File { source: target.into(), stamp: Stamp::of(&metadata) }));
        } else {
            entries.push((path, Entry::Link(target)));
        }
    }
}

pub(super) fn plant(copy: &mut Copy, root: &Path, entries: &[(PathBuf, Entry)]) -> Result<()> {
    entries.iter().for_each(|(path, entry)| copy.supply(path, entry.clone()));
    // A worktree inside a checkout uses that checkout's packages.
    let beside = copy.root().with_file_name(STORE);
    remove(&beside)?;
    if let Some(outer) = root.ancestors().skip(1).map(|folder| folder.join(STORE)).find(|store| store.is_dir()) {
        fs::create_dir_all(copy.root())?;
        std::os::unix::fs::symlink(outer, beside)?;
    }
    Ok(())
}
