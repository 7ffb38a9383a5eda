//! Takes files out of a tree, for a copy of the checkout as it was before they came.

use std::path::Path;

use crate::tree::Tree;

impl Tree {
    /// Leaves out a file, and the folders that held nothing else: an empty one can still be imported.
    pub fn omit(&mut self, file: &Path) {
        for path in file.ancestors().filter(|path| path.parent().is_some()) {
            let next = self.entries.range(path.to_owned()..).find(|(other, _)| *other != path);
            if next.is_some_and(|(other, _)| other.starts_with(path)) {
                return;
            }
            self.entries.remove(path);
        }
    }
}
