//! Remembers each file's id beside its stamp, so that only files that changed are read again.
//!
//! The hook pays for this on every turn, so the file is flat: name, id and stamp, in the order of the names.

use std::fs::File;
use std::path::Path;

use diffmut_runners::Stamp;
use rayon::prelude::*;
use rustix::fs::{AtFlags, FileType, statat};

use super::Entry;

const STAMP_BYTES: usize = 48;
/// Files that one task looks at.
const BATCH: usize = 512;

pub(super) struct Known<'a> {
    pub name: &'a str,
    pub id: &'a str,
    pub stamp: Stamp,
    pub is_link: bool,
}

impl<'a> Known<'a> {
    pub fn of(name: &'a str, file: &'a Entry) -> Self {
        Self { name, id: &file.id, stamp: file.stamp, is_link: file.is_link }
    }
}

pub(super) fn encode<'a>(files: impl Iterator<Item = &'a Known<'a>>) -> Vec<u8> {
    let mut out = Vec::new();
    for Known { name, id, stamp, .. } in files {
        let Stamp { size, modified, changed, inode } = *stamp;
        [name.as_bytes(), b"\0", id.as_bytes(), b"\0"].iter().for_each(|part| out.extend_from_slice(part));
        for number in [size as i64, modified.0, modified.1, changed.0, changed.1, inode as i64] {
            out.extend_from_slice(&number.to_le_bytes());
        }
    }
    out
}

fn decode<'a>(rest: &mut &'a [u8]) -> Option<Known<'a>> {
    let mut word = || {
        let word = std::ffi::CStr::from_bytes_until_nul(rest).ok()?.to_str().ok()?;
        *rest = &rest[word.len() + 1..];
        Some(word)
    };
    let (name, id) = (word()?, word()?);
    let (numbers, _) = rest.split_off(..STAMP_BYTES)?.as_chunks();
    let at = |index: usize| i64::from_le_bytes(numbers[index]);
    let stamp = Stamp { size: at(0) as u64, modified: (at(1), at(2)), changed: (at(3), at(4)), inode: at(5) as u64 };
    Some(Known { name, id, stamp, is_link: false })
}

/// The remembered files whose stamps still hold.
pub(super) fn unchanged<'a>(root: &Path, mut memory: &'a [u8]) -> Vec<Known<'a>> {
    let mut known: Vec<_> = std::iter::from_fn(|| decode(&mut memory)).collect();
    known.par_chunks_mut(BATCH).for_each(|batch| {
        // Asking from the file's own folder spares the system a walk down the whole path.
        let mut open: Option<(&str, Option<File>)> = None;
        for file in batch {
            let (folder, name) = file.name.rsplit_once('/').unwrap_or(("", file.name));
            if open.as_ref().is_none_or(|(last, _)| *last != folder) {
                open = Some((folder, open_folder(&root.join(folder))));
            }
            let handle = open.as_ref().and_then(|(_, handle)| handle.as_ref());
            match handle.and_then(|handle| look(handle, name)) {
                Some((stamp, is_link)) if stamp == file.stamp => file.is_link = is_link,
                _ => file.id = "",
            }
        }
    });
    known.retain(|file| !file.id.is_empty());
    known
}

fn open_folder(path: &Path) -> Option<File> {
    use rustix::fs::{Mode, OFlags, open};
    open(path, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty()).ok().map(File::from)
}

#[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
fn look(folder: &File, name: &str) -> Option<(Stamp, bool)> {
    let stat = statat(folder, name, AtFlags::SYMLINK_NOFOLLOW).ok()?;
    let stamp = Stamp {
        size: stat.st_size as u64,
        modified: (stat.st_mtime as i64, stat.st_mtime_nsec as i64),
        changed: (stat.st_ctime as i64, stat.st_ctime_nsec as i64),
        inode: stat.st_ino as u64,
    };
    Some((stamp, FileType::from_raw_mode(stat.st_mode) == FileType::Symlink))
}
