//! `diffmut demo`: the main job on a built-in change, in a repository that lasts as long as the run.

use std::fs;
use std::path::Path;

use anyhow::Result;
use diffmut_engine::{Scope, Workspace};
use diffmut_gates::Exit;
use diffmut_runners::Cache;

macro_rules! files {
    ($version:literal: $($path:literal),*) => {
        &[$(($path, include_str!(concat!("../corpus/demo/", $version, "/", $path)))),*]
    };
}

const BASE: &[(&str, &str)] = files!("base": "shop/__init__.py", "shop/fees.py", "tests/test_fees.py");
const CHANGE: &[(&str, &str)] = files!("change": "shop/fees.py", "tests/test_fees.py");

pub fn run(verify: impl FnOnce(&Workspace, Scope) -> Result<Exit>) -> Result<Exit> {
    let folder = tempfile::Builder::new().prefix("shop-").tempdir()?;
    write(folder.path(), BASE)?;
    Workspace::commit_sample(folder.path())?;
    write(folder.path(), CHANGE)?;
    eprintln!("A sample change makes delivery free from 50 up. Its tests pass. Do they check it?\n");
    let workspace = Workspace::open(folder.path(), Cache::locate()?, false)?;
    let exit = verify(&workspace, Scope::Branch);
    workspace.cache.clean(Some(&workspace.root))?;
    // Finding the sample's gap is the demo's success.
    exit.map(|exit| if exit == Exit::Fail { Exit::Pass } else { Exit::Incomplete })
}

fn write(root: &Path, files: &[(&str, &str)]) -> Result<()> {
    for (path, content) in files {
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap_or(root))?;
        fs::write(path, content)?;
    }
    Ok(())
}
