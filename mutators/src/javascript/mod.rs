//! JavaScript and TypeScript, with or without JSX, on tree-sitter.

mod definitions;
mod effects;
mod flatten;
mod literal;
mod meaning;
mod mending;
mod noise;
mod operators;
mod outline;
pub(crate) mod parse;
mod placer;
mod platforms;
pub(crate) mod pragma;
pub(crate) mod shapes;
mod sites;

use crate::language::Frontend;

pub(crate) const EXTENSIONS: &[&str] = &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];

pub(crate) const FRONTEND: Frontend = Frontend {
    decode: parse::decode,
    parse: parse::parse,
    candidates: operators::candidates,
    noise: noise::rule,
    place: placer::place,
    // A type checker must accept it, since one may stand between every test and the file.
    harmless_edit: concat!(
        "\n\n\n\n;if(''.length  ==  \"a\".length ){ debugger;;  }  //This line changes no behaviour. It shows which ",
        "tests read the source as text, since a linter, a formatter or a checksum will notice it and nothing else can. \n\n"
    ),
};
