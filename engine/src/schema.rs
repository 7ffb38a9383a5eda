//! JSON Schemas of the evidence and the settings, made from the types that read them.

use schemars::generate::SchemaSettings;
use schemars::transform::RestrictFormats;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::Value;

use crate::evidence::Evidence;
use crate::settings::{Review, Settings};

fn schema_of<T: JsonSchema>(title: &str) -> Value {
    // Strict validators refuse formats such as `uint`.
    let settings = SchemaSettings::draft2020_12().with_transform(RestrictFormats::default());
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.insert("title".into(), title.into());
    schema.to_value()
}

pub fn evidence() -> Value {
    schema_of::<Evidence>(crate::evidence::SCHEMA)
}

pub fn settings() -> Value {
    schema_of::<Settings>(crate::settings::FILE)
}

impl JsonSchema for Review {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Review".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [{ "enum": ["off", "always"] }, { "type": "array", "items": { "type": "string" } }] })
    }
}
