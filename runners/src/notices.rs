//! The system's notices of writes, which spare a large copy a look at every file before each run.

#[cfg(target_os = "linux")]
mod system {
    use std::collections::{HashMap, HashSet};
    use std::ffi::OsStr;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::ffi::OsStrExt;
    use std::path::{Path, PathBuf};

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, Reader, WatchFlags};
    use rustix::io::Errno;

    pub struct Notices {
        queue: OwnedFd,
        folders: HashMap<i32, PathBuf>,
    }

    impl Notices {
        /// `None` past the system's limits.
        pub fn watch<'a>(root: &Path, folders: impl Iterator<Item = &'a Path>) -> Option<Self> {
            let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            let writes = WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE | WatchFlags::ATTRIB;
            let names = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE | WatchFlags::MOVE_SELF;
            let add = |folder: &Path| {
                Some((inotify::add_watch(&queue, root.join(folder), writes | names).ok()?, folder.into()))
            };
            let folders = folders.map(add).collect::<Option<_>>()?;
            Some(Self { queue, folders })
        }

        /// The paths that were touched since the last call. `None` if a folder has gone, or notices were lost.
        pub fn take(&mut self) -> Option<HashSet<PathBuf>> {
            let (mut buffer, mut touched) = ([MaybeUninit::uninit(); 1 << 14], HashSet::new());
            let mut reader = Reader::new(&self.queue, &mut buffer);
            loop {
                let notice = match reader.next() {
                    Err(Errno::AGAIN) => return Some(touched),
                    other => other.ok()?,
                };
                let is_lost = notice.events().intersects(ReadFlags::IGNORED | ReadFlags::MOVE_SELF);
                let folder = self.folders.get(&notice.wd()).filter(|_| !is_lost)?;
                touched.insert(folder.join(OsStr::from_bytes(notice.file_name().unwrap_or_default().to_bytes())));
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::path::{Path, PathBuf};

    pub struct Notices;

    impl Notices {
        pub fn watch<'a>(_: &Path, _: impl Iterator<Item = &'a Path>) -> Option<Self> {
            None
        }

        pub fn take(&mut self) -> Option<std::collections::HashSet<PathBuf>> {
            None
        }
    }
}

pub(crate) use system::Notices;
