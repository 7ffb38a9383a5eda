//! What the readers of all languages share: a skeleton as it grows, and the definition that is being read.

use std::collections::HashMap;
use std::ops::Range;

use super::{Call, Definition, Kind, Lookup, Mention, Skeleton, Text, Value};
use crate::source::Source;

/// A longer string is prose or data, and names nothing.
const LONGEST_TEXT: usize = 4000;

#[derive(Default)]
pub(super) struct Builder {
    pub definitions: Vec<Definition>,
    pub calls: Vec<Call>,
    mentions: Vec<Mention>,
    texts: Vec<Text>,
    lookups: Vec<Lookup>,
    pub owner: usize,
}

impl Builder {
    pub fn new(source: &Source) -> Self {
        let file = Definition { range: 0..source.text.len(), public: true, ..Definition::default() };
        Self { definitions: vec![file], ..Self::default() }
    }

    /// The nearest definition around the reader that is no branch.
    pub fn scope(&self) -> usize {
        self.enclosing(|kind| kind != Kind::Branch)
    }

    pub fn enclosing(&self, wanted: impl Fn(Kind) -> bool) -> usize {
        let mut at = self.owner;
        while at > 0 && !wanted(self.definitions[at].kind) {
            at = self.definitions[at].parent;
        }
        at
    }

    pub fn define(&mut self, definition: Definition) -> usize {
        let parent = if definition.anonymous { self.owner } else { self.scope() };
        let test = definition.test || self.definitions[parent].test;
        self.definitions.push(Definition { parent, test, ..definition });
        self.definitions.len() - 1
    }

    /// A name for a value, seen in `visible`.
    pub fn bind(&mut self, kind: Kind, name: &str, header: Range<usize>, visible: Range<usize>, value: Value) -> usize {
        let (name, range, values) = (name.into(), header.clone(), vec![value]);
        self.define(Definition { kind, name, range, header, visible, values, ..Definition::default() })
    }

    pub fn branch(&mut self, label: &str, header: Range<usize>, range: Range<usize>, subject: Value) -> usize {
        let (kind, name, values) = (Kind::Branch, label.into(), vec![subject]);
        self.define(Definition { kind, name, range, header, values, anonymous: true, ..Definition::default() })
    }

    pub fn mention(&mut self, value: Value, at: usize) -> Value {
        if let Some(last) = self.mentions.last_mut().filter(|last| value.base() == Some(&last.value)) {
            // Such members hand out all the others.
            last.whole = value.name().is_some_and(|name| name.starts_with("__"));
        }
        self.mentions.push(Mention { value: value.clone(), at, owner: self.owner, whole: true });
        value
    }

    pub fn text(&mut self, text: &str, at: usize) -> Value {
        if text.len() > LONGEST_TEXT {
            return Value::Other;
        }
        self.texts.push(Text { text: text.into(), at });
        Value::Text(text.into())
    }

    pub fn call(&mut self, call: Call) -> Value {
        self.calls.push(Call { owner: self.owner, ..call });
        Value::Call(self.calls.len() - 1)
    }

    pub fn lookup(&mut self, subject: Value, name: &Value) {
        self.lookups.push(Lookup { subject, prefix: name.prefix().into(), owner: self.owner });
    }

    /// Notes that nothing takes the result of a chain of calls.
    pub fn discard(&mut self, value: &Value) {
        let mut next = if let Value::Call(call) = value { Some(*call) } else { None };
        while let Some(call) = next.map(|call| &mut self.calls[call]) {
            call.discarded = true;
            next = if let Some(Value::Call(inner)) = call.callee.base() { Some(*inner) } else { None };
        }
    }

    /// A decorator without brackets counts as a call with no arguments.
    pub fn decorator(&mut self, value: Value, range: Range<usize>) -> usize {
        let call = match value {
            Value::Call(_) => value,
            callee => self.call(Call { callee, range, ..Call::default() }),
        };
        self.discard(&call);
        self.calls.len() - 1
    }

    pub fn decorate(&mut self, definition: usize, decorators: Vec<usize>) {
        decorators.iter().for_each(|&call| self.calls[call].decorates = Some(definition));
        self.definitions[definition].decorators = decorators;
    }

    pub fn returns(&mut self, value: Value) {
        let function = self.enclosing(|kind| kind == Kind::Function);
        self.definitions[function].values.extend((function > 0).then_some(value));
    }

    pub fn finish(self, source: Source) -> Skeleton {
        let Self { definitions, calls, mentions, texts, lookups, .. } = self;
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
        let mut children = vec![Vec::new(); definitions.len()];
        for (index, definition) in definitions.iter().enumerate().skip(1) {
            children[definition.parent].push(index);
            by_name.entry(definition.name.clone()).or_default().push(index);
        }
        Skeleton { source, definitions, mentions, calls, texts, lookups, by_name, children, preamble: Vec::new() }
    }
}
