//! What a run of Node tests reads beside the checkout.

use std::path::{Path, PathBuf};

use crate::Project;

/// `None` if a version manager's launcher chooses the program, or the command is the user's own.
pub(super) fn inputs(project: &Project, executable: &Path) -> Option<Vec<PathBuf>> {
    if project.command.is_some() || which::which("node").ok()?.canonicalize().ok()? != executable.canonicalize().ok()? {
        return None;
    }
    let outer = project.root.ancestors().skip(1).map(|folder| folder.join("node_modules"));
    let named: Vec<_> = std::env::var_os("NODE_PATH").iter().flat_map(std::env::split_paths).collect();
    // A runner that is installed for all projects lies in the folder of its package.
    let programs =
        ["vitest", "jest", "mocha"].into_iter().filter_map(|name| which::which(name).ok()?.canonicalize().ok());
    let package =
        |program: PathBuf| program.ancestors().find(|folder| folder.ends_with("node_modules")).map(PathBuf::from);
    let settings = dirs::home_dir().map(|home| home.join(".npmrc"));
    Some(outer.chain(named).chain(programs.filter_map(package)).chain(settings).chain([executable.into()]).collect())
}
