//! Logging and metrics. `login`, `math.log` and an `audit_log.append` are neither.

use crate::python::shapes::{calls, last_name, receiver};
use crate::syntax::Node;

const LEVELS: &[&str] = &[
    "debug",
    "info",
    "warning",
    "warn",
    "error",
    "exception",
    "critical",
    "fatal",
    "log",
    "trace",
    "success",
    "setLevel",
    "addHandler",
    "basicConfig",
    "isEnabledFor",
];
const FACTORIES: &[&str] = &["getLogger", "get_logger"];
const MEASURES: &[&str] = &["inc", "incr", "increment", "decr", "gauge", "timing", "histogram", "observe"];

pub(super) fn logging(call: Node) -> bool {
    calls(call, FACTORIES) || (calls(call, LEVELS) && receiver(call).is_some_and(is_logger))
}

fn is_logger(node: Node) -> bool {
    let name = last_name(node).trim_matches('_').to_lowercase();
    name == "log" || name == "logging" || name.ends_with("logger") || derives_logger(node)
}

fn derives_logger(call: Node) -> bool {
    calls(call, &["bind", "opt", "getChild"]) && receiver(call).is_some_and(is_logger)
}

/// An assignment that creates a logger.
pub(super) fn logger(node: Node) -> bool {
    node.kind() == "assignment"
        && node.field("right").is_some_and(|value| calls(value, FACTORIES) || derives_logger(value))
}

pub(super) fn metrics(call: Node) -> bool {
    let is_sink = |node: Node| node.kind() == "identifier" && matches!(node.text(), "metrics" | "statsd" | "_metrics");
    calls(call, MEASURES) && receiver(call).is_some_and(|receiver| receiver.any(&is_sink))
}
