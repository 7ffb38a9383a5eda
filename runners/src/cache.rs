//! The folder that keeps copies between runs: who may use which, and when they go.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use walkdir::os::unix::MetadataExt;

use crate::mirror::remove;

/// Past this size, the copies that were used longest ago go.
const BOUND: u64 = 8 << 30;
/// Only folders named like this are ever removed, whatever else the user keeps in the cache folder.
const PREFIX: &str = "checkout-";

#[derive(Clone, Debug)]
pub struct Cache {
    pub folder: PathBuf,
}

/// One worker's folder, locked for as long as this lives.
pub(crate) struct Slot {
    pub folder: PathBuf,
    pub number: usize,
    _lock: File,
}

impl Cache {
    pub fn locate() -> Result<Self> {
        let chosen = std::env::var_os("DIFFMUT_CACHE_DIR").filter(|path| !path.is_empty()).map(PathBuf::from);
        let folder = chosen.or_else(|| Some(dirs::cache_dir()?.join("diffmut")));
        let folder = folder.context("there is no cache folder; set DIFFMUT_CACHE_DIR")?;
        let advice = || format!("cannot use the cache folder {}; set DIFFMUT_CACHE_DIR to another", folder.display());
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).with_context(advice)?;
        Ok(Self { folder: folder.canonicalize().with_context(advice)? })
    }

    /// The folder for one checkout's copies and history. It is private, as copies hold ignored files too.
    pub fn of(&self, root: &Path) -> Result<PathBuf> {
        let digest = Sha256::digest(root.as_os_str().as_encoded_bytes());
        let folder = self.folder.join(format!("{PREFIX}{}", hex::encode(&digest[..6])));
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        if !folder.join("root").is_symlink() {
            // The cache may lie inside the checkout, as CI systems like; these keep it out of git and of copies.
            fs::write(folder.join(".gitignore"), "*\n")?;
            fs::write(folder.join("CACHEDIR.TAG"), "Signature: 8a477f597d28d172789f06886806bc55\n")?;
            let _ = std::os::unix::fs::symlink(root, folder.join("root"));
        }
        Ok(folder)
    }

    /// The first slot that no other worker, of this run or another, is using.
    pub(crate) fn claim(&self, root: &Path) -> Result<Slot> {
        let home = self.of(root)?;
        let mut number = 0;
        loop {
            let folder = home.join(number.to_string());
            if let Some(lock) = lock(&folder)? {
                fs::create_dir_all(&folder)?;
                return Ok(Slot { folder, number, _lock: lock });
            }
            number += 1;
        }
    }

    fn homes(&self) -> impl Iterator<Item = PathBuf> {
        entries(&self.folder).filter(|home| home.file_name().is_some_and(|n| n.to_string_lossy().starts_with(PREFIX)))
    }

    /// Removes the copies of checkouts that are gone, and the oldest others past the bound.
    pub fn prune(&self) {
        let mut kept = Vec::new();
        for home in self.homes() {
            if home.join("root").is_symlink() && !home.join("root").exists() {
                let _ = clear(&home);
            }
            kept.extend(slots(&home).map(|slot| (usage(&slot), slot)));
        }
        kept.sort_by(|a, b| b.cmp(a));
        let mut total = 0;
        for ((_, size), slot) in kept {
            total += size;
            if total > BOUND {
                let _ = remove_if_idle(&slot);
            }
        }
    }

    /// Removes what is kept for one checkout, or for all. Gives the bytes of copies freed and the number still in use.
    pub fn clean(&self, root: Option<&Path>) -> Result<(u64, usize)> {
        let homes = match root {
            Some(root) => vec![self.of(root)?],
            None => self.homes().collect(),
        };
        homes.iter().map(|home| clear(home)).try_fold((0, 0), |sum, one| one.map(|one| (sum.0 + one.0, sum.1 + one.1)))
    }
}

impl Slot {
    /// For a compiler's output.
    pub fn build_folder(&self) -> PathBuf {
        self.folder.join("build")
    }

    /// `bytes` are those of the copy. Files that are linked from the user's own build cost nothing.
    pub fn record_size(&self, bytes: u64) {
        let built = walkdir::WalkDir::new(self.build_folder()).into_iter().flatten().flat_map(|file| file.metadata());
        let bytes = bytes + built.filter(|file| file.nlink() == 1).map(|file| file.len()).sum::<u64>();
        let _ = fs::write(self.folder.join("size"), bytes.to_string());
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub(crate) fn slots(home: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries(home).filter(|path| path.is_dir() && !path.is_symlink())
}

fn usage(slot: &Path) -> (SystemTime, u64) {
    let used = fs::metadata(slot.join("size")).and_then(|record| record.modified()).unwrap_or(SystemTime::UNIX_EPOCH);
    (used, fs::read_to_string(slot.join("size")).ok().and_then(|size| size.parse().ok()).unwrap_or(0))
}

/// The lock lies beside the slot, where no test can reach it.
fn lock(slot: &Path) -> Result<Option<File>> {
    let file = File::create(slot.with_extension("lock")).with_context(|| format!("cannot lock {}", slot.display()))?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(fs::TryLockError::WouldBlock) => Ok(None),
        Err(fs::TryLockError::Error(error)) => Err(error).with_context(|| format!("cannot lock {}", slot.display())),
    }
}

pub(crate) fn remove_if_idle(slot: &Path) -> Result<bool> {
    let Some(_lock) = lock(slot)? else { return Ok(false) };
    remove(slot)?;
    Ok(true)
}

fn clear(home: &Path) -> Result<(u64, usize)> {
    let (mut freed, mut busy) = (0, 0);
    for slot in slots(home) {
        let (_, size) = usage(&slot);
        if remove_if_idle(&slot)? { freed += size } else { busy += 1 }
    }
    if busy == 0 {
        remove(home)?;
    }
    Ok((freed, busy))
}
