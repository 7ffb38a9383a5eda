//! Logging and metrics. `login`, `Math.log`, `auditLog.push` and what a command prints are neither.

use crate::javascript::shapes::{CALLS, arguments, bare, binding, callee, calls, last_name, receiver, user};
use crate::syntax::Node;

const LEVELS: &[&str] = &[
    "debug",
    "info",
    "warn",
    "warning",
    "error",
    "fatal",
    "log",
    "trace",
    "verbose",
    "silly",
    "success",
    "isLevelEnabled",
];
const DEBUGGERS: &[&str] = &["debug", "_debug", "debugLog"];
const FACTORIES: &[&str] =
    &["createLogger", "getLogger", "pino", "debuglog", "createDebug", "createDebugger", "Logger"];
const MEASURES: &[&str] = &["inc", "incr", "increment", "decrement", "gauge", "timing", "histogram", "observe"];
/// Signs that a file is a command, whose `console.log` is its output.
const COMMAND_SIGNS: &[&str] =
    &["process.argv", "parseArgs", "commander", "yargs", "'cac'", "\"cac\"", "meow", "@oclif/"];

pub(super) fn logging(call: Node) -> bool {
    let is_statement = || user(call).is_some_and(|user| user.kind() == "expression_statement");
    match receiver(call) {
        _ if creates_logger(call) || (calls(call, DEBUGGERS) && is_statement() && !arguments(call).is_empty()) => true,
        Some(console) if console.text() == "console" => !(calls(call, &["log", "table"]) && is_command(call)),
        Some(owner) if owner.kind() != "this" => calls(call, LEVELS) && is_logger(owner),
        // With its value unused, `log(x)` is no logarithm.
        _ => calls(call, &["log"]) && is_statement() && !is_command(call),
    }
}

fn is_command(node: Node) -> bool {
    let text = &node.source.text;
    node.source.line(1).starts_with("#!") || COMMAND_SIGNS.iter().any(|sign| text.contains(sign))
}

fn is_logger(node: Node) -> bool {
    let name = last_name(node).trim_matches(['_', '#', '$']).to_lowercase();
    matches!(&*name, "log" | "logging" | "consola" | "winston") || name.ends_with("logger") || creates_logger(node)
}

fn creates_logger(call: Node) -> bool {
    let loads_debug = |loader: Node| {
        calls(loader, &["require"]) && arguments(loader).iter().any(|name| name.text().contains("debug"))
    };
    let derives = || {
        calls(call, &["child", "extend"])
            && receiver(call).is_some_and(|owner| is_logger(owner) || owner.text() == "debug")
    };
    call.is(CALLS) && (calls(call, FACTORIES) || derives() || callee(call).is_some_and(loads_debug))
}

/// A binding that creates a logger.
pub(super) fn logger(node: Node) -> bool {
    binding(node).is_some_and(|(name, value)| {
        creates_logger(bare(value))
            || (matches!(name.text(), "debug" | "log") && calls(bare(value), &["debug", "Debug"]))
    })
}

pub(super) fn metrics(call: Node) -> bool {
    let is_sink = |node: Node| matches!(node.text(), "metrics" | "statsd" | "_metrics");
    let marks_time =
        calls(call, &["mark", "measure"]) && receiver(call).is_some_and(|owner| owner.text() == "performance");
    marks_time || (calls(call, MEASURES) && receiver(call).is_some_and(|owner| owner.any(&is_sink)))
}
