//! Pairs a new file with the deleted one that it mostly is.

use std::collections::{HashMap, HashSet};
use std::mem::discriminant;

use super::ChangedFile;

/// A line in more files than this says nothing about any of them.
const COMMON_LINE: usize = 20;

fn lines(content: &Option<Vec<u8>>) -> HashSet<&[u8]> {
    let lines = content.iter().flat_map(|content| content.split(|&byte| byte == b'\n'));
    lines.map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).collect()
}

pub(super) fn pair(files: &mut Vec<ChangedFile>) {
    let pairs = likely_pairs(files);
    let mut taken = HashSet::new();
    for (new, old) in pairs {
        if files[new].renamed_from.is_none() && taken.insert(files[old].path.clone()) {
            (files[new].old, files[new].existed) = (files[old].old.take(), true);
            files[new].renamed_from = Some(files[old].path.clone());
        }
    }
    files.retain(|file| !taken.contains(&file.path));
}

/// New and deleted files that share at least half their lines, the most alike first.
fn likely_pairs(files: &[ChangedFile]) -> Vec<(usize, usize)> {
    let deleted = files.iter().enumerate().filter(|(_, file)| !file.exists);
    let deleted: HashMap<_, _> = deleted.map(|(index, file)| (index, lines(&file.old))).collect();
    let mut holders: HashMap<&[u8], Vec<usize>> = HashMap::new();
    for (&index, lines) in &deleted {
        lines.iter().for_each(|line| holders.entry(line).or_default().push(index));
    }
    let mut scored = Vec::new();
    for (new, file) in files.iter().enumerate().filter(|(_, file)| !file.existed && !deleted.is_empty()) {
        let own = lines(&file.new);
        let telling = own.iter().filter_map(|line| holders.get(line)).filter(|holders| holders.len() <= COMMON_LINE);
        for old in telling.flatten().copied().collect::<HashSet<_>>() {
            let percent = 200 * own.intersection(&deleted[&old]).count() / (own.len() + deleted[&old].len());
            // Code that moves in from where it was never judged is new.
            if percent >= 50 && discriminant(&file.class) == discriminant(&files[old].class) {
                scored.push((std::cmp::Reverse(percent), new, old));
            }
        }
    }
    scored.sort();
    scored.into_iter().map(|(_, new, old)| (new, old)).collect()
}
