//! Flask, and Quart, which has its interface.

use super::{BY_KEYWORD, Framework, PLAIN, Reading, Role, Site, Target, VERBS, no_label};

pub(super) static FLASK: Framework = Framework {
    packages: &["flask", "quart"],
    apps: &["Flask", "Quart"],
    methods: &["route", "add_url_rule", "register_blueprint"],
    parameters: &["app", "bp", "blueprint", "Flask", "Blueprint"],
    read,
    ..PLAIN
};

fn read<'a>(site: &Site<'_, 'a>) -> Option<Reading<'a>> {
    let addition = match site.name() {
        "Flask" | "Quart" => return Some(Reading::makes(Role::App, no_label())),
        "Blueprint" => return Some(Reading::makes(Role::Part, site.label(BY_KEYWORD, "url_prefix"))),
        _ if !site.on_holder => return None,
        "register_blueprint" => {
            Target::Parts(site.argument(0, "blueprint")?).renamed(site.given(BY_KEYWORD, "url_prefix"))
        }
        "route" | "add_url_rule" => {
            let methods = site.keyword("methods").map_or(vec!["GET".into()], |methods| site.texts(Some(methods)));
            site.handler(2, "view_func")?.at(site.label(0, "rule")).by(methods)
        }
        verb if VERBS.contains(&verb) => site.handler(BY_KEYWORD, "")?.at(site.label(0, "rule")).by([verb]),
        _ => return None,
    };
    Some(Reading::adds([addition]))
}
