//! Valid code that a grammar rejects, and that a pattern can find without harm to any other.

use std::sync::LazyLock;

use regex::Regex;

use super::overwrite;

macro_rules! reserved {
    () => {
        "break|case|catch|class|const|continue|debugger|delete|do|else|enum|export|extends|false|finally|for|function|\
        if|import|in|instanceof|new|null|return|super|switch|this|throw|true|try|var|void|while|with"
    };
}

/// Valid code that a grammar rejects, and how the text starts that stands in for the first group. A match inside a
/// string or a comment does no harm, since only the tree's shape is used.
const RESPELLINGS: &[(&str, &str)] = &[
    (r"[<,]\s*(?:(?s:/\*.*?\*/)\s*|//.*\n\s*)*(?:const\s+)?(in\s+out|in|out)\s+[\w$]+\s*(?:[,>=]|extends\b)", ""),
    (r"\bexport\s+(type)\s*\*", ""),
    (r#"\btypeof\s+(import\(\s*['"][^()]*\))"#, "_"),
    (r#"\b(import\(\s*['"][^()]*\))(?:\.[\w$]+)+\s*(?:[^\s\w$(.]|extends\b|\n)"#, "_"),
    (r#"\b(?:from|import)\s*['"][^'"\n]*['"][ \t]*((?:with|assert)\s*\{[^{}]*\})"#, ""),
    (r"\bimport\s+(defer)\s*\*", ""),
    (r"(?m)(?:^|[;{(])\s*((?:await\s+)?using)\s+[\w$]+\s*(?:[:=]|of\b)", "const"),
    (r"(?m)^[^'\x22`/\n]*\b(accessor)[ \t]+[#\w$]+\s*[!?]?\s*(?:[:=;]|$)", ""),
    (r"\b(?:abstract|declare|async)\s+(override)\s+[#\w$\[*]", ""),
    (r"\b(override)\s+(?:abstract|declare)\s", ""),
    // A generic function type as the first type argument, and its parameters if they are named like types.
    (r"[\w$]<(<[A-Z][^()]*>)\(", ""),
    (r"[(,]\s*(any|boolean|never|number|object|string|symbol|unknown)\s*(?:,[^()]*)?\)\s*=>", "_"),
    (concat!(r"(?m)(?:^|[;}])[ \t]*(?:import|export)\s*(?:type\s*)?\{[^{}]*?\b(", reserved!(), r")\b[^{}]*\}"), "_"),
    (concat!(r"\bexport\s*\*\s*as\s+(", reserved!(), r")\b"), "_"),
    // Names at the start of a line that are taken for an operator or a modifier.
    (r"(?m)^\s*(in|instanceof|abstract)\s*\??:", "_"),
    (r"(?m)^\s*(i)n(?:stanceof)?[_$\d]", "_"),
    (r"(?m)^[ \t]*(?:static )?#[\w$]+(\r?\n)\s*[\[*]", ";"),
    (r"\bdefault\s+(abstract)\s+class\b", ""),
    (r"[\[,]\s*(any|boolean|never|number|object|string|symbol|unknown)\??:", "_"),
    // Reserved words as the names of JSX attributes and tags.
    (concat!(r"\s(", reserved!(), r#")(?:=["'{]|\s*/>)"#), "_"),
    (r"</?(switch|var)[\s/>]", "_"),
    (r"\b(export)\s+import\s", ""),
    (r"(?m)^[ \t]+(global)\s*\{", ""),
];

pub(super) fn respelled(text: &str) -> String {
    static RULES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        RESPELLINGS.iter().map(|&(pattern, start)| (Regex::new(pattern).expect("a tested pattern"), start)).collect()
    });
    let mut text = text.to_owned();
    for (pattern, start) in RULES.iter() {
        let mut at = 0;
        while let Some(found) = pattern.captures_at(&text, at) {
            let group = found.get(1).expect("each pattern has a group").range();
            at = found.get_match().start();
            overwrite(&mut text, &group, start);
        }
    }
    text
}
