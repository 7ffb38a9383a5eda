//! `diffmut hook`: one payload in, one JSON object out, whatever happens.

mod fence;
mod message;
mod payload;

use std::io::Read;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result};
use diffmut_engine::gate::Gate;
use diffmut_engine::{Cache, SETTINGS_FILE, Workspace, plain_text};
use serde_json::{Value, json};

use self::payload::{Event, Payload};

/// Short of the 30 s after which a client drops the answer and tells nobody.
const DEADLINE: Duration = Duration::from_secs(25);
const LARGEST_PAYLOAD: u64 = 64 << 20;

/// What to say, in no client's words.
#[derive(Debug, Default)]
struct Answer {
    /// Holds the turn.
    to_agent: Option<String>,
    to_user: Option<String>,
}

fn unchecked(cause: &str) -> String {
    format!("diffmut's gate could not check this turn, so nothing is verified: {}", message::brief(cause))
}

/// Reads a payload from standard input, and answers it.
pub fn answer() -> Value {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(read().map(|payload| respond(&payload))));
    let cause = match receiver.recv_timeout(DEADLINE) {
        Ok(Ok(answer)) => return answer,
        Ok(Err(error)) => format!("{error:#}"),
        Err(mpsc::RecvTimeoutError::Timeout) => "it ran out of time; run `diffmut status`".into(),
        Err(mpsc::RecvTimeoutError::Disconnected) => "it crashed; please report it".into(),
    };
    json!({ "systemMessage": unchecked(&cause) })
}

fn read() -> Result<Payload> {
    let mut input = Vec::new();
    std::io::stdin().take(LARGEST_PAYLOAD).read_to_end(&mut input)?;
    let text = plain_text(&input);
    // A client that cuts a message short can leave half of a surrogate pair, and the gate reads no such text.
    let without_surrogates = |_| serde_json::from_str(&text.replace("\\ud", "\\u0").replace("\\uD", "\\u0"));
    let value = serde_json::from_str(&text).or_else(without_surrogates);
    value.map(Payload).context("its input is not JSON; `diffmut init` sets up a client to call it")
}

fn respond(payload: &Payload) -> Value {
    let Some(event) = payload.event() else { return json!({}) };
    if event == Event::VerifierTool {
        return fence::objection(payload).map_or(json!({}), |reason| {
            let denial = json!({ "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason });
            json!({ "hookSpecificOutput": denial })
        });
    }
    if crate::ci::in_ci() {
        return json!({});
    }
    let failed = |error| Answer { to_agent: None, to_user: Some(unchecked(&format!("{error:#}"))) };
    let answers: Vec<_> =
        payload.folders().iter().map(|folder| act(payload, event, folder).unwrap_or_else(failed)).collect();
    let to_user: Vec<_> = answers.iter().filter_map(|answer| answer.to_user.as_deref()).collect();
    let mut output = match answers.iter().find_map(|answer| answer.to_agent.as_ref()) {
        Some(reason) if payload.is_from_cursor() => json!({ "followup_message": reason }),
        Some(reason) => json!({ "decision": "block", "reason": reason }),
        None => json!({}),
    };
    match to_user.join("\n") {
        nothing if nothing.is_empty() => {}
        // Cursor has no field for this, and shows standard error in its log of hooks.
        warning if payload.is_from_cursor() => eprintln!("{warning}"),
        warning => output["systemMessage"] = warning.into(),
    }
    output
}

/// `None` for a folder that is no project: a hook that is installed for all of them also runs in a home folder.
fn project(folder: &Path) -> Result<Option<Workspace>> {
    let folder = folder.canonicalize().with_context(|| format!("cannot open {}", folder.display()))?;
    let open = |folder: &Path| Workspace::open(folder, Cache::locate()?, false);
    match open(&folder)? {
        workspace if workspace.in_git() => Ok(Some(workspace)),
        _ => folder.ancestors().find(|folder| folder.join(SETTINGS_FILE).exists()).map(open).transpose(),
    }
}

fn act(payload: &Payload, event: Event, folder: &Path) -> Result<Answer> {
    let Some(workspace) = project(folder)? else { return Ok(Answer::default()) };
    let gate = Gate::open(&workspace, payload.session())?;
    match event {
        Event::SessionStart { continues } => gate.start_session(continues)?,
        Event::TurnStart => gate.start_turn()?,
        Event::VerifierStart | Event::VerifierTool => _ = gate.verifier_seen(payload.agent(), 0)?,
        Event::VerifierEnd => gate.verifier_ended(payload.agent())?,
        Event::TurnEnd => {
            let place = (payload.folders().len() > 1 || !workspace.in_git()).then_some(&*workspace.root);
            return Ok(message::answer(&gate.end_turn(&payload.attempt())?, place));
        }
    }
    Ok(Answer::default())
}
