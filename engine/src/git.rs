//! The one module that runs git. It reads the user's repository through plumbing, which no setting can bend.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, bail, ensure};

const MISSING: &str = "cannot run git; install it, or put it on PATH";

/// A hook inherits these, and they would aim any git command, a test's included, at the user's repository.
pub(crate) const LOCATING_VARIABLES: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

#[derive(Debug)]
pub(crate) struct Git {
    pub root: PathBuf,
    pub own_folder: PathBuf,
    pub common_folder: PathBuf,
    pub sha256: bool,
}

#[derive(Debug)]
pub(crate) struct Ref {
    pub name: String,
    pub id: String,
    pub checked_out: bool,
    /// The ref that a symbolic one stands for.
    pub target: String,
    pub upstream: String,
}

#[derive(Debug)]
pub(crate) struct TreeEntry {
    pub path: String,
    pub id: String,
    pub submodule: bool,
}

#[derive(Debug)]
pub(crate) struct Listed {
    pub path: PathBuf,
    pub tracked: bool,
    /// A submodule, or an untracked repository.
    pub folder: bool,
}

/// One entry of the log of `HEAD`.
#[derive(Debug)]
pub(crate) struct Move {
    /// The whole of it, to know it again by.
    pub entry: String,
    pub commit: String,
    /// Such as `commit (amend)` or `pull --rebase (pick)`.
    pub action: String,
    /// The other parent, if this concluded a merge by hand.
    pub merged: Option<String>,
}

fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.args(["--no-replace-objects", "--no-optional-locks", "-c", "core.fsmonitor=false"]).args(arguments);
    command.current_dir(folder).env("LC_ALL", "C").stdin(Stdio::null());
    for name in LOCATING_VARIABLES {
        command.env_remove(name);
    }
    command
}

fn attempt(folder: &Path, arguments: &[&str]) -> Result<Output> {
    command(folder, arguments).output().context(MISSING)
}

fn path_of(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

fn records(output: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> {
    output.split(move |&byte| byte == separator).filter(|record| !record.is_empty())
}

impl Git {
    /// `None` outside any repository.
    pub fn discover(folder: &Path) -> Result<Option<Self>> {
        let questions = ["--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format"];
        let output = attempt(folder, &[&["rev-parse", "--path-format=absolute"], &questions[..]].concat())?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        match records(&output.stdout, b'\n').collect::<Vec<_>>()[..] {
            [root, own, common, format] if output.status.success() => Ok(Some(Self {
                root: path_of(root).canonicalize()?,
                own_folder: path_of(own),
                common_folder: path_of(common),
                sha256: format == b"sha256",
            })),
            _ if complaint.contains("not a git repository") => Ok(None),
            _ => bail!("git 2.31 or later cannot find a working tree here: {}", complaint.trim()),
        }
    }

    /// For the demo's own folder; the user's settings, hooks and signing keys stay out of it.
    pub fn commit_sample(folder: &Path) -> Result<()> {
        let commit = ["-c", "user.name=diffmut", "-c", "user.email=diffmut@example.invalid", "commit", "-qm", "Start"];
        for arguments in [&["init", "-qb", "main"][..], &["add", "-Af"], &commit] {
            let mut step = command(folder, arguments);
            let output = step.envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")]).output();
            let output = output.context(MISSING)?;
            ensure!(output.status.success(), "git cannot make the sample: {}", String::from_utf8_lossy(&output.stderr));
        }
        Ok(())
    }

    fn run(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let output = attempt(&self.root, arguments)?;
        ensure!(
            output.status.success(),
            "git {} failed: {}",
            arguments[0],
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(output.stdout)
    }

    fn ask(&self, arguments: &[&str]) -> Option<String> {
        Some(String::from_utf8_lossy(&self.run(arguments).ok()?).trim().to_owned())
    }

    pub fn commit(&self, revision: &str) -> Option<String> {
        self.ask(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")])
    }

    /// The latest commit that `head` shares with any of `others`.
    pub fn merge_base(&self, head: &str, others: &[&str]) -> Option<String> {
        self.ask(&[&["merge-base", head], others].concat())
    }

    /// As the commit records them, even where a shallow clone lacks them.
    pub fn parents(&self, commit: &str) -> Vec<String> {
        let object = self.ask(&["cat-file", "commit", commit]).unwrap_or_default();
        let header = object.lines().take_while(|line| !line.is_empty());
        header.filter_map(|line| line.strip_prefix("parent ")).map(String::from).collect()
    }

    /// Whether the index holds a file, which is given from the root.
    pub fn tracks(&self, path: &Path) -> bool {
        let pattern = format!(":(literal){}", path.display());
        self.ask(&["ls-files", "--", &pattern]).is_none_or(|listed| !listed.is_empty())
    }

    pub fn hooks_folder(&self) -> Option<PathBuf> {
        self.ask(&["rev-parse", "--path-format=absolute", "--git-path", "hooks"]).map(PathBuf::from)
    }

    pub fn is_shallow(&self) -> bool {
        self.common_folder.join("shallow").exists()
    }

    /// The repository's first checkout, if this is a linked worktree.
    pub fn main_worktree(&self) -> Option<PathBuf> {
        let linked = self.own_folder != self.common_folder && self.common_folder.ends_with(".git");
        self.common_folder.parent().filter(|_| linked)?.canonicalize().ok()
    }

    pub fn refs(&self) -> Result<Vec<Ref>> {
        let format = "--format=%(refname)%00%(objectname)%00%(HEAD)%00%(symref)%00%(upstream)";
        let output = self.run(&["for-each-ref", format, "refs/heads", "refs/remotes", "refs/tags"])?;
        let parse = |line: &str| match line.split('\0').collect::<Vec<_>>()[..] {
            [name, id, head, target, upstream] => Some(Ref {
                name: name.into(),
                id: id.into(),
                checked_out: head == "*",
                target: target.into(),
                upstream: upstream.into(),
            }),
            _ => None,
        };
        Ok(String::from_utf8_lossy(&output).lines().filter_map(parse).collect())
    }

    pub fn tree(&self, commit: &str) -> Result<Vec<TreeEntry>> {
        let parse = |record: &[u8]| {
            let record = String::from_utf8_lossy(record);
            let (description, path) = record.split_once('\t')?;
            let id = description.rsplit(' ').next()?;
            Some(TreeEntry { path: path.into(), id: id.into(), submodule: description.starts_with("160000") })
        };
        Ok(records(&self.run(&["ls-tree", "-r", "-z", "--full-tree", commit])?, 0).filter_map(parse).collect())
    }

    /// The latest moves of `HEAD`, newest first; none where git keeps no log.
    pub fn moves(&self, most: usize) -> Vec<Move> {
        let (format, count) = ("--format=%H%x00%P%x00%gd%x00%gs", format!("--max-count={most}"));
        let log =
            self.ask(&["log", "--walk-reflogs", "--no-show-signature", "--date=unix", format, &count, "HEAD", "--"]);
        let parse = |entry: &str| {
            let [commit, parents, _, subject] = entry.split('\0').collect::<Vec<_>>()[..] else { return None };
            let action = subject.split(':').next()?.to_owned();
            let merged = parents.split(' ').nth(1).filter(|_| action == "commit (merge)").map(String::from);
            Some(Move { entry: entry.into(), commit: commit.into(), action, merged })
        };
        log.unwrap_or_default().lines().filter_map(parse).collect()
    }

    /// The commit that an unfinished merge is bringing in.
    pub fn merging(&self) -> Option<String> {
        self.own_folder.join("MERGE_HEAD").exists().then(|| self.commit("MERGE_HEAD"))?
    }

    /// The files that differ between two commits, each with its id in both.
    pub fn changes(&self, from: &str, to: &str) -> Result<Vec<(String, [Option<String>; 2])>> {
        let output = self.run(&["diff-tree", "-r", "-z", "--raw", "--no-renames", "--no-abbrev", from, to, "--"])?;
        let fields: Vec<_> = records(&output, 0).map(String::from_utf8_lossy).collect();
        let id = |mode: &str, id: &str| (!mode.ends_with("0000") || mode.ends_with("120000")).then(|| id.to_owned());
        let parse =
            |[description, path]: &[std::borrow::Cow<str>; 2]| match description.split(' ').collect::<Vec<_>>()[..] {
                [old_mode, new_mode, old, new, _] => Some((path.to_string(), [id(old_mode, old), id(new_mode, new)])),
                _ => None,
            };
        Ok(fields.as_chunks().0.iter().filter_map(parse).collect())
    }

    /// Tracked and untracked paths that are not ignored.
    pub fn files(&self) -> Result<Vec<Listed>> {
        let output = self.run(&["ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard"])?;
        let parse = |record: &[u8]| {
            let tracked = record[0] != b'?';
            let path = &record[if tracked { record.iter().position(|&byte| byte == b'\t')? + 1 } else { 2 }..];
            let folder = if tracked { record[2..].starts_with(b"160000") } else { path.ends_with(b"/") };
            Some(Listed { path: path_of(path.strip_suffix(b"/").unwrap_or(path)), tracked, folder })
        };
        Ok(records(&output, 0).filter_map(parse).collect())
    }

    /// The content of each object, by id or as `COMMIT:PATH`; `None` where there is none.
    pub fn objects(&self, names: &[&str]) -> Result<Vec<Option<Vec<u8>>>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let mut child =
            command(&self.root, &["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (mut input, request) = (child.stdin.take().expect("it was piped"), names.join("\n") + "\n");
        let feeder = std::thread::spawn(move || input.write_all(request.as_bytes()));
        let output = child.wait_with_output()?;
        ensure!(
            output.status.success() && feeder.join().is_ok_and(|fed| fed.is_ok()),
            "git cannot read the base's files"
        );
        let mut rest = &output.stdout[..];
        let mut next = || {
            let (header, after) = rest.split_at(rest.iter().position(|&byte| byte == b'\n')? + 1);
            rest = after;
            let size: usize = std::str::from_utf8(header).ok()?.split_whitespace().last()?.parse().ok()?;
            rest = after.get(size + 1..)?;
            Some(after[..size].to_vec())
        };
        Ok(names.iter().map(|_| next()).collect())
    }

    /// The files of a repository for a copy: the same history and index, with the objects only borrowed for reading.
    pub fn stand_in(&self, refs: &[Ref], head: Option<&str>) -> Vec<(String, Vec<u8>)> {
        let branch = refs.iter().find(|entry| entry.checked_out).map(|entry| format!("ref: {}", entry.name));
        let head = branch.or(head.map(String::from)).unwrap_or_else(|| "ref: refs/heads/main".into());
        let direct = refs.iter().filter(|entry| entry.target.is_empty());
        let format = if self.sha256 { "1\n[extensions]\n\tobjectformat = sha256" } else { "0" };
        let mut files = vec![
            ("HEAD", format!("{head}\n").into_bytes()),
            ("config", format!("[core]\n\trepositoryformatversion = {format}\n").into_bytes()),
            (
                "packed-refs",
                direct.map(|entry| format!("{} {}\n", entry.id, entry.name)).collect::<String>().into_bytes(),
            ),
            ("refs/.keep", Vec::new()),
            ("objects/info/alternates", self.common_folder.join("objects").into_os_string().into_encoded_bytes()),
        ];
        let copied =
            [(&self.own_folder, "index"), (&self.common_folder, "shallow"), (&self.common_folder, "info/exclude")];
        files.extend(
            copied.into_iter().filter_map(|(folder, name)| Some((name, std::fs::read(folder.join(name)).ok()?))),
        );
        files.into_iter().map(|(name, content)| (format!(".git/{name}"), content)).collect()
    }
}
