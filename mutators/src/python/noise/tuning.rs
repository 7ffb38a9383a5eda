//! Waiting, locking and sizing, which change how code runs and not what it gives. A token's expiry is none of these.

use crate::conventions::flushes_console;
use crate::python::shapes::{NUMBERS, argument_of, calls, last_name, receiver};
use crate::syntax::Node;

const KNOBS: &[&str] = &["timeout", "backoff", "backoff_factor", "retry_delay", "maxsize", "buffering", "bufsize"];
const SWITCHES: &[&str] = &["slots", "flush", "daemon", "db_index"];

pub(super) fn sleep(call: Node) -> bool {
    let is_clock = |receiver| matches!(last_name(receiver), "time" | "asyncio" | "anyio" | "trio" | "gevent");
    calls(call, &["sleep"]) && receiver(call).is_none_or(is_clock)
}

pub(super) fn flush(call: Node) -> bool {
    flushes_console(call.text())
}

/// How a temporary file's random name starts.
pub(super) fn temporary_name(argument: Node) -> bool {
    let makers = ["NamedTemporaryFile", "TemporaryDirectory", "TemporaryFile", "mkdtemp", "mkstemp"];
    argument.kind() == "keyword_argument"
        && argument.field_text("name") == "prefix"
        && argument_of(argument).is_some_and(|call| calls(call, &makers))
}

/// A literal for a knob, as an argument or a default.
pub(super) fn limit(node: Node) -> bool {
    let named = node.within(&["keyword_argument", "default_parameter", "typed_default_parameter"]);
    let name = named.map_or("", |named| named.field_text("name"));
    (node.is(NUMBERS) && KNOBS.contains(&name)) || (node.is(&["true", "false"]) && SWITCHES.contains(&name))
}

/// `with lock:` shows only in a race.
pub(super) fn lock(node: Node) -> bool {
    let names_lock = |value| last_name(value).to_lowercase().split('_').any(|word| matches!(word, "lock" | "mutex"));
    node.kind() == "with_item" && node.field("value").is_some_and(names_lock)
}
