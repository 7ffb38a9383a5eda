//! Puts diffmut's part into a file's text, or takes it out, and leaves the rest alone.

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Map, Value};

/// A whole file is ours for as long as it says so.
const SIGNATURE: &str = "diffmut init wrote this file";

pub(super) enum Part {
    /// Keys and hook entries in a JSON file.
    Json(Value),
    /// Lines between two comments, which open and close as given.
    Section {
        text: String,
        comment: (&'static str, &'static str),
    },
    Whole(String),
    /// Lines at the top of a shell script, where no `exit` of the user's can skip them.
    Script(&'static str),
}

impl Part {
    /// The new text; empty if nothing is left.
    pub fn apply(&self, old: &str, remove: bool) -> Result<String> {
        match self {
            Self::Json(ours) => json(old, ours, remove),
            Self::Section { text, comment } => section(old, (!remove).then_some(text), *comment),
            Self::Script(text) => script(old, (!remove).then(|| text.to_string()).as_ref()),
            Self::Whole(_) if !old.is_empty() && !old.contains(SIGNATURE) => Ok(old.into()),
            Self::Whole(text) => Ok(if remove { String::new() } else { text.clone() }),
        }
    }
}

fn section(old: &str, text: Option<&String>, (open, close): (&str, &str)) -> Result<String> {
    let [begin, end] = ["begin", "end"].map(|edge| format!("{open} diffmut: {edge}{close}"));
    let ours = text.map(|text| format!("{begin}\n{text}{end}\n"));
    let (before, after) = match old.split_once(&begin).map(|(before, rest)| (before, rest.split_once(&end))) {
        Some((before, Some((_, after)))) => (before, after.strip_prefix('\n').unwrap_or(after)),
        Some((_, None)) => bail!("it has `{begin}` but no `{end}` after it; put that line back, or delete the first"),
        // One line break, which removal takes away again, so that the file ends as it did.
        None if old.is_empty() => return Ok(ours.unwrap_or_default()),
        None => return Ok(ours.map_or(old.into(), |ours| format!("{old}\n{ours}"))),
    };
    Ok(match ours {
        Some(ours) => format!("{before}{ours}{after}"),
        None if after.is_empty() => before.strip_suffix('\n').unwrap_or(before).into(),
        None => format!("{before}{after}"),
    })
}

fn script(old: &str, text: Option<&String>) -> Result<String> {
    const BARE: &str = "#!/bin/sh";
    let (first, rest) = if old.is_empty() { (BARE, "") } else { old.split_once('\n').unwrap_or((old, "")) };
    let is_shell = |word: &str| ["sh", "bash", "dash", "ksh", "zsh"].contains(&word);
    if !first.starts_with("#!") || !first.split(['/', ' ']).any(is_shell) {
        ensure!(text.is_none(), "it does not start with a shell's `#!` line; have it call `diffmut pre-push` yourself");
        return Ok(old.into());
    }
    let rest = match rest.contains("# diffmut: begin") {
        true => section(rest, text, ("#", ""))?,
        false if text.is_none() => return Ok(old.into()),
        false => section("", text, ("#", ""))? + rest,
    };
    Ok(if first == BARE && rest.is_empty() { String::new() } else { format!("{first}\n{rest}") })
}

fn json(old: &str, ours: &Value, remove: bool) -> Result<String> {
    let before: Value = match old.trim() {
        "" => Map::new().into(),
        _ => serde_json::from_str(old).context("it is not plain JSON; mend it, or take its comments out")?,
    };
    let mut value = before.clone();
    if remove {
        take_out(&mut value, ours)
    } else {
        put_in(&mut value, ours, "the top level")?
    };
    if value == before {
        return Ok(old.into());
    }
    if value.as_object().is_some_and(|rest| rest.keys().all(|key| key == "version" && ours.get(key).is_some())) {
        return Ok(String::new());
    }
    let indent = old.lines().nth(1).map(|line| &line[..line.len() - line.trim_start().len()]).filter(|i| !i.is_empty());
    let mut text = Vec::new();
    value.serialize(&mut Serializer::with_formatter(
        &mut text,
        PrettyFormatter::with_indent(indent.unwrap_or("  ").as_bytes()),
    ))?;
    Ok(String::from_utf8(text)? + "\n")
}

/// Also where the user has since given it a path or another timeout.
fn is_our_handler(entry: &Value) -> bool {
    let words = entry["command"].as_str().and_then(shlex::split).unwrap_or_default();
    matches!(&words[..], [program, first, ..] if program.rsplit('/').next() == Some("diffmut") && first == "hook")
}

fn holds_our_handler(entry: &Value) -> bool {
    is_our_handler(entry) || entry["hooks"].as_array().is_some_and(|group| group.iter().any(is_our_handler))
}

/// What the user has already set wins.
fn put_in(target: &mut Value, ours: &Value, name: &str) -> Result<()> {
    match (target, ours) {
        (Value::Object(target), Value::Object(ours)) => {
            for (key, value) in ours {
                match target.get_mut(key).filter(|existing| !existing.is_null()) {
                    None => _ = target.insert(key.clone(), value.clone()),
                    Some(_) if key == "diffmut" => {}
                    Some(existing) => put_in(existing, value, &format!("`{key}`"))?,
                }
            }
        }
        (Value::Array(target), Value::Array(_)) if target.iter().any(holds_our_handler) => {}
        (Value::Array(target), Value::Array(ours)) => target.extend(ours.iter().cloned()),
        (_, Value::Object(_)) => bail!("{name} should be an object; mend it"),
        (_, Value::Array(_)) => bail!("{name} should be a list; mend it"),
        _ => {}
    }
    Ok(())
}

fn take_out(target: &mut Value, ours: &Value) {
    match target {
        Value::Object(fields) => fields.retain(|key, value| {
            let Some(ours) = ours.get(key) else { return true };
            let was_empty = is_empty(value);
            take_out(value, ours);
            key != "diffmut" && (was_empty || !is_empty(value))
        }),
        Value::Array(entries) => entries.retain_mut(|entry| {
            let was_ours = holds_our_handler(entry);
            let group = entry.get_mut("hooks").and_then(Value::as_array_mut);
            let others_left = group.is_some_and(|group| {
                group.retain(|handler| !is_our_handler(handler));
                !group.is_empty()
            });
            !was_ours || others_left
        }),
        _ => {}
    }
}

fn is_empty(value: &Value) -> bool {
    value.as_object().is_some_and(Map::is_empty) || value.as_array().is_some_and(Vec::is_empty)
}
