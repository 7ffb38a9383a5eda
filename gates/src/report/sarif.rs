//! SARIF 2.1.0, as GitHub's code scanning reads it.

use std::collections::BTreeMap;

use anyhow::Result;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Place, Remark, Report};

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";
/// GitHub refuses a run with more.
const MOST_RESULTS: usize = 25_000;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// Square brackets would make a link.
fn message(remark: &Remark) -> Value {
    json!({ "text": remark.message().replace('[', "\\[").replace(']', "\\]") })
}

fn result(remark: &Remark) -> Option<Value> {
    let Place { file, start, end } = remark.place.as_ref()?;
    let mut region = json!({ "startLine": start.line, "endLine": end.line });
    if (start.line, start.column) != (end.line, end.column) {
        (region["startColumn"], region["endColumn"]) = (start.column.into(), end.column.into());
    }
    Some(json!({
        "ruleId": remark.rule,
        "level": remark.level.name(),
        "message": message(remark),
        "locations": [{ "physicalLocation": { "artifactLocation": { "uri": utf8_percent_encode(file, RESERVED).to_string() }, "region": region } }],
        "partialFingerprints": { "primaryLocationLineHash": format!("{}:1", remark.fingerprint) },
    }))
}

pub(super) fn render(report: &Report) -> Result<String> {
    let remarks = report.remarks();
    let (placed, unplaced): (Vec<_>, Vec<_>) = remarks.iter().partition(|remark| remark.place.is_some());
    let rules: BTreeMap<_, _> = placed.iter().map(|remark| (remark.rule, remark.about)).collect();
    let rule = |(id, about): (&&str, &&str)| {
        let (text, help) = (json!({ "text": about }), format!("{about}. Run `diffmut` in the checkout for details."));
        json!({ "id": id, "shortDescription": text, "fullDescription": text, "help": { "text": help } })
    };
    let notify = |remark: &&Remark| json!({ "level": remark.level.name(), "message": message(remark) });
    let rules: Value = rules.iter().map(rule).collect();
    let run = json!({
        "tool": { "driver": { "name": "diffmut", "version": report.evidence.version, "rules": rules } },
        "invocations": [{
            "executionSuccessful": unplaced.iter().all(|remark| remark.level != super::Level::Error),
            "toolExecutionNotifications": unplaced.iter().map(notify).collect::<Value>(),
        }],
        "columnKind": "utf16CodeUnits",
        "results": placed.into_iter().filter_map(result).take(MOST_RESULTS).collect::<Value>(),
        "properties": { "verdict": report.headline(), "digest": report.evidence.digest },
    });
    super::json(&json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] }))
}
