//! What one run on one platform cannot vary: versions, the kind of host, and whether the file is the program.

use crate::conventions::labels_release;
use crate::javascript::platforms::is_check;
use crate::javascript::shapes::{
    STRINGS, bare, bound_name, condition, enclosing_function, is_tested, operator, root, statements,
};
use crate::syntax::Node;

const HOSTS: &[&str] = &[
    "Buffer",
    "Bun",
    "Deno",
    "Symbol",
    "define",
    "document",
    "exports",
    "global",
    "globalThis",
    "module",
    "navigator",
    "process",
    "require",
    "self",
    "window",
    "BigInt",
    "Promise",
    "Map",
    "Set",
    "WeakMap",
    "Reflect",
    "Proxy",
];
/// Bundlers strip the hints for developers that these guard.
const DEVELOPMENT: &[&str] = &["__DEV__", "process.env.NODE_ENV !== 'production'"];
const FACTS: &[&str] = &["define.amd", "module.exports", "Error.captureStackTrace"];

pub(super) fn version(node: Node) -> bool {
    let names_version = || bound_name(node).trim_matches('_').eq_ignore_ascii_case("version");
    let is_release = || node.text().matches('.').count() >= 2 || enclosing_function(node).is_none();
    let checks_version = || node.children().iter().any(|side| side.text().contains("process.version"));
    match bare(node).kind() {
        "binary_expression" => !matches!(operator(node), "&&" | "||" | "??") && checks_version(),
        // `{ major: 4, minor: 1, patch: 0 }`
        "object" => names_version() && node.text().contains("major"),
        "number" => labels_release(bound_name(node), node.text()),
        _ if !bare(node).is(STRINGS) => false,
        _ => (names_version() && is_release()) || labels_release(bound_name(node), bare(node).text()),
    }
}

/// A test of what the host offers. The code that it guards is still mutated.
pub(super) fn detection(node: Node) -> bool {
    let is_test = || node.is(&["binary_expression", "unary_expression"]) || is_tested(node);
    (detects(node) || is_check(node)) && is_test()
}

fn detects(node: Node) -> bool {
    let node = bare(node);
    match operator(node) {
        _ if node.text().len() < 50 && DEVELOPMENT.contains(&&*node.text().replace('"', "'")) => true,
        "&&" | "||" | "!" => node.children().into_iter().all(detects),
        "===" | "!==" | "==" | "!=" => node.children().into_iter().any(detects),
        "in" => node.field("left").is_some_and(|key| key.is(STRINGS)) && node.field("right").is_some_and(is_host),
        "typeof" => node.first().is_some_and(|name| HOSTS.contains(&root(name).text()) && is_feature(name)),
        _ => FACTS.contains(&node.text()),
    }
}

fn is_host(name: Node) -> bool {
    matches!(name.text(), "Symbol" | "window" | "navigator" | "globalThis" | "Promise")
}

/// `process.env.X` is a setting, and `self.x` is as often an object's own.
fn is_feature(name: Node) -> bool {
    name.kind() == "identifier"
        || !matches!(root(name).text(), "self" | "process" | "module" | "exports" | "document")
        || name.text() == "module.exports"
}

/// The test itself, and the calls under it. Logic under the guard is still mutated.
pub(super) fn main_guard(node: Node) -> bool {
    let guarded = || {
        let branch = node.lineage().skip(1).find(|outer| outer.kind() != "statement_block")?;
        condition(branch).filter(|_| branch.field("consequence").is_some_and(|body| statements(body).contains(&node)))
    };
    match node.kind() {
        "expression_statement" => guarded().is_some_and(is_main_test),
        _ => node.is(&["binary_expression", "member_expression", "unary_expression"]) && is_main_test(node),
    }
}

fn is_main_test(test: Node) -> bool {
    let (text, test) = (test.text(), bare(test));
    let names_itself = || text.contains("import.meta.") && text.contains("process.argv[1]");
    match operator(test) {
        "===" | "==" => text.contains("require.main") || names_itself(),
        "&&" => test.children().into_iter().any(is_main_test),
        _ => matches!(text, "import.meta.main" | "!module.parent"),
    }
}
