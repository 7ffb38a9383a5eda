//! Python, on tree-sitter.

mod annotations;
mod effects;
mod loops;
mod meaning;
mod noise;
mod operators;
mod outline;
pub(crate) mod parse;
mod placer;
mod platforms;
mod shapes;
mod tests;

pub(crate) use self::tests::DIALECT;
use crate::language::Frontend;

pub(crate) const FRONTEND: Frontend = Frontend {
    decode: parse::decode,
    parse: |_, bytes| parse::parse(bytes),
    candidates: operators::candidates,
    noise: noise::rule,
    place: placer::place,
    harmless_edit: concat!(
        "\n\n\n\nif(''.isdigit() ):  import this;  not_defined  #This line changes no behaviour. It shows which tests read ",
        "the source as text, since a linter, a type checker or a checksum will notice it and nothing else can. \n\n"
    ),
};
