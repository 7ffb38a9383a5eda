//! Beacons: keys that a function or a branch reports when it is entered, by the same means as a switch.

use std::ops::Range;

use super::Skeleton;
use crate::placement::{Instrumented, SWITCH, Wrap, splice};

/// The text that reports a key, and where it goes.
#[derive(Clone, Debug)]
pub struct Spot {
    range: Range<usize>,
    before: String,
    after: &'static str,
}

#[derive(Clone, Debug)]
pub struct Beacon {
    pub spot: Spot,
    pub key: u32,
}

impl Spot {
    /// In `before`, [`SWITCH`] stands for the key.
    pub(super) fn new(range: Range<usize>, before: String, after: &'static str) -> Self {
        Self { range, before, after }
    }
}

impl Skeleton {
    /// The file with beacons and no switches.
    pub fn with_beacons(&self, beacons: &[Beacon]) -> Instrumented {
        let (text, stretches) = splice(&self.source.text, Beacon::among(beacons, self.preamble.clone()));
        Instrumented { bytes: self.source.encode(&text), placements: Vec::new(), stretches }
    }
}

impl Beacon {
    /// A beacon goes around the switches of an expression, and after the lines that switches put before a statement.
    pub(crate) fn among(beacons: &[Self], switches: Vec<Wrap>) -> Vec<Wrap> {
        let wrap = |Self { spot, key }: &Self| {
            let before = spot.before.replace(SWITCH, &key.to_string());
            match spot.range.is_empty() {
                true => Wrap::at(spot.range.start, before),
                false => Wrap::around(spot.range.clone(), before, spot.after),
            }
        };
        let (inserted, around): (Vec<_>, Vec<_>) = beacons.iter().partition(|beacon| beacon.spot.range.is_empty());
        around.into_iter().map(wrap).chain(switches).chain(inserted.into_iter().map(wrap)).collect()
    }
}
