//! What cargo says of a workspace, and what must be changed for a copy of it to build.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use cargo_metadata::{DependencyKind, Metadata, Package};

use crate::Project;

#[derive(Clone)]
pub(super) struct Workspace {
    packages: Vec<Package>,
    /// The user's own build folder.
    pub target: PathBuf,
    pub lock_file: PathBuf,
    /// Manifests whose paths out of the checkout are made absolute, by path from the root.
    pub relocated_manifests: Vec<(PathBuf, Arc<[u8]>)>,
    /// Cargo's settings in folders above the checkout, the outermost first.
    pub configurations_above: Vec<PathBuf>,
}

impl Workspace {
    pub fn read(project: &Project) -> Result<Self> {
        let output = Command::new("cargo")
            .args(["metadata", "--no-deps", "--format-version=1", "--offline"])
            .current_dir(project.root.join(&project.folder))
            .stdin(Stdio::null())
            .output()
            .context("cannot run cargo; install Rust, or put cargo on PATH")?;
        ensure!(
            output.status.success(),
            "cargo cannot read the workspace; mend it:\n{}",
            String::from_utf8_lossy(&output.stderr)
        );
        let metadata: Metadata = serde_json::from_slice(&output.stdout).context("cargo's metadata cannot be read")?;
        let root_manifest = metadata.workspace_root.join("Cargo.toml").into_std_path_buf();
        let manifests = metadata.packages.iter().map(|package| package.manifest_path.clone().into_std_path_buf());
        let manifests: HashSet<_> = manifests.chain([root_manifest]).collect();
        let above = project
            .root
            .ancestors()
            .skip(1)
            .map(|folder| folder.join(".cargo"))
            .filter(|folder| *folder != cargo_home());
        let mut configurations_above: Vec<_> =
            above.map(|folder| folder.join("config.toml")).filter(|file| file.exists()).collect();
        configurations_above.reverse();
        Ok(Self {
            target: metadata.build_directory.unwrap_or(metadata.target_directory).into(),
            lock_file: metadata.workspace_root.join("Cargo.lock").into(),
            relocated_manifests: manifests.iter().filter_map(|manifest| relocate(&project.root, manifest)).collect(),
            packages: metadata.packages,
            configurations_above,
        })
    }

    pub fn member_names(&self) -> Vec<String> {
        self.packages.iter().map(|package| package.name.to_string()).collect()
    }

    /// Build scripts and procedural macros have run before any switch is set, and so has all that they use. Nor does
    /// a package outside the workspace get the runtime.
    pub fn runs_at_build_time(&self, file: &Path) -> bool {
        let folder = |package: &&Package| package.manifest_path.parent().map(|folder| folder.as_std_path().to_owned());
        let holders =
            self.packages.iter().filter(|package| folder(package).is_some_and(|folder| file.starts_with(folder)));
        let Some(owner) = holders.max_by_key(folder) else { return true };
        let nearest = file.ancestors().find(|folder| folder.join("Cargo.toml").exists());
        let is_script = owner.targets.iter().any(|target| target.is_custom_build() && target.src_path == file);
        is_script || nearest != folder(&owner).as_deref() || self.serves_the_build(owner, 0)
    }

    fn serves_the_build(&self, package: &Package, depth: usize) -> bool {
        let uses =
            self.packages.iter().flat_map(|user| user.dependencies.iter().map(move |dependency| (user, dependency)));
        let mut uses = uses.filter(|(_, dependency)| dependency.path.is_some() && dependency.name == *package.name);
        package.targets.iter().any(|target| target.is_proc_macro())
            || uses.any(|(user, dependency)| match dependency.kind {
                DependencyKind::Build => true,
                DependencyKind::Normal => depth < self.packages.len() && self.serves_the_build(user, depth + 1),
                _ => false,
            })
    }
}

/// A manifest in which each `path` means, from a copy, what it meant from the checkout; `None` if it already does.
fn relocate(root: &Path, manifest: &Path) -> Option<(PathBuf, Arc<[u8]>)> {
    fn visit(table: &mut toml::Table, folder: &Path, root: &Path) -> bool {
        let mut changed = false;
        for (key, value) in table {
            match value {
                toml::Value::Table(inner) => changed |= visit(inner, folder, root),
                toml::Value::String(path) if key == "path" => {
                    if let Some(outside) = folder.join(&path).canonicalize().ok().filter(|path| !path.starts_with(root))
                    {
                        (*path, changed) = (outside.to_string_lossy().into_owned(), true);
                    }
                }
                _ => {}
            }
        }
        changed
    }
    let mut table: toml::Table = fs::read_to_string(manifest).ok()?.parse().ok()?;
    let path =
        manifest.strip_prefix(root).ok().filter(|_| visit(&mut table, manifest.parent().unwrap_or(root), root))?;
    Some((path.into(), table.to_string().into_bytes().into()))
}

pub(super) fn cargo_home() -> PathBuf {
    std::env::var_os("CARGO_HOME").map_or_else(|| dirs::home_dir().unwrap_or_default().join(".cargo"), PathBuf::from)
}

/// What cargo writes to in its home, which also holds programs and credentials that stay out of reach.
pub(super) fn cargo_caches() -> Vec<PathBuf> {
    ["registry", "git", ".package-cache", ".package-cache-mutate", ".global-cache"]
        .map(|name| cargo_home().join(name))
        .into()
}
