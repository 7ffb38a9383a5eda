//! The table of operators: their names, their families and what a test must do to notice each.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Family {
    Flip,
    ReturnNone,
    DropBranch,
    Undo,
}

impl Family {
    pub fn name(self) -> &'static str {
        match self {
            Self::Flip => "flip",
            Self::ReturnNone => "return-none",
            Self::DropBranch => "drop-branch",
            Self::Undo => "undo",
        }
    }
}

macro_rules! operators {
    ($($variant:ident, $name:literal, $family:ident, $advice:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum Operator {
            $(#[serde(rename = $name)] $variant,)*
        }

        impl Operator {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn family(self) -> Family {
                match self { $(Self::$variant => Family::$family,)* }
            }

            /// What a test would need to do.
            pub fn advice(self) -> &'static str {
                match self { $(Self::$variant => $advice,)* }
            }
        }
    };
}

// Within a finding, operators are shown in this order: the broadest fault first.
operators! {
    EmptyBody, "empty-body", ReturnNone, "assert on what this function returns or does";
    NeverTaken, "never-taken", DropBranch, "test a case that takes this branch, and assert on its effect";
    AlwaysTaken, "always-taken", DropBranch, "test a case that skips this branch, and assert that it had no effect";
    SkipLoop, "skip-loop", DropBranch, "test a case in which this loop runs, and assert on its effect";
    DropHandler, "drop-handler", DropBranch, "test a case that raises this error, and assert on how it is handled";
    DropStatement, "drop-statement", DropBranch, "assert on the effect of this statement";
    DropDecorator, "drop-decorator", DropBranch, "test what this decorator adds or forbids";
    DropContext, "drop-context", DropBranch, "assert on what entering or leaving this block does";
    DropAwait, "drop-await", DropBranch, "assert on the awaited result";
    EmptyReturn, "empty-return", ReturnNone, "assert on the value that comes back from here";
    EmptyValue, "empty-value", ReturnNone, "assert on something that depends on this value";
    DropOperand, "drop-operand", DropBranch, "test a case that this operand alone decides";
    DropOptional, "drop-optional", DropBranch, "test a case in which the value before `?.` is null or undefined";
    RestoreGuard, "restore-guard", Undo, "test a case that the deleted guard used to stop";
    UndoEdit, "undo-edit", Undo, "add a test that fails on the old code and passes on the new";
    Boundary, "boundary", Flip, "test the case in which both sides are equal, and assert on the result";
    Comparison, "comparison", Flip, "test both outcomes of this comparison, and assert on each";
    Logic, "logic", Flip, "test a case in which the operands disagree";
    Negation, "negation", Flip, "assert on a result that this negation decides";
    Arithmetic, "arithmetic", Flip, "assert on the exact result, with operands that tell the two operators apart";
    PairedCall, "paired-call", Flip, "test an input on which the two calls disagree";
    Boolean, "boolean", Flip, "assert on the behaviour that this flag selects";
    Number, "number", Flip, "assert on a result that depends on this exact number";
}
