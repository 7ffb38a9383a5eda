//! A folder that is kept equal to a plan, by the least work. It is the same for a first fill, a sync and a repair.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::fs::{self, File, Metadata, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::notices::Notices;

/// A smaller folder is looked through in a few milliseconds, which also finds a write through a hard link.
const LEAST_WATCHED: usize = 1500;
/// Python keeps this folder right by itself, except after a rewrite of the same size within the same second.
const BYTECODE: &str = "__pycache__";
const LARGEST_ADOPTED: u64 = 16 << 20;

/// Changes whenever a file does. The change time cannot be set back, as the modification time can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    pub modified: (i64, i64),
    pub changed: (i64, i64),
    pub inode: u64,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let (modified, changed) =
            ((metadata.mtime(), metadata.mtime_nsec()), (metadata.ctime(), metadata.ctime_nsec()));
        Self { size: metadata.len(), modified, changed, inode: metadata.ino() }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Entry {
    Folder,
    File {
        source: Arc<Path>,
        stamp: Stamp,
    },
    Bytes {
        content: Arc<[u8]>,
        executable: bool,
    },
    Link(PathBuf),
    /// Left as it is, such as a socket.
    Untouched,
}

impl Entry {
    pub fn bytes(content: impl Into<Arc<[u8]>>) -> Self {
        Self::Bytes { content: content.into(), executable: false }
    }

    fn identity(&self) -> u64 {
        let digest = match self {
            Self::File { stamp, .. } => Sha256::digest(format!("{stamp:?}")),
            Self::Bytes { content, executable } => {
                Sha256::new_with_prefix([u8::from(*executable)]).chain_update(content).finalize()
            }
            other => Sha256::digest(format!("{other:?}")),
        };
        u64::from_le_bytes(digest[..8].try_into().expect("a digest has eight bytes"))
    }
}

pub(crate) struct Mirror {
    pub folder: PathBuf,
    /// Each entry with its identity.
    plan: BTreeMap<PathBuf, (Entry, u64)>,
    /// What each file was made from, and how it looked then.
    written: HashMap<PathBuf, (u64, Stamp)>,
    /// Where `written` is kept between runs. An old record is safe: its stamps no longer match.
    record: Option<PathBuf>,
    unrecorded: bool,
    /// Whether the folder is new, so that nothing can have been built from an earlier version of a file.
    new: bool,
    notices: Option<Notices>,
    /// Paths whose plan has changed since `notices` began.
    replanned: Vec<PathBuf>,
}

impl Mirror {
    pub fn new(folder: PathBuf, record: Option<PathBuf>) -> Self {
        let stored = record.as_ref().and_then(|record| serde_json::from_slice(&fs::read(record).ok()?).ok());
        let mut mirror = Self {
            new: !folder.exists(),
            folder,
            plan: BTreeMap::new(),
            written: stored.unwrap_or_default(),
            record,
            unrecorded: false,
            notices: None,
            replanned: Vec::new(),
        };
        mirror.plan("", Entry::Folder);
        mirror
    }

    pub fn plan(&mut self, path: impl Into<PathBuf>, entry: Entry) {
        let path = path.into();
        for parent in path.ancestors().skip(1) {
            if self.plan.contains_key(parent) {
                break;
            }
            self.plan.insert(parent.into(), (Entry::Folder, 0));
            self.notices = None;
        }
        self.notices.take_if(|_| matches!(entry, Entry::Folder));
        self.replanned.extend(self.notices.as_ref().map(|_| path.clone()));
        let identity = entry.identity();
        self.plan.insert(path, (entry, identity));
    }

    pub fn unplan(&mut self, path: &Path) {
        self.replanned.extend(self.notices.as_ref().map(|_| path.to_owned()));
        self.plan.remove(path);
    }

    pub fn size(&self) -> u64 {
        self.written.values().map(|(_, stamp)| stamp.size).sum()
    }

    /// Makes what is there now part of the plan, and gives the paths that this changed.
    pub fn adopt(&mut self) -> Result<Vec<PathBuf>> {
        let mut strangers = Vec::new();
        self.survey(Path::new(""), None, &mut HashSet::new(), &mut |path, metadata| {
            strangers.push((path.to_owned(), metadata.clone()));
            Ok(metadata.is_dir())
        })?;
        for (path, metadata) in &strangers {
            let absolute = self.folder.join(path);
            let entry = match metadata.file_type() {
                kind if kind.is_dir() => Entry::Folder,
                kind if kind.is_file() && metadata.len() <= LARGEST_ADOPTED => {
                    Entry::Bytes { content: fs::read(&absolute)?.into(), executable: metadata.mode() & 0o100 != 0 }
                }
                _ => Entry::Untouched,
            };
            self.written.insert(path.clone(), (entry.identity(), Stamp::of(metadata)));
            self.plan(path, entry);
        }
        Ok(strangers.into_iter().map(|(path, _)| path).collect())
    }

    pub fn sync(&mut self) -> Result<()> {
        let replanned = std::mem::take(&mut self.replanned);
        if let Some(touched) = self.notices.as_mut().and_then(Notices::take) {
            let suspects: HashSet<_> = touched.iter().chain(&replanned).flat_map(|path| path.ancestors()).collect();
            return if suspects.is_empty() { Ok(()) } else { self.repair(Some(&suspects)) };
        }
        self.notices = None;
        self.repair(None)?;
        if self.plan.len() >= LEAST_WATCHED {
            let folders = self.plan.iter().filter(|(_, (entry, _))| matches!(entry, Entry::Folder));
            self.notices = Notices::watch(&self.folder, folders.map(|(path, _)| path.as_path()));
        }
        Ok(())
    }

    /// Looks only at `suspects`, where those are known. They hold the folders around them too.
    fn repair(&mut self, suspects: Option<&HashSet<&Path>>) -> Result<()> {
        let mut intact = HashSet::new();
        make_folder(&self.folder)?;
        self.survey(Path::new(""), suspects, &mut intact, &mut |path, metadata| {
            // A process may hold an adopted file open, so its content is put back in place.
            let rewritable = matches!(self.plan.get(path), Some((Entry::Bytes { .. }, _)));
            if !(rewritable && metadata.is_file() && metadata.nlink() == 1 && metadata.mode() & 0o200 != 0) {
                remove(&self.folder.join(path))?;
            }
            Ok(false)
        })?;
        if intact.len() + 1 == self.plan.len() {
            return Ok(());
        }
        let mut missing: Vec<_> = match suspects {
            Some(suspects) => suspects.iter().filter_map(|path| self.plan.get_key_value(*path)).collect(),
            None => self.plan.iter().collect(),
        };
        missing.retain(|(path, (entry, _))| {
            !intact.contains(path.as_path()) && !path.as_os_str().is_empty() && !matches!(entry, Entry::Untouched)
        });
        let (folders, files): (Vec<_>, Vec<_>) =
            missing.into_iter().partition(|(_, (entry, _))| matches!(entry, Entry::Folder));
        // With a folder, all that was in it has gone.
        if suspects.is_some() && !folders.is_empty() {
            self.notices = None;
            return self.sync();
        }
        folders.iter().try_for_each(|(path, _)| make_folder(&self.folder.join(path)))?;
        let write = |&(path, (entry, identity)): &(&PathBuf, &(Entry, u64))| {
            let target = self.folder.join(path);
            let stamp = write(&target, entry, self.new && !self.written.contains_key(path))
                .with_context(|| format!("cannot put {} in a copy", path.display()))?;
            Ok(stamp.map(|stamp| (path.clone(), (*identity, stamp))))
        };
        let written: Vec<_> = files.par_iter().with_min_len(32).map(write).collect::<Result<_>>()?;
        self.forget_bytecode(files.iter().map(|(path, _)| path.as_path()));
        self.written.extend(written.into_iter().flatten());
        self.unrecorded = true;
        Ok(())
    }

    /// Sorts what is below `folder` into `intact` and strangers. `stranger` says whether to look inside one.
    fn survey<'a>(
        &'a self,
        folder: &Path,
        suspects: Option<&HashSet<&Path>>,
        intact: &mut HashSet<&'a Path>,
        stranger: &mut dyn FnMut(&Path, &Metadata) -> Result<bool>,
    ) -> Result<()> {
        for found in fs::read_dir(self.folder.join(folder))? {
            let found = found?;
            let path = folder.join(found.file_name());
            let is_suspect = suspects.is_none_or(|suspects| suspects.contains(path.as_path()));
            let Some(Ok(metadata)) = is_suspect.then(|| found.metadata()) else { continue };
            let planned = self.plan.get_key_value(&path).filter(|(_, (entry, identity))| match entry {
                Entry::Folder => metadata.is_dir() && metadata.mode() & 0o700 == 0o700,
                Entry::Untouched => true,
                _ => self.written.get(&path) == Some(&(*identity, Stamp::of(&metadata))),
            });
            let enter = match planned {
                Some((path, (entry, _))) => intact.insert(path) && matches!(entry, Entry::Folder),
                None if found.file_name() == BYTECODE && !self.plan.contains_key(&path) => false,
                None => stranger(&path, &metadata)?,
            };
            if enter {
                self.survey(&path, suspects, intact, stranger)?;
            }
        }
        Ok(())
    }

    fn forget_bytecode<'a>(&self, rewritten: impl Iterator<Item = &'a Path>) {
        let mut stems: HashMap<PathBuf, HashSet<OsString>> = HashMap::new();
        for path in rewritten.filter(|path| path.extension().is_some_and(|extension| extension == "py")) {
            stems.entry(path.with_file_name(BYTECODE)).or_default().extend(path.file_prefix().map(Into::into));
        }
        for (cache, stems) in stems {
            let cached = fs::read_dir(self.folder.join(cache)).into_iter().flatten().flatten().map(|file| file.path());
            for stale in cached.filter(|file| file.file_prefix().is_some_and(|stem| stems.contains(stem))) {
                let _ = fs::remove_file(stale);
            }
        }
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        self.written.retain(|path, _| self.plan.contains_key(path) && path.to_str().is_some());
        if let (true, Some(record), Ok(json)) = (self.unrecorded, &self.record, serde_json::to_vec(&self.written)) {
            let _ = fs::write(record, json);
        }
    }
}

/// A first copy keeps its time, by which the checkout's bytecode is valid. Any later one must look newer than all that
/// was built from the file before, though not so new that a write in the same tick of the clock would leave its stamp.
fn write(target: &Path, entry: &Entry, first: bool) -> Result<Option<Stamp>> {
    let recently = std::time::SystemTime::now() - std::time::Duration::from_millis(10);
    match entry {
        Entry::File { source, stamp } => {
            reflink_copy::reflink_or_copy(source, target)?;
            let metadata = fs::metadata(source)?;
            if Stamp::of(&metadata) != *stamp {
                bail!("it changed during the run; run diffmut again");
            }
            File::open(target)?.set_modified(if first { metadata.modified()? } else { recently })?;
        }
        Entry::Bytes { content, executable } => {
            fs::write(target, content)?;
            fs::set_permissions(target, Permissions::from_mode(if *executable { 0o755 } else { 0o644 }))?;
            File::open(target)?.set_modified(recently)?;
        }
        Entry::Link(destination) => symlink(destination, target)?,
        Entry::Folder | Entry::Untouched => return Ok(None),
    }
    Ok(Some(Stamp::of(&fs::symlink_metadata(target)?)))
}

fn make_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))
}

/// Follows no link, and gets past the permissions that a test took away.
pub(crate) fn remove(path: &Path) -> Result<()> {
    let Ok(metadata) = fs::symlink_metadata(path) else { return Ok(()) };
    if !metadata.is_dir() {
        return Ok(fs::remove_file(path)?);
    }
    if fs::remove_dir_all(path).is_err() {
        fs::set_permissions(path, Permissions::from_mode(0o700))?;
        fs::read_dir(path)?.try_for_each(|entry| remove(&entry?.path()))?;
        fs::remove_dir(path).with_context(|| format!("cannot remove {}", path.display()))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_watched_folder_is_put_back_after_any_kind_of_write() {
        let home = tempfile::tempdir().unwrap();
        let root = home.path().join("copy");
        let mut mirror = Mirror::new(root.clone(), None);
        for number in 0..LEAST_WATCHED {
            mirror.plan(format!("{}/deep/{number}", number % 5), Entry::bytes(number.to_string().into_bytes()));
        }
        let contents = || -> BTreeMap<_, _> {
            let found = walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap);
            found
                .map(|one| {
                    (one.path().to_owned(), (fs::read(one.path()).ok(), one.path().symlink_metadata().unwrap().mode()))
                })
                .collect()
        };
        mirror.sync().unwrap();
        let planned = contents();
        let writes: [&dyn Fn() -> std::io::Result<()>; 8] = [
            &|| fs::write(root.join("1/deep/1"), "2"),
            &|| fs::remove_file(root.join("2/deep/2")),
            &|| fs::create_dir_all(root.join("3/deep/new/er")),
            &|| fs::rename(root.join("4"), root.join("3/deep/4")),
            &|| fs::write(root.join("4/deep/4"), "after its folder came back"),
            &|| fs::remove_dir_all(root.join("0")),
            &|| fs::set_permissions(root.join("1/deep"), Permissions::from_mode(0o500)),
            &|| fs::set_permissions(root.join("1/deep/6"), Permissions::from_mode(0o755)),
        ];
        for write in writes {
            assert_eq!(mirror.notices.is_some(), cfg!(target_os = "linux"));
            write().unwrap();
            mirror.sync().unwrap();
            assert!(contents() == planned);
        }
        mirror.plan("1/deep/1", Entry::bytes(*b"planned anew"));
        mirror.unplan(Path::new("2/deep/2"));
        mirror.sync().unwrap();
        assert!(fs::read(root.join("1/deep/1")).unwrap() == b"planned anew" && !root.join("2/deep/2").exists());
    }
}
