//! Finds changed code of which the environment holds an installed copy, which tests would import in its place.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::Python;
use super::interpreter::Interpreter;
use crate::Project;

/// The top-level packages and modules that changed and are installed.
pub(super) fn changed_packages(project: &Project, interpreter: &Interpreter) -> BTreeSet<PathBuf> {
    let holds = |folder: &Path, name: &str| project.root.join(folder).join(name).exists();
    let is_source_root = |folder: &Path| {
        let marked = Python::MARKERS.iter().any(|marker| holds(folder, marker));
        marked || ["src", "lib", "python"].iter().any(|name| folder.ends_with(name))
    };
    let installed = installed_from_disk(interpreter);
    let is_installed = |path: &&Path| path.file_name().is_some_and(|name| installed.contains(&*name.to_string_lossy()));
    let is_regular = |path: &&Path| path.extension().is_some_and(|end| end == "py") || holds(path, "__init__.py");
    let candidates = project.changed_files.iter().flat_map(|file| Path::new(file).ancestors());
    let at_top = candidates.filter(is_installed).filter(|path| path.parent().is_some_and(is_source_root));
    at_top.filter(is_regular).map(Path::to_owned).collect()
}

/// Top-level names from a local folder or wheel. A project's own `src/redis` is not the `redis` from an index.
fn installed_from_disk(interpreter: &Interpreter) -> BTreeSet<String> {
    let entries = interpreter.sites.iter().filter_map(|site| fs::read_dir(site).ok()).flatten().flatten();
    let records = entries.map(|entry| entry.path()).filter_map(|info| {
        fs::read_to_string(info.join("direct_url.json")).ok().filter(|origin| origin.contains("file://"))?;
        fs::read_to_string(info.join("RECORD")).ok()
    });
    let names = |record: String| -> Vec<String> {
        record.lines().filter_map(|line| line.split(['/', ',']).next()).map(String::from).collect()
    };
    records.flat_map(names).collect()
}
