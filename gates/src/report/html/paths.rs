//! Lays out the paths from entry points to changed functions as a tree that grows to the right.

use std::cmp::Reverse;

use diffmut_engine::evidence::{EntryRecord, EntryStatus, Evidence, FunctionRecord, Reach};

/// The picture shows those that are worst off; the table below it has all.
const MOST_FUNCTIONS: usize = 40;
const LONGEST_LABEL: usize = 34;
/// In pixels.
const LETTER: f64 = 7.3;
const ROW: usize = 48;
const GAP: usize = 36;
const PADDING: usize = 12;

#[derive(Default)]
pub(super) struct Node<'a> {
    pub name: &'a str,
    pub label: String,
    /// Below the label: what kind of entry point it is, or how the function is reached.
    pub caption: String,
    pub class: &'static str,
    pub file: Option<&'a str>,
    pub x: usize,
    pub y: usize,
    pub width: usize,
    /// The line that leads to it, as an SVG path.
    pub edge: String,
    /// The best reach of the functions that it leads to.
    pub way: Option<Reach>,
    steps: &'a [String],
    parent: Option<usize>,
}

#[derive(Default)]
pub(super) struct Picture<'a> {
    pub nodes: Vec<Node<'a>>,
    pub width: usize,
    pub height: usize,
    pub left_out: usize,
}

pub(super) fn reach_class(reach: &Reach) -> &'static str {
    match reach {
        Reach::Exercised => "caught",
        Reach::Wired => "waived",
        Reach::Unknown => "unknown",
        Reach::Unwired => "survived",
    }
}

pub(super) fn entry_class(entry: &EntryRecord) -> &'static str {
    match entry.status {
        EntryStatus::Ok => "entry",
        EntryStatus::Untested | EntryStatus::Broken if !entry.broken_at_base => "survived",
        _ => "unknown",
    }
}

/// The end of a name says the most.
fn shortened(name: &str) -> String {
    match name.chars().count().saturating_sub(LONGEST_LABEL) {
        0 => name.into(),
        extra => std::iter::once('…').chain(name.chars().skip(extra + 1)).collect(),
    }
}

impl<'a> Node<'a> {
    fn new(name: &'a str) -> Self {
        Self { name, label: shortened(name), class: "plain", ..Self::default() }
    }

    fn of_entry(entry: &'a EntryRecord) -> Self {
        let status = if entry.status == EntryStatus::Ok { String::new() } else { format!(", {}", entry.status.name()) };
        let caption = format!("{}{status}", entry.kind.name());
        Self { caption, class: entry_class(entry), file: Some(&entry.file), ..Self::new(&entry.name) }
    }

    fn of_function(function: &'a FunctionRecord) -> Self {
        let (caption, class) = (function.reach.name().into(), reach_class(&function.reach));
        Self { caption, class, file: Some(&function.file), ..Self::new(&function.name) }
    }
}

impl<'a> Picture<'a> {
    pub fn of(evidence: &'a Evidence) -> Self {
        let mut functions: Vec<_> = evidence.functions.iter().collect();
        functions.sort_by_key(|function| Reverse(function.reach));
        let mut picture = Self { left_out: functions.len().saturating_sub(MOST_FUNCTIONS), ..Self::default() };
        functions.truncate(MOST_FUNCTIONS);
        // Sorted paths visit each branch of the tree in one go.
        functions.sort_by_key(|function| &function.path);
        let is_drawn =
            |entry: &EntryRecord| functions.iter().any(|function| function.path.first() == Some(&entry.name));
        let faulty = evidence.entry_points.iter().filter(|entry| entry.status != EntryStatus::Ok && !is_drawn(entry));
        picture.nodes.extend(faulty.take(MOST_FUNCTIONS).map(Node::of_entry));
        functions.into_iter().for_each(|function| picture.add(evidence, function));
        picture.arrange();
        picture
    }

    fn add(&mut self, evidence: &'a Evidence, function: &'a FunctionRecord) {
        let mut parent = None;
        for (depth, name) in function.path.iter().enumerate() {
            let steps = &function.path[..=depth];
            let at = self.nodes.iter().position(|node| node.steps == steps).unwrap_or_else(|| {
                let entry = evidence.entry_points.iter().find(|entry| depth == 0 && entry.name == *name);
                let changed = || evidence.functions.iter().find(|other| other.name == *name).map(Node::of_function);
                let node = entry.map(Node::of_entry).or_else(changed).unwrap_or_else(|| Node::new(name));
                self.nodes.push(Node { steps, parent, ..node });
                self.nodes.len() - 1
            });
            let way = &mut self.nodes[at].way;
            (*way, parent) = (Some(way.map_or(function.reach, |way| way.min(function.reach))), Some(at));
        }
        if function.path.is_empty() {
            const NOWHERE: &str = "no known path";
            let parent = self.nodes.iter().position(|node| node.class == "nowhere").unwrap_or_else(|| {
                self.nodes.push(Node { class: "nowhere", ..Node::new(NOWHERE) });
                self.nodes.len() - 1
            });
            self.nodes.push(Node { parent: Some(parent), way: Some(function.reach), ..Node::of_function(function) });
        }
    }

    /// A node stands to the right of its parent, and on its row if it is the first child.
    fn arrange(&mut self) {
        for at in 0..self.nodes.len() {
            let (earlier, rest) = self.nodes.split_at_mut(at);
            let node = &mut rest[0];
            node.width = (node.label.chars().count().max(node.caption.len()) as f64 * LETTER) as usize + 2 * PADDING;
            if node.parent.is_none_or(|parent| parent + 1 != at) {
                self.height += ROW;
            }
            (node.x, node.y) = (1, self.height - ROW / 2);
            if let Some(parent) = node.parent.map(|parent| &earlier[parent]) {
                let (x, y) = (parent.x + parent.width, parent.y);
                let (middle, end) = (x + GAP / 2, x + GAP);
                (node.x, node.edge) = (end, format!("M{x} {y}H{middle}V{}H{end}", node.y));
            }
            self.width = self.width.max(node.x + node.width + 1);
        }
    }
}
