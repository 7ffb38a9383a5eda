//! Next.js, whose routes are declared by the places and names of files.

use diffmut_mutators::references::Kind;

use super::VERBS;
use crate::entries::entry::{Entry, Origin};
use crate::entries::graph::{Graph, Place};
use crate::entries::index::File;
use crate::evidence::EntryKind;

pub(in crate::entries) fn routes<'a>(graph: &Graph<'a>, file: &'a File) -> Vec<Entry<'a>> {
    let package = graph.package(file);
    let inside = file.folder().get(package.folder.len()..).unwrap_or_default().trim_start_matches('/');
    let folders: Vec<_> = inside.strip_prefix("src/").unwrap_or(inside).split('/').collect();
    let (segments, is_page) = match folders.split_first() {
        _ if !package.depends_on("next") => return Vec::new(),
        Some((&"app", rest)) if file.stem() == "route" && !rest.iter().any(|it| it.starts_with('_')) => {
            (rest.to_vec(), false)
        }
        Some((&"pages", rest @ ["api", ..])) => {
            ([rest, &[file.stem()][..usize::from(!file.is_index())]].concat(), true)
        }
        _ => return Vec::new(),
    };
    let segments: Vec<_> = segments.into_iter().filter(|segment| !segment.starts_with(['(', '@'])).collect();
    let path = format!("/{}", segments.join("/"));
    let route = |export: Place<'a>| {
        let name = export.name();
        let is_verb = VERBS.contains(&name.to_lowercase().as_str()) && name == name.to_uppercase();
        let method = if is_page { (name == "default").then_some("ANY") } else { is_verb.then_some(name) }?;
        let handlers = export.get().values.iter().flat_map(|value| graph.handlers(file, value)).collect();
        Some(
            Entry::new(EntryKind::Http, format!("{method} {path}"), Origin::FileRoute, file, export.header())
                .leading_to(handlers),
        )
    };
    let exports: Vec<_> = file.places().filter(|place| place.kind() == Kind::Export).collect();
    let mut routes: Vec<_> = exports.iter().copied().filter_map(route).collect();
    if routes.is_empty() && !is_page && file.is_readable() && exports.iter().all(|export| export.name() != "*") {
        let fault = Some(format!("{} exports no handler, such as `GET` or `POST`", file.path));
        let at = exports.first().map_or(0..0, |export| export.header());
        routes.push(Entry { fault, ..Entry::new(EntryKind::Http, format!("ANY {path}"), Origin::FileRoute, file, at) });
    }
    routes
}
