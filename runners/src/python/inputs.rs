//! What a run of Python tests reads beside the checkout.

use std::fs;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use super::interpreter::Interpreter;

/// `None` if the interpreter or a package can change with no sign in any known place.
pub(super) fn inputs(interpreter: &Interpreter) -> Option<Vec<PathBuf>> {
    let Interpreter { program, executable, prefix, scripts, imports, sites, .. } = interpreter;
    // A version manager's shim chooses anew each time.
    if program.canonicalize().ok()? != executable.canonicalize().ok()? {
        return None;
    }
    let installed =
        sites.iter().filter_map(|site| fs::read_dir(site).ok()).flatten().flatten().map(|found| found.path());
    let records = installed.filter(|path| path.extension().is_some_and(|end| end == "dist-info"));
    let editable = records.filter_map(|info| editable_source(&info));
    // The last says which of Poetry's environments is in use.
    let own = [program.clone(), scripts.clone(), prefix.join("pyvenv.cfg"), prefix.with_file_name("envs.toml")];
    Some(own.into_iter().chain(sites.iter().chain(imports).cloned()).chain(editable).collect())
}

/// The folder that a package is imported from in place.
fn editable_source(info: &Path) -> Option<PathBuf> {
    let origin: serde_json::Value = serde_json::from_slice(&fs::read(info.join("direct_url.json")).ok()?).ok()?;
    let path = origin["url"].as_str()?.strip_prefix("file://").filter(|_| origin["dir_info"]["editable"] == true)?;
    Path::new(&*percent_decode_str(path).decode_utf8_lossy()).canonicalize().ok()
}
