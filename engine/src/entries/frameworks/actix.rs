//! actix-web.

use diffmut_mutators::Language;

use super::{Framework, PLAIN, Reading, Role, Site, Target, VERBS, no_label};

pub(super) static ACTIX: Framework = Framework {
    language: Language::Rust,
    packages: &["actix_web"],
    methods: &["service", "configure", "route", "to"],
    parameters: &["ServiceConfig", "Scope"],
    configures: true,
    read,
    ..PLAIN
};

fn read<'a>(site: &Site<'_, 'a>) -> Option<Reading<'a>> {
    let call = site.call.get();
    let addition = match site.name() {
        "new" if site.path == "App.new" => return Some(Reading::makes(Role::App, no_label())),
        "scope" | "resource" if !site.on_holder => return Some(Reading::makes(Role::Part, site.label(0, ""))),
        verb if call.decorates.is_some() && (VERBS.contains(&verb) || verb == "route") => {
            let listed = call.keywords.iter().filter(|(key, _)| key == "method").filter_map(|(_, m)| site.text(m));
            let methods = if verb == "route" { listed.collect() } else { vec![verb.to_owned()] };
            let route = Target::Decorated.at(site.label(0, "")).by(methods);
            return Some(Reading::makes(Role::Part, no_label()).and([route]));
        }
        _ if !site.on_holder => return None,
        "service" | "configure" => Target::Parts(site.argument(0, "")?).here(),
        "to" => site.handler(0, "")?.here(),
        "route" => {
            let chain = site.chain(call.arguments.last()?);
            let last = chain.iter().find(|step| step.get().name() == "to")?;
            let verbs = chain.iter().map(|step| step.get().name()).filter(|name| VERBS.contains(name));
            let path = if let [_, _] = call.arguments[..] { site.label(0, "") } else { no_label() };
            Target::Handler(last.file, last.get().arguments.first()?).at(path).by(verbs)
        }
        _ => return None,
    };
    Some(Reading::adds([addition]))
}
