//! The swaps that all languages make in the same way.

pub(crate) type Pairs = &'static [(&'static str, &'static str)];

/// The first pair that holds `text` decides.
pub(crate) fn counterpart(pairs: Pairs, text: &str) -> Option<&'static str> {
    pairs.iter().find_map(|&(a, b)| if text == a { Some(b) } else { (text == b).then_some(a) })
}

/// A number literal plus one, in the same base.
pub(crate) fn next_number(literal: &str, fractional: bool) -> Option<String> {
    let text = literal.to_lowercase().replace('_', "");
    let next = |digits, radix| u128::from_str_radix(digits, radix).ok()?.checked_add(1);
    Some(match text.split_at_checked(2) {
        _ if fractional => {
            let value: f64 = text.parse().ok()?;
            let other = if value + 1.0 == value { value / 2.0 } else { value + 1.0 };
            other.is_finite().then(|| format!("{other:?}"))?
        }
        Some(("0x", digits)) => format!("{:#x}", next(digits, 16)?),
        Some(("0o", digits)) => format!("{:#o}", next(digits, 8)?),
        Some(("0b", digits)) => format!("{:#b}", next(digits, 2)?),
        _ => next(&text, 10)?.to_string(),
    })
}
