//! FastAPI, and Starlette, which it is built on.

use super::{Addition, BY_KEYWORD, Framework, PLAIN, Reading, Role, Site, Target, VERBS, no_label};

pub(super) static FASTAPI: Framework = Framework {
    packages: &["fastapi", "starlette"],
    apps: &["FastAPI", "Starlette"],
    methods: &["include_router", "mount", "route", "api_route", "add_route", "add_api_route", "websocket"],
    parameters: &["app", "router", "FastAPI", "APIRouter", "Starlette"],
    read,
    ..PLAIN
};

fn read<'a>(site: &Site<'_, 'a>) -> Option<Reading<'a>> {
    let listed = |position| site.argument(position, "routes").map(|routes| Target::Parts(routes).here());
    let path = || site.label(0, "path");
    let addition = match site.name() {
        "FastAPI" | "Starlette" => return Some(Reading::makes(Role::App, no_label()).and(listed(BY_KEYWORD))),
        "APIRouter" | "Router" => {
            return Some(Reading::makes(Role::Part, site.label(BY_KEYWORD, "prefix")).and(listed(0)));
        }
        "Mount" => {
            let app = site.argument(1, "app").map(|app| Target::Parts(app).here());
            return Some(Reading::makes(Role::Part, path()).and(app.or(listed(2))));
        }
        "Route" | "APIRoute" => return Some(Reading::makes(Role::Part, no_label()).and(route(site))),
        _ if !site.on_holder => return None,
        "include_router" => Target::Parts(site.argument(0, "router")?).at(site.label(BY_KEYWORD, "prefix")),
        "mount" => Target::Parts(site.argument(1, "app")?).at(path()),
        "route" | "api_route" | "add_route" | "add_api_route" => route(site)?,
        verb if VERBS.contains(&verb) || verb == "websocket" => site.handler(BY_KEYWORD, "")?.at(path()).by([verb]),
        _ => return None,
    };
    Some(Reading::adds([addition]))
}

fn route<'a>(site: &Site<'_, 'a>) -> Option<Addition<'a>> {
    let methods = site.keyword("methods").map_or(vec!["GET".into()], |methods| site.texts(Some(methods)));
    Some(site.handler(1, "endpoint")?.at(site.label(0, "path")).by(methods))
}
