//! `.diffmut/`: each run's evidence, the latest, and an index of them all.

use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::evidence::{Evidence, digest};
use crate::settings::{self, Misuse, Settings};
use crate::snapshot::Manifest;
use crate::workspace::Workspace;

pub(crate) const USUAL_FOLDER: &str = ".diffmut";
const KEPT_RUNS: usize = 50;
/// Only the latest run's is read; the others are for runs that end at the same time.
const KEPT_TREES: usize = 4;
const REPORTS: &str = "reports";
const LARGEST_EVIDENCE: u64 = 1 << 30;
const OWN_NAMES: &[&str] =
    &[".gitignore", "CACHEDIR.TAG", "runs", REPORTS, "trees", "state", "index.jsonl", "latest.json"];

pub struct Store {
    root: PathBuf,
    folder: PathBuf,
}

impl Store {
    /// The working tree's settings say where it is, whichever settings judge a run, so that all commands agree.
    pub fn of(root: &Path) -> Self {
        let settings = Settings::parse(fs::read(root.join(settings::FILE)).ok(), String::new()).unwrap_or_default();
        Self { root: root.into(), folder: root.join(settings.evidence_dir.unwrap_or(USUAL_FOLDER.into())) }
    }

    /// The folder hides itself from git and from the fingerprint, so it must hold nothing of the user's.
    fn check_place(&self) -> Result<()> {
        let is_plain =
            |path: &Path| path.components().all(|part| matches!(part, Component::Normal(name) if name != ".git"));
        let is_ours = |entry: fs::DirEntry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            OWN_NAMES.contains(&name.as_str()) || name.starts_with(".tmp")
        };
        let inside = self.folder.strip_prefix(&self.root).is_ok_and(is_plain);
        let free = || {
            self.folder.ends_with(USUAL_FOLDER)
                || fs::read_dir(&self.folder).into_iter().flatten().flatten().all(is_ours)
        };
        ensure!(inside && free(), Misuse("`evidence_dir` must name a new or empty folder inside the checkout".into()));
        // A checkout can hold links, and our writes must not follow one.
        let written = ["runs", "trees", REPORTS, "index.jsonl"].map(|name| self.folder.join(name));
        let above = self.folder.ancestors().take_while(|folder| *folder != self.root);
        let linked = written.iter().map(PathBuf::as_path).chain(above).any(Path::is_symlink);
        ensure!(!linked, "{} is or holds a symbolic link; remove it", self.folder.display());
        Ok(())
    }

    /// Withdraws the latest verdict, so that a run that dies leaves none standing.
    pub(crate) fn begin(&self) -> Result<()> {
        self.check_place()?;
        let runs = self.folder.join("runs");
        fs::create_dir_all(&runs)
            .with_context(|| format!("cannot create {}; make the checkout writable", runs.display()))?;
        for (name, content) in
            [(".gitignore", "*\n"), ("CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55\n")]
        {
            if !self.folder.join(name).exists() {
                write_atomically(&self.folder.join(name), content.as_bytes())?;
            }
        }
        for report in fs::read_dir(self.reports_folder()).into_iter().flatten().flatten() {
            if report.file_name().to_string_lossy().starts_with("diffmut") {
                fs::remove_file(report.path())?;
            }
        }
        match fs::remove_file(self.folder.join("latest.json")) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        }
    }

    pub(crate) fn save(&self, evidence: &Evidence, tree: &Manifest) -> Result<()> {
        self.begin()?;
        tree.save(&self.folder.join("trees"))?;
        let document = serde_json::to_vec(evidence)?;
        write_atomically(&self.folder.join(format!("runs/{}.json", evidence.run_id)), &document)?;
        let Evidence { run_id, verdict, digest, workspace, .. } = evidence;
        let entry =
            json!({ "runId": run_id, "verdict": verdict, "digest": digest, "fingerprint": workspace.fingerprint });
        let mut index =
            OpenOptions::new().create(true).read(true).append(true).open(self.folder.join("index.jsonl"))?;
        // A crash may have cut the last line short.
        let mut last = *b"\n";
        index.read_at(&mut last, index.metadata()?.len().saturating_sub(1))?;
        index.write_all(format!("{}{entry}\n", if last == *b"\n" { "" } else { "\n" }).as_bytes())?;
        write_atomically(&self.folder.join("latest.json"), &document)?;
        self.prune("runs", KEPT_RUNS);
        self.prune("trees", KEPT_TREES);
        Ok(())
    }

    fn prune(&self, folder: &str, kept: usize) {
        let entries = fs::read_dir(self.folder.join(folder)).into_iter().flatten().flatten();
        let mut files: Vec<_> =
            entries.filter_map(|file| Some((file.metadata().ok()?.modified().ok()?, file.path()))).collect();
        files.sort();
        files.iter().rev().skip(kept).for_each(|(_, old)| _ = fs::remove_file(old));
    }

    /// The tree that a run saw.
    pub(crate) fn manifest(&self, evidence: &Evidence) -> Option<Manifest> {
        Manifest::load(&self.folder.join("trees"), &evidence.workspace.fingerprint)
    }

    pub fn latest(&self) -> Result<Evidence> {
        self.find_latest()?.context("there is no finished run here; run diffmut first")
    }

    pub(crate) fn find_latest(&self) -> Result<Option<Evidence>> {
        let path = self.folder.join("latest.json");
        let damaged = || format!("{} was edited or damaged; run diffmut again", path.display());
        path.exists().then(|| read_evidence(&path).with_context(damaged)).transpose()
    }

    /// A digest is no signature, so a pipeline believes only the runs that it made itself.
    pub(crate) fn is_trusted(&self, evidence: &Evidence, workspace: &Workspace) -> bool {
        let is_own = || evidence.workspace.detail.pipeline == workspace.pipeline_id();
        !workspace.in_ci || (is_own() && !workspace.tracks(&self.folder.join("latest.json")))
    }

    pub fn reports_folder(&self) -> PathBuf {
        self.folder.join(REPORTS)
    }

    /// Keeps a rendering of the latest run, until the next one begins. Gives its path.
    pub fn save_report(&self, name: &str, content: &str) -> Result<PathBuf> {
        self.check_place()?;
        fs::create_dir_all(self.reports_folder())?;
        let path = self.reports_folder().join(name);
        write_atomically(&path, content.as_bytes()).map(|()| path)
    }
}

/// Checks the digest against the document as it was written, so that one by an earlier release still opens.
pub(crate) fn read_evidence(path: &Path) -> Result<Evidence> {
    let file = fs::File::open(path)?;
    ensure!(file.metadata()?.len() <= LARGEST_EVIDENCE, "it is over {} MiB", LARGEST_EVIDENCE >> 20);
    let mut document = Vec::new();
    file.take(LARGEST_EVIDENCE).read_to_end(&mut document)?;
    let value: Value = serde_json::from_str(&crate::plain_text(&document))?;
    ensure!(value["digest"] == digest(&value)?, "its digest does not match");
    Ok(serde_json::from_value(value)?)
}

/// A reader sees the old content or the new, never a part.
pub fn write_atomically(path: &Path, content: &[u8]) -> Result<()> {
    let write = || {
        let readable = std::os::unix::fs::PermissionsExt::from_mode(0o666);
        let mut file =
            tempfile::Builder::new().permissions(readable).tempfile_in(path.parent().unwrap_or(Path::new(".")))?;
        // Before the content, which may be private.
        if let Some(old) = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(content)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
