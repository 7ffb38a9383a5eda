//! The text of the change, so that a report needs no checkout.

use std::collections::BTreeMap;
use std::path::Path;

use diffmut_mutators::{Account, Language};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag};

use super::MutantRecord;
use crate::change::{Change, File};
use crate::scope::Class;

/// Files without mutants are left out once the texts add up to this.
const MOST_BYTES: usize = 2 << 20;

/// A file of code that changed or has mutants. Other files, which may hold secrets, are never stored.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SourceRecord {
    pub path: String,
    /// All of it, as the run saw it.
    pub text: String,
    pub edits: Vec<Edit>,
    /// Where the file is not in UTF-8: from each mutant's `start` and `end` to that place in `text`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub offsets: BTreeMap<usize, usize>,
}

/// From `line` on, `added` lines stand in place of the `removed` ones.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Edit {
    pub line: usize,
    pub added: usize,
    pub removed: Vec<String>,
}

impl SourceRecord {
    /// The place in `text` of a byte on disk.
    pub fn offset(&self, on_disk: usize) -> usize {
        self.text.floor_char_boundary(self.offsets.get(&on_disk).copied().unwrap_or(on_disk))
    }

    /// `old` is `None` for a file that the change leaves alone.
    fn of(path: &str, old: Option<&[u8]>, new: &[u8], mutants: &[&MutantRecord]) -> Self {
        let decode = |bytes: &[u8]| {
            Language::of(path).decode(bytes).map_or_else(|| String::from_utf8_lossy(bytes).into(), |source| source.text)
        };
        let text = decode(new);
        let edges = mutants.iter().filter(|_| text.as_bytes() != new).flat_map(|mutant| [mutant.start, mutant.end]);
        let offsets = edges.filter_map(|edge| Some((edge, decode(new.get(..edge)?).len()))).collect();
        Self { path: path.into(), edits: old.map(|old| edits(&decode(old), &text)).unwrap_or_default(), text, offsets }
    }
}

fn edits(old: &str, new: &str) -> Vec<Edit> {
    let [old, new] = [old, new].map(|text| text.trim_start_matches('\u{feff}').lines().collect::<Vec<_>>());
    // Past the deadline the edits are still right, only coarser.
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(1);
    let steps = similar::capture_diff_slices_deadline(Algorithm::Patience, &old, &new, Some(deadline));
    let changes = steps.iter().map(|step| step.as_tag_tuple()).filter(|(tag, ..)| *tag != DiffTag::Equal);
    let edit = |(_, removed, added): (_, std::ops::Range<usize>, std::ops::Range<usize>)| Edit {
        line: added.start + 1,
        added: added.len(),
        removed: old[removed].iter().map(|line| line.to_string()).collect(),
    };
    changes.map(edit).collect()
}

pub(crate) fn sources(root: &Path, change: &Change, mutants: &[MutantRecord]) -> Vec<SourceRecord> {
    let mut mutated = BTreeMap::<_, Vec<_>>::new();
    mutants.iter().for_each(|mutant| mutated.entry(mutant.file.as_str()).or_default().push(mutant));
    let is_worth_reading = |file: &File| match file.changed.class {
        Class::Source(_) | Class::Unsupported(_) => file.record.account != Some(Account::Inert) || !file.changed.exists,
        Class::Test(_) => !change.base.everything,
        Class::Excluded(_) | Class::Submodule | Class::NotCode => false,
    };
    let (mut sources, mut room) = (Vec::new(), MOST_BYTES);
    for file in &change.files {
        let [old, new] = [&file.changed.old, &file.changed.new].map(|bytes| bytes.as_deref().unwrap_or_default());
        let own = mutated.remove(file.changed.path.as_str()).unwrap_or_default();
        if !own.is_empty() || (is_worth_reading(file) && old.len() + new.len() <= room) {
            room = room.saturating_sub(old.len() + new.len());
            sources.push(SourceRecord::of(&file.changed.path, Some(old), new, &own));
        }
    }
    // Weakened tests leave mutants in files that did not change.
    for (path, own) in mutated {
        sources.extend(std::fs::read(root.join(path)).map(|content| SourceRecord::of(path, None, &content, &own)));
    }
    sources
}
