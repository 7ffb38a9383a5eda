//! Express and Hono, whose routers have the same shape.

use diffmut_mutators::Language;
use diffmut_mutators::references::Value;

use super::{Addition, Framework, PLAIN, Reading, Role, Site, Target, VERBS, no_label};
use crate::entries::resolve::Thing;

pub(super) static EXPRESS: Framework = Framework {
    language: Language::JavaScript,
    packages: &["express"],
    methods: &["use", "route", "all"],
    starts: &["listen"],
    parameters: &["app", "router", "Express", "Application", "Router"],
    read: express,
    ..PLAIN
};

pub(super) static HONO: Framework = Framework {
    language: Language::JavaScript,
    packages: &["hono", "@hono/zod-openapi"],
    methods: &["route", "all", "on", "use"],
    starts: &["fire"],
    namer: Some("basePath"),
    parameters: &["app", "Hono"],
    read: hono,
    ..PLAIN
};

/// Nothing but its file tells Hono's app from one that is made to be mounted.
const APP_FILES: &[&str] = &["app", "index", "main", "route", "server", "worker"];

fn express<'a>(site: &Site<'_, 'a>) -> Option<Reading<'a>> {
    let arguments = &site.call.get().arguments;
    Some(match site.name() {
        "" => Reading::makes(Role::App, no_label()),
        "Router" => Reading::makes(Role::Part, no_label()),
        _ if !site.on_holder => return None,
        "route" => Reading::makes(Role::Part, site.label(0, "")),
        "use" => {
            let prefix = arguments.first().filter(|first| arguments.len() > 1 && is_path(site, first));
            let label = prefix.map_or_else(no_label, |prefix| site.text(prefix));
            Reading::adds(arguments.iter().map(|part| Target::Parts(part).at(label.clone())))
        }
        _ => Reading::adds([route(site)?]),
    })
}

fn hono<'a>(site: &Site<'_, 'a>) -> Option<Reading<'a>> {
    let file = site.call.file;
    let is_app = APP_FILES.contains(&file.stem()) && !file.is_under_any(&["routes", "routers", "modules"]);
    Some(match site.name() {
        "Hono" | "OpenAPIHono" => Reading::makes(if is_app { Role::App } else { Role::Part }, no_label()),
        _ if !site.on_holder => return None,
        "route" => Reading::adds([Target::Parts(site.argument(1, "")?).at(site.label(0, ""))]),
        "use" => Reading::adds([]),
        "on" => {
            let handler = Target::Handler(file, site.call.get().arguments.last()?);
            Reading::adds([handler.at(site.label(1, "")).by(site.texts(site.argument(0, "")))])
        }
        _ => Reading::adds([route(site)?]),
    })
}

/// `get('/fee', …, handler)`, or without a path after `route('/fee')`.
pub(super) fn route<'a>(site: &Site<'_, 'a>) -> Option<Addition<'a>> {
    let verb = Some(site.name()).filter(|verb| VERBS.contains(verb) || *verb == "all")?;
    let (file, arguments) = (site.call.file, &site.call.get().arguments);
    let label = match is_path(site, arguments.first()?) {
        // `app.get('view engine')` reads a setting.
        true if arguments.len() == 1 => return None,
        true => site.label(0, ""),
        false => no_label(),
    };
    let (file, handler) = site.graph.elements(file, arguments.last()?).pop()?;
    Some(Target::Handler(file, handler).at(label).by([verb]))
}

fn is_path<'a>(site: &Site<'_, 'a>, value: &'a Value) -> bool {
    let things = site.graph.evaluate(site.call.file, value);
    let is_text = |thing: &Thing| matches!(thing, Thing::Literal(_, Value::Text(_) | Value::Joined(_)));
    things.iter().any(is_text) || things.is_empty() || !site.texts(Some(value)).is_empty()
}
