//! Fastify.

use diffmut_mutators::Language;

use super::{BY_KEYWORD, Framework, PLAIN, Reading, Role, Site, Target, no_label};

pub(super) static FASTIFY: Framework = Framework {
    language: Language::JavaScript,
    packages: &["fastify"],
    methods: &["register", "route", "all"],
    starts: &["listen"],
    parameters: &["app", "fastify", "instance", "server", "FastifyInstance"],
    read,
    ..PLAIN
};

fn read<'a>(site: &Site<'_, 'a>) -> Option<Reading<'a>> {
    let in_options = || site.handler(BY_KEYWORD, "handler");
    let addition = match site.name() {
        "" | "fastify" | "Fastify" => return Some(Reading::makes(Role::App, no_label())),
        _ if !site.on_holder => return None,
        "register" => Target::Parts(site.argument(0, "")?).at(site.label(BY_KEYWORD, "prefix")),
        "route" => {
            let path = site.given(BY_KEYWORD, "url").or_else(|| site.given(BY_KEYWORD, "path"))?;
            in_options()?.at(path).by(site.texts(site.keyword("method")))
        }
        _ => {
            let route = super::express::route(site)?;
            super::Addition { target: in_options().unwrap_or(route.target), ..route }
        }
    };
    Some(Reading::adds([addition]))
}
