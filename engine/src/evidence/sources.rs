//! The text of the change, so that a report needs no checkout.

use std::collections::BTreeMap;

use diffmut_mutators::Account;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag};

use crate::change::{Change, File};
use crate::plain_text;
use crate::scope::Class;

/// Files without mutants are left out once the texts add up to this.
const MOST_BYTES: usize = 2 << 20;

/// A changed file of code. Other files, which may hold secrets, are never stored.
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

    fn of(file: &File) -> Self {
        let [old, new] = [&file.changed.old, &file.changed.new].map(|bytes| bytes.as_deref().unwrap_or_default());
        let (mut old, mut text, mut offsets) = (plain_text(old), plain_text(new), BTreeMap::new());
        if let (Some(analysis), Class::Source(language)) = (&file.analysis, file.changed.class) {
            let source = analysis.source();
            let edges = analysis.mutants.iter().flat_map(|mutant| [mutant.range.start, mutant.range.end]);
            offsets.extend(edges.map(|at| (source.offset_on_disk(at), at)).filter(|(on_disk, at)| on_disk != at));
            text.clone_from(&source.text);
            old = file.changed.old.as_ref().and_then(|bytes| language.decode(bytes)).map_or(old, |old| old.text);
        }
        Self { path: file.changed.path.clone(), edits: edits(&old, &text), text, offsets }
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

pub(crate) fn sources(change: &Change) -> Vec<SourceRecord> {
    let has_mutants = |file: &File| file.analysis.as_ref().is_some_and(|analysis| !analysis.mutants.is_empty());
    let is_worth_reading = |file: &File| match file.changed.class {
        Class::Source(_) | Class::Unsupported(_) => file.record.account != Some(Account::Inert) || !file.changed.exists,
        Class::Test(_) => !change.base.everything,
        Class::Excluded(_) | Class::Submodule | Class::NotCode => false,
    };
    let mut room = MOST_BYTES;
    let mut fits = |file: &File| {
        let size = [&file.changed.old, &file.changed.new].into_iter().flatten().map(Vec::len).sum();
        room.checked_sub(size).map(|left| room = left).is_some()
    };
    let kept = change.files.iter().filter(|file| has_mutants(file) || (is_worth_reading(file) && fits(file)));
    kept.map(SourceRecord::of).collect()
}
