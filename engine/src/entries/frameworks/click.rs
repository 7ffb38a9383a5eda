//! click and typer.

use super::{BY_KEYWORD, Framework, PLAIN, Reading, Role, Site, Target};
use crate::evidence::EntryKind;

pub(super) static CLICK: Framework = Framework {
    kind: EntryKind::Cli,
    packages: &["click", "rich_click", "asyncclick", "cloup"],
    methods: &["command", "group", "add_command"],
    starts: &["main"],
    parameters: &["Group"],
    read: click,
    ..PLAIN
};

pub(super) static TYPER: Framework = Framework {
    kind: EntryKind::Cli,
    packages: &["typer"],
    methods: &["command", "callback", "add_typer"],
    parameters: &["Typer"],
    read: typer,
    ..PLAIN
};

fn click<'a>(site: &Site<'_, 'a>) -> Option<Reading<'a>> {
    match site.name() {
        "command" | "group" => {
            let name = site.call.decorated()?.name();
            let bare = ["_command", "_cmd", "_group", "_grp"].iter().find_map(|end| name.strip_suffix(end));
            let word = site.given(0, "name").unwrap_or_else(|| Some(word(bare.unwrap_or(name))));
            Some(Reading::makes(Role::Part, word).and([Target::Decorated.here()]))
        }
        "Group" => Some(Reading::makes(Role::Part, site.label(0, "name"))),
        "add_command" => Some(Reading::adds([Target::Parts(site.argument(0, "cmd")?).renamed(site.given(1, "name"))])),
        _ => None,
    }
}

fn typer<'a>(site: &Site<'_, 'a>) -> Option<Reading<'a>> {
    let addition = match site.name() {
        "Typer" => return Some(Reading::makes(Role::Part, site.label(BY_KEYWORD, "name"))),
        "command" => {
            let function = site.call.decorated()?;
            Target::Decorated.at(site.given(0, "name").unwrap_or_else(|| Some(word(function.name()))))
        }
        "callback" => site.call.decorated().map(|_| Target::Decorated.here())?,
        "add_typer" => Target::Parts(site.argument(0, "typer_instance")?).renamed(site.given(BY_KEYWORD, "name")),
        _ => return None,
    };
    Some(Reading::adds([addition]))
}

fn word(function: &str) -> String {
    function.to_lowercase().replace('_', "-")
}
