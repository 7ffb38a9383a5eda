//! What a run of cargo's tests reads beside the checkout. The lock file stands for the registry's packages.

use std::fs;
use std::path::{Path, PathBuf};

use super::workspace::{Workspace, cargo_home};
use crate::Project;

const SETTINGS: &[&str] = &[".cargo/config.toml", ".cargo/config", "rust-toolchain.toml", "rust-toolchain"];

/// `None` if code from another folder may be built in.
pub(super) fn inputs(project: &Project, workspace: &Workspace) -> Option<Vec<PathBuf>> {
    let folder = project.root.join(&project.folder);
    let around = folder.ancestors().flat_map(|folder| SETTINGS.iter().map(move |name| folder.join(name)));
    let settings: Vec<_> = around.chain(["config.toml", "config"].map(|name| cargo_home().join(name))).collect();
    let redirects = |file: &PathBuf| {
        fs::read_to_string(file).is_ok_and(|text| ["path", "directory", "include"].iter().any(|key| text.contains(key)))
    };
    if !workspace.relocated_manifests.is_empty() || settings.iter().any(redirects) {
        return None;
    }
    let rustup =
        std::env::var_os("RUSTUP_HOME").map(PathBuf::from).or_else(|| Some(dirs::home_dir()?.join(".rustup")))?;
    let toolchains = fs::read_dir(rustup.join("toolchains")).into_iter().flatten().flatten();
    let compilers = toolchains.map(|toolchain| toolchain.path().join("bin"));
    let programs = ["cargo", "rustc", "cc"].into_iter().filter_map(|name| which::which(Path::new(name)).ok());
    Some(settings.into_iter().chain(compilers).chain(programs).chain([rustup.join("settings.toml")]).collect())
}
