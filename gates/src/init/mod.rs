//! `diffmut init`: installs the gate for one client or pipeline, by merging into the files that are there.

mod clients;
mod fences;
mod merge;
mod setup;

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use diffmut_engine::{Misuse, SETTINGS_FILE, Workspace, within, write_atomically};
use serde::Serialize;

pub use self::clients::Client;
use self::merge::Part;
use crate::terminal::text::line;

const BOM: &str = "\u{feff}";

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub client: Client,
    pub dry_run: bool,
    /// Touch only files that are not shared through git.
    pub local: bool,
    pub remove: bool,
    /// For a pipeline: how many machines share a run, and the command that installs diffmut on each.
    pub shards: Option<usize>,
    pub install: Option<&'a str>,
}

impl Request<'_> {
    fn is_for_pipeline(self) -> bool {
        matches!(self.client, Client::Github | Client::Gitlab)
    }
}

type Parts = Vec<(PathBuf, Part)>;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Installation {
    pub dry_run: bool,
    pub files: Vec<Edit>,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Edit {
    pub path: String,
    /// `create`, `update`, `delete` or `keep`.
    pub action: &'static str,
    #[serde(skip)]
    real: PathBuf,
    #[serde(skip)]
    content: Option<String>,
    #[serde(skip)]
    executable: bool,
}

/// Works out every edit before it makes one, so that a file that it cannot read leaves all as they were.
pub fn init(workspace: &Workspace, request: Request) -> Result<Installation> {
    let root = &workspace.root;
    let (parts, mut notes) = clients::parts(workspace, request)?;
    let mut files = Vec::new();
    for (path, part) in parts {
        let name = path.strip_prefix(root).unwrap_or(&path).display().to_string();
        // A link is written through, as long as it stays in the checkout.
        let real = if path.is_absolute() { Ok(path) } else { within(root, &path) };
        let edit = real.and_then(|real| edit(&name, real, &part, request.remove));
        files.push(edit.with_context(|| Misuse(format!("nothing was changed, because of {name}")))?);
    }
    for Edit { real, content, action, executable, .. } in files.iter().filter(|_| !request.dry_run) {
        match (*action, content) {
            ("keep", _) => {}
            (_, Some(content)) => {
                fs::create_dir_all(real.parent().unwrap_or(root))?;
                write_atomically(real, content.as_bytes())?;
                if *executable {
                    fs::set_permissions(real, PermissionsExt::from_mode(0o755))?;
                }
            }
            (_, None) => {
                fs::remove_file(real).with_context(|| format!("cannot delete {}", real.display()))?;
                let folders = real.ancestors().skip(1).take_while(|folder| folder != root);
                let _ = folders.map(fs::remove_dir).find(Result::is_err);
            }
        }
    }
    if !workspace.in_git() && !root.join(SETTINGS_FILE).exists() {
        notes.push(format!("outside git the gate acts only where there is a {SETTINGS_FILE}; create one, even empty"));
    }
    if !request.is_for_pipeline() && which::which("diffmut").is_err() {
        notes.push("the hooks call `diffmut`, which is not on PATH; put it there".into());
    }
    notes.retain(|_| !request.remove);
    Ok(Installation { dry_run: request.dry_run, files, notes })
}

fn read(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) if error.kind() == ErrorKind::InvalidData => bail!("it is not UTF-8; save it as UTF-8"),
        other => Ok(Some(other?)),
    }
}

fn edit(name: &str, real: PathBuf, part: &Part, remove: bool) -> Result<Edit> {
    let old = read(&real)?;
    let saved = old.as_deref().unwrap_or_default();
    // Where line ends are mixed, they are left as they are.
    let crlf = saved.contains("\r\n") && saved.matches('\n').count() == saved.matches("\r\n").count();
    let body = saved.strip_prefix(BOM).unwrap_or(saved);
    let plain = if crlf { body.replace("\r\n", "\n") } else { body.to_owned() };
    let new = part.apply(&plain, remove)?;
    let action = match &old {
        _ if new == plain => "keep",
        None => "create",
        // An emptied file stays where a link may lead to it.
        Some(_) if new.is_empty() && real.ends_with(name) => "delete",
        Some(_) => "update",
    };
    let bom = if saved.starts_with(BOM) { BOM } else { "" };
    let content = (action != "delete").then(|| bom.to_owned() + &if crlf { new.replace('\n', "\r\n") } else { new });
    let executable = action == "create" && matches!(part, Part::Script(_));
    Ok(Edit { path: name.into(), action, real, content, executable })
}

impl Installation {
    pub fn text(&self) -> String {
        let would = if self.dry_run { "would " } else { "" };
        let files = self.files.iter().map(|file| format!("{would}{:<6} {}\n", file.action, line(&file.path)));
        files.chain(self.notes.iter().map(|note| format!("note: {}\n", line(note)))).collect()
    }
}
