//! What the `mod` declarations that lead to a file say about it.

use std::fs;
use std::path::Path;

/// The `cfg` attributes on the way from a crate's root to `file`, the innermost first.
pub fn module_attributes(file: &Path) -> Vec<String> {
    let mut attributes = Vec::new();
    let mut module =
        if file.ends_with("mod.rs") { file.parent().unwrap_or(file).to_owned() } else { file.with_extension("") };
    while let (Some(name), Some(folder)) = (module.file_name().and_then(|name| name.to_str()), module.parent()) {
        if module.join("Cargo.toml").exists() {
            break;
        }
        let parents =
            [folder.with_extension("rs"), folder.join("mod.rs"), folder.join("lib.rs"), folder.join("main.rs")];
        for text in parents.iter().filter_map(|parent| fs::read_to_string(parent).ok()) {
            let Some((before, _)) = text.split_once(&format!("mod {name};")) else { continue };
            let own = before.rsplit([';', '}']).next().unwrap_or_default();
            let found = own
                .split("#[")
                .skip(1)
                .filter_map(|rest| rest.split_once(")]"))
                .filter(|(inside, _)| inside.starts_with("cfg("));
            attributes.extend(found.map(|(inside, _)| format!("#[{inside})]")));
        }
        module = folder.to_owned();
    }
    attributes
}
