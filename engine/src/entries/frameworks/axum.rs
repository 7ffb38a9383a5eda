//! axum.

use diffmut_mutators::Language;

use super::{Addition, Framework, PLAIN, Reading, Role, Site, Target, VERBS, no_label};

pub(super) static AXUM: Framework = Framework {
    language: Language::Rust,
    packages: &["axum"],
    methods: &["route", "nest", "merge", "nest_service"],
    parameters: &["Router"],
    read,
    ..PLAIN
};

fn read<'a>(site: &Site<'_, 'a>) -> Option<Reading<'a>> {
    Some(match site.path.trim_start_matches("routing.") {
        "Router.new" | "Router.default" => Reading::makes(Role::Part, no_label()),
        "nest" | "nest_service" => Reading::adds([Target::Parts(site.argument(1, "")?).at(site.label(0, ""))]),
        "merge" => Reading::adds([Target::Parts(site.argument(0, "")?).here()]),
        "route" => {
            let path = site.label(0, "");
            let fault = path.as_ref().filter(|path| !path.starts_with('/'));
            let fault = fault.map(|path| format!("axum panics on the path `{path}`, which does not start with `/`"));
            let route = |call: super::CallSite<'a>| {
                let verb = Some(call.get().name()).filter(|name| VERBS.contains(name) || *name == "any")?;
                let addition = Target::Handler(call.file, call.get().arguments.first()?).at(path.clone()).by([verb]);
                Some(Addition { fault: fault.clone(), ..addition })
            };
            Reading::adds(site.chain(site.argument(1, "")?).into_iter().rev().filter_map(route))
        }
        _ => return None,
    })
}
