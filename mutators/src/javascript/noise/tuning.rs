//! Waiting and sizing, which change how code runs and not what it gives. A token's expiry is neither.

use crate::javascript::shapes::{CALLS, argument_of, arguments, bare, bound_name, calls, receiver, statements, user};
use crate::syntax::Node;

/// How the names of knobs end, in lower case and without their unit.
const KNOBS: &[&str] = &["timeout", "backoff", "retrydelay", "highwatermark", "buffersize", "maxbuffer", "cachesize"];
/// A timeout for one of these is a rule of the product.
const EXPIRING: &[&str] = &["session", "token", "lockout", "inactiv"];
const SWITCHES: &[&str] = &["passive", "configurable", "writable"];
const TIMERS: &[&str] = &["setTimeout", "setInterval"];

pub(super) fn sleep(call: Node) -> bool {
    let is_awaited = || user(call).is_some_and(|user| user.kind() == "await_expression");
    let waits = calls(call, &["sleep", "delay", "wait", "setTimeout"])
        && receiver(call).is_none()
        && arguments(call).len() == 1;
    (waits || only_waits(call)) && is_awaited()
}

/// `new Promise(resolve => setTimeout(resolve, time))`
fn only_waits(promise: Node) -> bool {
    let body = arguments(promise).first().and_then(|executor| executor.field("body")).map(statements);
    let (true, Some(&[only])) = (calls(promise, &["Promise"]), body.as_deref()) else { return false };
    let timer = if only.kind().ends_with("_statement") { only.first() } else { Some(only) };
    timer.is_some_and(|timer| {
        calls(timer, TIMERS) && arguments(timer).first().is_some_and(|it| it.kind() == "identifier")
    })
}

/// Calls that tidy a stack trace, or let the process end sooner.
pub(super) fn housekeeping(call: Node) -> bool {
    let repairs_subclass =
        calls(call, &["setPrototypeOf"]) && arguments(call).first().is_some_and(|it| it.kind() == "this");
    let frees_timer = calls(call, &["unref"]) && receiver(call).is_some_and(|timer| !timer.is(CALLS));
    calls(call, &["captureStackTrace"]) || repairs_subclass || frees_timer
}

/// A literal for a knob, a timer or the indentation of JSON, or the radix that `parseInt` would assume.
pub(super) fn limit(node: Node) -> bool {
    if node.is(&["true", "false"]) {
        return SWITCHES.contains(&bound_name(node)) || (bound_name(node) == "enumerable" && describes_symbol(node));
    }
    if !is_amount(node) {
        return false;
    }
    let name = bound_name(node).to_lowercase().replace('_', "");
    let is_argument = |position: usize, names: &[&str]| {
        let stands_there = |call| arguments(call).get(position).is_some_and(|&it| bare(it) == node);
        argument_of(node).is_some_and(|call| calls(call, names) && stands_there(call))
    };
    let is_knob = KNOBS.iter().any(|knob| name.trim_end_matches("ms").ends_with(knob));
    (is_knob && !EXPIRING.iter().any(|part| name.contains(part)))
        || is_argument(1, TIMERS)
        || is_argument(2, &["stringify"])
        || (node.text() == "10" && is_argument(1, &["parseInt"]))
}

/// Keys, loops and JSON leave out a property that a symbol names, whatever its descriptor says.
fn describes_symbol(flag: Node) -> bool {
    let Some(descriptor) = flag.lineage().nth(2) else { return false };
    let key = argument_of(descriptor).and_then(|call| arguments(call).get(1).copied());
    key.or(descriptor.parent().and_then(|pair| pair.field("key")))
        .is_some_and(|key| key.kind() != "string" && key.text().contains("Symbol"))
}

/// A number, or a product of numbers such as `5 * 1000`.
fn is_amount(node: Node) -> bool {
    node.kind() == "number" || (node.kind() == "binary_expression" && node.children().into_iter().all(is_amount))
}
