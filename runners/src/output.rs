//! Drains a process's output, and keeps its beginning and its end.

use std::collections::VecDeque;
use std::io::{PipeReader, Read};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use sha2::{Digest, Sha256};

const KEPT_HEAD: usize = 4 << 10;
const KEPT_TAIL: usize = 12 << 10;

#[derive(Clone, Debug, Default)]
pub struct Captured {
    pub text: String,
    /// The size and SHA-256 of all of it.
    pub bytes: u64,
    pub digest: String,
    pub truncated: bool,
}

#[derive(Default)]
struct Kept {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    bytes: u64,
    digest: Sha256,
}

impl Kept {
    fn push(&mut self, chunk: &[u8]) {
        self.bytes += chunk.len() as u64;
        self.digest.update(chunk);
        let (head, rest) = chunk.split_at(chunk.len().min(KEPT_HEAD - self.head.len()));
        self.head.extend(head);
        self.tail.extend(rest);
        self.tail.drain(..self.tail.len().saturating_sub(KEPT_TAIL));
    }
}

pub(crate) struct Drain {
    kept: Arc<Mutex<Kept>>,
    closed: Receiver<()>,
}

impl Drain {
    pub fn start(mut pipe: PipeReader) -> Self {
        let kept = Arc::<Mutex<Kept>>::default();
        let (closing, closed) = channel();
        let shared = Arc::clone(&kept);
        std::thread::spawn(move || {
            let _closes_on_exit = closing;
            let mut chunk = vec![0; 1 << 16];
            while let Ok(length @ 1..) = pipe.read(&mut chunk) {
                shared.lock().expect("pushing does not panic").push(&chunk[..length]);
            }
        });
        Self { kept, closed }
    }

    /// Waits briefly for the last of an ended process's output. A process that escaped may never close the pipe.
    pub fn settle(&self) {
        let _ = self.closed.recv_timeout(Duration::from_millis(500));
    }

    /// What came since the last call.
    pub fn take(&self) -> Captured {
        let mut kept = std::mem::take(&mut *self.kept.lock().expect("pushing does not panic"));
        let truncated = kept.bytes > (KEPT_HEAD + KEPT_TAIL) as u64;
        let gap: &[u8] = if truncated { b"\n[...]\n" } else { b"" };
        let text = String::from_utf8_lossy(&[&kept.head[..], gap, kept.tail.make_contiguous()].concat()).into_owned();
        Captured { text, bytes: kept.bytes, digest: hex::encode(kept.digest.finalize()), truncated }
    }
}
