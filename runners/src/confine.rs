//! Keeps a mutant's writes and signals to itself, where the system allows: a flipped `dry_run` deletes for real.

use std::path::{Path, PathBuf};

#[cfg(target_os = "linux")]
mod system {
    use std::path::PathBuf;

    use landlock::{
        ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope,
        path_beneath_rules,
    };

    /// The first version of Landlock forbids moving a file between folders, which ordinary tests do.
    pub fn confinement_available() -> bool {
        let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        strict.handle_access(AccessFs::from_all(ABI::V2)).and_then(Ruleset::create).is_ok()
    }

    pub fn restrict_this_thread(writable: &[PathBuf]) -> anyhow::Result<()> {
        let writes = AccessFs::from_write(ABI::V3);
        let ruleset = Ruleset::default().handle_access(writes)?.scope(Scope::Signal)?.create()?;
        ruleset.add_rules(path_beneath_rules(writable, writes))?.restrict_self()?;
        Ok(())
    }

    /// Also forbids TCP. It fails where the system cannot enforce all of that.
    pub fn isolate_this_thread(writable: &[PathBuf]) -> anyhow::Result<()> {
        let (strict, writes) =
            (Ruleset::default().set_compatibility(CompatLevel::HardRequirement), AccessFs::from_write(ABI::V3));
        let ruleset = strict.handle_access(writes)?.handle_access(AccessNet::from_all(ABI::V4))?.create()?;
        let ruleset = ruleset.set_compatibility(CompatLevel::BestEffort);
        ruleset.add_rules(path_beneath_rules(writable, writes))?.restrict_self()?;
        Ok(())
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub fn confinement_available() -> bool {
        false
    }

    pub fn isolate_this_thread(_: &[std::path::PathBuf]) -> anyhow::Result<()> {
        anyhow::bail!("this system has no Landlock")
    }

    pub fn restrict_this_thread(_: &[std::path::PathBuf]) -> anyhow::Result<()> {
        Ok(())
    }
}

pub use system::confinement_available;
pub(crate) use system::{isolate_this_thread, restrict_this_thread};

/// The places that any test may write to: devices, temporary folders and tool caches, less the `protected` ones.
pub(crate) fn common_ground(protected: &[&Path]) -> Vec<PathBuf> {
    let fixed = ["/dev", "/proc", "/tmp", "/var/tmp", "/run/lock"].map(PathBuf::from);
    let folders = fixed.into_iter().chain([std::env::temp_dir()]).chain(dirs::cache_dir());
    folders.filter_map(|folder| folder.canonicalize().ok()).flat_map(|folder| around(folder, protected)).collect()
}

/// A rule covers all below it, so a folder that holds something protected is granted by its other entries.
fn around(folder: PathBuf, protected: &[&Path]) -> Vec<PathBuf> {
    if protected.iter().any(|path| folder.starts_with(path)) || folder.is_symlink() {
        return Vec::new();
    }
    if !protected.iter().any(|path| path.starts_with(&folder)) {
        return vec![folder];
    }
    // Whatever lies beside a checkout in a temporary folder is as much the user's as the checkout.
    let apart = |entry: &PathBuf| !protected.iter().any(|path| path.starts_with(entry)) && !entry.is_symlink();
    let entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    entries.filter(|entry| apart(entry) && entry.to_str().is_some()).take(500).collect()
}
