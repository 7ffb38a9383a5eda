//! Pairs each definition with its earlier self, wherever in the change that was.

use std::collections::HashMap;

use crate::outline::{Outline, Scope, ScopeKind, Unit};

/// Where a scope came from.
#[derive(Clone, Copy)]
pub(crate) struct Origin<'a> {
    pub scope: &'a Scope,
    pub same_file: bool,
}

#[derive(PartialEq, Eq, Hash)]
struct Likeness<'a> {
    /// Set where the match must be within one file.
    file: Option<usize>,
    kind: ScopeKind,
    name: &'a str,
    units: Vec<(&'a str, &'a str)>,
}

type Rule = for<'a> fn(usize, &'a Scope) -> Option<Likeness<'a>>;

/// From the surest likeness to the loosest. Each earlier scope is claimed once, so a copy is new code.
const RULES: [Rule; 5] = [
    |file, scope| Some(likeness(Some(file), scope, &scope.name, &scope.units)),
    |file, scope| Some(likeness(Some(file), scope, &scope.name, &[])),
    |_, scope| (scope.kind != ScopeKind::File).then(|| likeness(None, scope, scope.short_name(), &scope.units)),
    |_, scope| {
        let body = scope.units.get(scope.header + 1..).filter(|body| !body.is_empty())?;
        (scope.kind != ScopeKind::File).then(|| likeness(None, scope, "", body))
    },
    |_, scope| (scope.kind != ScopeKind::File).then(|| likeness(None, scope, &scope.name, &[])),
];

fn likeness<'a>(file: Option<usize>, scope: &Scope, name: &'a str, units: &'a [Unit]) -> Likeness<'a> {
    Likeness { file, kind: scope.kind, name, units: units.iter().map(Unit::key).collect() }
}

/// For each file's new outline, the origin of each scope. `files` holds the old and the new outline.
pub(crate) fn origins<'a>(files: &[(Option<&'a Outline>, Option<&'a Outline>)]) -> Vec<Vec<Option<Origin<'a>>>> {
    let scopes = |outline: Option<&'a Outline>| outline.map_or(&[][..], |outline| &outline.scopes);
    let mut found: Vec<_> = files.iter().map(|&(_, new)| vec![None; scopes(new).len()]).collect();
    let mut unclaimed: Vec<Option<(usize, &Scope)>> = (files.iter().enumerate())
        .flat_map(|(file, &(old, _))| scopes(old).iter().map(move |scope| Some((file, scope))))
        .collect();
    for rule in RULES {
        let mut offers: HashMap<Likeness, Vec<usize>> = HashMap::new();
        for (offer, entry) in unclaimed.iter().enumerate().rev() {
            if let Some(key) = entry.and_then(|(file, scope)| rule(file, scope)) {
                offers.entry(key).or_default().push(offer);
            }
        }
        for (file, &(_, new)) in files.iter().enumerate() {
            for (scope, origin) in scopes(new).iter().zip(&mut found[file]).filter(|(_, origin)| origin.is_none()) {
                let offer = rule(file, scope).and_then(|key| offers.get_mut(&key)?.pop());
                *origin = (offer.and_then(|offer| unclaimed[offer].take()))
                    .map(|(from, scope)| Origin { scope, same_file: from == file });
            }
        }
    }
    found
}
