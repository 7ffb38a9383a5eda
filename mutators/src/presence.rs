//! Checks for presence that the next operand repeats, as in `x && Array.isArray(x)`. Dropping one changes nothing.
//! Each language has its own spellings, which mean nothing in the others, so one table serves all.

use std::sync::LazyLock;

use regex::Regex;

/// In each form, `@` is the value that it asks about.
const IS_SET: &[&str] = &["@ is not None", "@ !==? (?:null|undefined)", r"@\.is_some\(\)", r"!@\.is_none\(\)"];
const IS_FILLED: &[&str] = &["@", r"!@\.is_empty\(\)"];
const NEEDS_SET: &[&str] = &[
    r"isinstance\(@, (?:[ ,()|]|str|int|float|bool|bytes|list|dict|tuple|set|[A-Z][a-z][A-Za-z]*)+\)",
    "typeof @ === .(?:string|number|boolean).",
    r"@ == Some\([^()]*\)",
];
const NEEDS_FILLED: &[&str] = &[
    "@",
    r#"@ ===? (?:['"][a-zA-Z][^'"]*['"]|[1-9][0-9]*)"#,
    "@ instanceof [A-Za-z.]+",
    r"Array\.isArray\(@\)",
    "typeof @ === .function.",
    r#"@\.(?:starts|ends)_with\(['"][^'"]+['"]\)"#,
];
/// Parts of the names of Python's types that `None` belongs to.
const ADMIT_NONE: &[&str] = &["None", "Hashable", "Optional", "Any"];

static FORMS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    let pattern = |forms: &[&str]| format!("^(?:{})$", forms.join("|").replace('@', r#"([^ ()!='"+-]+)"#));
    [IS_SET, IS_FILLED, NEEDS_SET, NEEDS_FILLED].map(|forms| Regex::new(&pattern(forms)).expect("the forms are valid"))
});

/// Whether, where only truth counts, `guard` adds nothing to `next`. With `any` they are joined by "or".
pub(crate) fn is_repeated(guard: &str, next: &str, any: bool) -> bool {
    let [is_set, is_filled, needs_set, needs_filled] = &*FORMS;
    let asked = |text: &str| if any { negated(text) } else { text.to_owned() };
    let guard = asked(guard);
    let (set, filled) = (subject(is_set, &guard).or_else(|| key(&guard)), subject(is_filled, &guard));
    let Some(value) = set.as_ref().or(filled.as_ref()) else { return false };
    let next = unparenthesized(next).split_whitespace().collect::<Vec<_>>().join(" ");
    let [word, sign] = if any { [" and ", " && "] } else { [" or ", " || "] };
    next.split(word).flat_map(|part| part.split(sign)).map(asked).all(|part| {
        let admits_none = ADMIT_NONE.iter().any(|name| part.contains(name));
        let needed = subject(needs_set, &part).filter(|_| set.is_some() && !admits_none);
        needed.or_else(|| subject(needs_filled, &part)).as_ref() == Some(value)
    })
}

fn subject(forms: &Regex, text: &str) -> Option<String> {
    Some(forms.captures(text)?.iter().skip(1).flatten().next()?.as_str().to_owned())
}

/// The `a.b` of JavaScript's `'b' in a`.
fn key(text: &str) -> Option<String> {
    let (name, owner) = text.split_once(" in ")?;
    Some(format!("{owner}.{}", name.strip_prefix(['\'', '"'])?.strip_suffix(['\'', '"'])?))
}

fn negated(text: &str) -> String {
    let opposites =
        [(" is None", " is not None"), (" !== ", " === "), (" === ", " !== "), (" != ", " == "), (" == ", " != ")];
    match (text.strip_prefix('!').or(text.strip_prefix("not ")), opposites.iter().find(|(one, _)| text.contains(one))) {
        (Some(rest), _) => unparenthesized(rest).to_owned(),
        (None, Some((one, other))) => text.replacen(one, other, 1),
        (None, None) => format!("!{text}"),
    }
}

fn unparenthesized(text: &str) -> &str {
    text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(text)
}
