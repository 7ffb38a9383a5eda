//! `diffmut review rules`: whole sections of the project's instructions for agents.

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};
use diffmut_engine::{Misuse, plain_text};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use serde::Serialize;

const FILES: &[&str] = &["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"];

#[derive(Clone, Debug, Serialize)]
pub struct Section {
    pub file: &'static str,
    pub title: String,
    /// From its heading to the next that is no deeper.
    pub text: String,
}

fn headings(text: &str) -> Vec<(HeadingLevel, String, Range<usize>)> {
    let (mut found, mut inside) = (Vec::new(), false);
    for (event, range) in Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { level, .. }) => {
                found.push((level, String::new(), range));
                inside = true;
            }
            Event::End(TagEnd::Heading(_)) => inside = false,
            Event::Text(part) | Event::Code(part) if inside => found.last_mut().expect("it was pushed").1 += &part,
            _ => {}
        }
    }
    found
}

/// Every section, in order. A file that is a link to another adds none.
pub fn all(root: &Path) -> Vec<Section> {
    let mut sections = Vec::<Section>::new();
    for &file in FILES {
        let text = plain_text(&std::fs::read(root.join(file)).unwrap_or_default());
        let headings = headings(&text);
        for (at, (level, title, range)) in headings.iter().enumerate() {
            let end =
                headings[at + 1..].iter().find(|(next, ..)| next <= level).map_or(text.len(), |next| next.2.start);
            let text = text[range.start..end].trim_end().to_owned();
            if !sections.iter().any(|section| section.text == text) {
                sections.push(Section { file, title: title.clone(), text });
            }
        }
    }
    sections
}

/// A title matches whole, or else in part, in any case.
pub fn titled(root: &Path, titles: &[String]) -> Result<Vec<Section>> {
    let (all, mut found) = (all(root), Vec::<Section>::new());
    for title in titles {
        let wanted = title.trim_start_matches('#').trim().replace('`', "").to_lowercase();
        let matching = |test: &dyn Fn(&str) -> bool| {
            Some(all.iter().filter(|section| test(&section.title.to_lowercase())).collect::<Vec<_>>())
                .filter(|m| !m.is_empty())
        };
        let absent =
            || Misuse(format!("CLAUDE.md and AGENTS.md have no section `{title}`; `diffmut review rules` lists them"));
        for section in matching(&|title| title == wanted)
            .or_else(|| matching(&|title| title.contains(&wanted)))
            .with_context(absent)?
        {
            if !found.iter().any(|outer| outer.text.contains(&section.text)) {
                found.push(section.clone());
            }
        }
    }
    Ok(found)
}
