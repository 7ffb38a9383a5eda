//! A copy's private target folder, seeded from the user's so that no dependency is built again.
//!
//! Cargo keeps each unit in `build/PACKAGE/HASH`. A project may pin an older cargo, which spreads `PACKAGE-HASH` over
//! `.fingerprint`, `build` and `deps`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use super::workspace::Workspace;
use crate::copy::Copy;
use crate::mirror::Stamp;

/// rustc replaces these and never writes into them, so a hard link cannot carry a write back to the user's.
const LINKED: &[&str] = &["rlib", "rmeta", "so", "dylib"];

pub(super) fn folder(copy: &Copy) -> PathBuf {
    copy.slot.build_folder()
}

/// The `.d` files in which rustc lists what each crate was built from.
pub(super) fn dependency_files(copy: &Copy) -> impl Iterator<Item = PathBuf> {
    let may_hold =
        |entry: &DirEntry| !(entry.file_name() == "incremental" && entry.path().with_file_name("build").exists());
    let entries = WalkDir::new(folder(copy)).into_iter().filter_entry(may_hold).flatten();
    entries.map(DirEntry::into_path).filter(|path| path.extension().is_some_and(|extension| extension == "d"))
}

pub(super) struct Seed {
    from: PathBuf,
    to: PathBuf,
    members: Vec<String>,
    /// Seeding is done again when this changes.
    version: String,
}

impl Seed {
    pub fn new(workspace: &Workspace, arguments: &[String], copy: &Copy) -> Self {
        let named = arguments
            .iter()
            .skip_while(|word| *word != "--profile")
            .nth(1)
            .filter(|name| !["dev", "test"].contains(&name.as_str()));
        let optimised = arguments.iter().any(|word| word == "--release" || word == "-r");
        let profile = named.map_or(if optimised { "release" } else { "debug" }, String::as_str);
        let from = workspace.target.join(profile);
        let packages = fs::read_dir(from.join("build")).into_iter().flatten().flatten().map(|package| package.path());
        let watched = [workspace.lock_file.clone(), from.join(".fingerprint")].into_iter().chain(packages);
        let stamps: Vec<_> = watched.map(|path| path.metadata().ok().map(|file| Stamp::of(&file))).collect();
        Self { to: folder(copy).join(profile), from, members: workspace.member_names(), version: format!("{stamps:?}") }
    }

    /// Adds only the files that are missing. Cargo's own fingerprints decide whether to trust them.
    pub fn sow(&self) -> Result<()> {
        let record = self.to.join(".seeded");
        if fs::read_to_string(&record).is_ok_and(|seeded| seeded == self.version) {
            return Ok(());
        }
        let parts = [".fingerprint", "build", "deps"].map(|part| WalkDir::new(self.from.join(part)).into_iter());
        let wanted = parts
            .into_iter()
            .flat_map(|walk| walk.filter_entry(|entry| entry.depth() != 1 || self.is_dependency(entry.path())));
        let (folders, files): (Vec<_>, Vec<_>) = wanted.flatten().partition(|entry| entry.file_type().is_dir());
        let twin = |path: &Path| self.to.join(path.strip_prefix(&self.from).unwrap_or(path));
        fs::create_dir_all(&self.to)?;
        folders.iter().try_for_each(|folder| fs::create_dir_all(twin(folder.path())))?;
        let plant = |file: &DirEntry| {
            plant(file.path(), &twin(file.path())).with_context(|| format!("cannot reuse {}", file.path().display()))
        };
        files.par_iter().filter(|file| !twin(file.path()).exists()).try_for_each(plant)?;
        Ok(fs::write(record, &self.version)?)
    }

    /// The workspace's own crates are built anew, under other names.
    fn is_dependency(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy().replace('-', "_");
        let package = name.rsplit_once('_').filter(|(_, end)| is_hash(end)).map_or(&*name, |(package, _)| package);
        let is_member = self
            .members
            .iter()
            .any(|member| [package, package.trim_start_matches("lib")].contains(&&*member.replace('-', "_")));
        !is_member
            && (path.is_dir()
                || path
                    .extension()
                    .is_some_and(|extension| extension == "d" || LINKED.iter().any(|linked| extension == *linked)))
    }
}

/// With any extension.
fn is_hash(text: &str) -> bool {
    text.split('.').next().is_some_and(|hash| hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// A build script's own output may be a library too, and is written in place.
fn is_made_by_rustc(file: &Path) -> bool {
    let hash = file.file_stem().and_then(|stem| stem.to_str()?.rsplit('-').next()).unwrap_or_default();
    file.parent().is_some_and(|folder| folder.ends_with("deps") || folder.ends_with(Path::new(hash).join("out")))
        && is_hash(hash)
}

fn plant(from: &Path, to: &Path) -> std::io::Result<()> {
    let linkable = is_made_by_rustc(from)
        && from.extension().is_some_and(|extension| LINKED.iter().any(|linked| extension == *linked));
    if from.is_symlink() {
        return std::os::unix::fs::symlink(fs::read_link(from)?, to);
    }
    if linkable && fs::hard_link(from, to).is_ok() {
        return Ok(());
    }
    reflink_copy::reflink_or_copy(from, to)?;
    File::open(to)?.set_modified(from.metadata()?.modified()?)
}
