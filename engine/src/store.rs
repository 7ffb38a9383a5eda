//! `.diffmut/`: each run's evidence, the latest, and an index of them all.

use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::evidence::{Evidence, digest};

const KEPT_RUNS: usize = 50;

pub struct Store {
    folder: PathBuf,
}

impl Store {
    pub fn of(root: &Path) -> Self {
        Self { folder: root.join(".diffmut") }
    }

    /// Withdraws the latest verdict, so that a run that dies leaves none standing.
    pub(crate) fn begin(&self) -> Result<()> {
        let runs = self.folder.join("runs");
        // A checkout can hold links, and our writes must not follow one.
        let linked = [&self.folder, &runs, &self.folder.join("index.jsonl")].iter().any(|path| path.is_symlink());
        ensure!(!linked, "{} is or holds a symbolic link; remove it", self.folder.display());
        fs::create_dir_all(&runs)
            .with_context(|| format!("cannot create {}; make the checkout writable", runs.display()))?;
        if !self.folder.join(".gitignore").exists() {
            write_atomically(&self.folder.join(".gitignore"), b"*\n")?;
        }
        match fs::remove_file(self.folder.join("latest.json")) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        }
    }

    pub(crate) fn save(&self, evidence: &Evidence) -> Result<()> {
        self.begin()?;
        let document = serde_json::to_vec(evidence)?;
        write_atomically(&self.folder.join(format!("runs/{}.json", evidence.run_id)), &document)?;
        let Evidence { run_id, verdict, digest, workspace, .. } = evidence;
        let entry =
            json!({ "runId": run_id, "verdict": verdict, "digest": digest, "fingerprint": workspace.fingerprint });
        let mut index = OpenOptions::new().create(true).append(true).open(self.folder.join("index.jsonl"))?;
        index.write_all(format!("{entry}\n").as_bytes())?;
        write_atomically(&self.folder.join("latest.json"), &document)?;
        self.prune();
        Ok(())
    }

    /// Run ids start with the time, so they sort by age.
    fn prune(&self) {
        let mut runs: Vec<_> =
            fs::read_dir(self.folder.join("runs")).into_iter().flatten().flatten().map(|run| run.path()).collect();
        runs.sort();
        runs.iter().rev().skip(KEPT_RUNS).for_each(|old| _ = fs::remove_file(old));
    }

    pub fn latest(&self) -> Result<Evidence> {
        let path = self.folder.join("latest.json");
        let document = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                bail!("there is no finished run here; run diffmut first")
            }
            other => other?,
        };
        let damaged = || format!("{} was edited or damaged; run diffmut again", path.display());
        let value: Value = serde_json::from_slice(&document).with_context(damaged)?;
        ensure!(value["digest"] == digest(&value)?, damaged());
        serde_json::from_value(value).with_context(damaged)
    }
}

/// A reader sees the old content or the new, never a part.
pub(crate) fn write_atomically(path: &Path, content: &[u8]) -> Result<()> {
    let write = || {
        let readable = std::os::unix::fs::PermissionsExt::from_mode(0o666);
        let mut file =
            tempfile::Builder::new().permissions(readable).tempfile_in(path.parent().unwrap_or(Path::new(".")))?;
        file.write_all(content)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
