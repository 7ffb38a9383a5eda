//! A command that the user declared: it runs in the checkout itself, unconfined, but under the guard like any other.

use std::io::Read;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use anyhow::Result;
use rustix::io::{FdFlags, fcntl_setfd};
use sha2::{Digest, Sha256};

use crate::output::Captured;
use crate::process::{Heard, Launch, Supervised};
use crate::stop::Stop;

pub struct InPlace<'a> {
    /// For `/bin/sh`.
    pub line: &'a str,
    pub folder: &'a Path,
    pub hidden_variables: &'a [&'a str],
    pub limit: Duration,
    /// How many of the output's first bytes to keep.
    pub kept: usize,
}

impl InPlace<'_> {
    /// The exit code, or `None` past the limit, and the output.
    pub fn run(&self, stop: &Stop) -> Result<(Option<i32>, Captured)> {
        // The guard's own pipe keeps a fixed share of each end, so the output takes another.
        let (mut output, sink) = std::io::pipe()?;
        fcntl_setfd(&sink, FdFlags::empty())?;
        let script = format!("exec /bin/sh -c \"$1\" >/dev/fd/{} 2>&1", sink.as_raw_fd());
        let launch = Launch {
            words: ["/bin/sh", "-c", &script, "sh", self.line].map(Into::into).into(),
            folder: self.folder.into(),
            environment: self.hidden_variables.iter().map(|name| (name.to_string(), None)).collect(),
            writable: None,
        };
        let mut process = Supervised::start(&launch, false)?;
        drop(sink);
        let seen = Arc::new(Mutex::new((Vec::new(), 0, Sha256::new())));
        let (shared, kept, (closing, closed)) = (Arc::clone(&seen), self.kept, mpsc::channel::<()>());
        std::thread::spawn(move || {
            let (_closes_on_exit, mut chunk) = (closing, vec![0; 1 << 16]);
            while let Ok(length @ 1..) = output.read(&mut chunk) {
                let (start, bytes, digest) = &mut *shared.lock().expect("counting does not panic");
                start.extend_from_slice(&chunk[..length.min(kept - start.len())]);
                *bytes += length as u64;
                digest.update(&chunk[..length]);
            }
        });
        let heard = process.listen(Instant::now() + self.limit, None, stop)?;
        process.end();
        let _ = closed.recv_timeout(Duration::from_secs(2));
        let (start, bytes, digest) = seen.lock().expect("counting does not panic").clone();
        let text = String::from_utf8_lossy(&start).into_owned();
        let output = Captured { text, bytes, digest: hex::encode(digest.finalize()), truncated: bytes > kept as u64 };
        Ok((if let Heard::Ended(code) = heard { Some(code) } else { None }, output))
    }
}
