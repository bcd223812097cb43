//! Declares the host's side of WIT types.
//!
//! They are written out, not generated, because the event log stores them and needs its own
//! spelling. Wasmtime checks each one against the component before a call.

/// Declares WIT records. A field of several words gives its WIT name after `as`.
macro_rules! records {
    ($(
        $(#[$meta:meta])*
        pub struct $name:ident {
            $($(#[$doc:meta])* pub $field:ident $(as $wit:tt)?: $type:ty,)+
        }
    )+) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[derive()]
        #[derive(wasmtime::component::ComponentType, wasmtime::component::Lift, wasmtime::component::Lower)]
        #[component(record)]
        #[serde(rename_all = "camelCase", default)]
        pub struct $name {
            $($(#[$doc])* $(#[component(name = $wit)])? pub $field: $type,)+
        }
    )+};
}

/// Declares WIT enums, which print and parse as their WIT names.
macro_rules! enums {
    ($(
        $(#[$meta:meta])*
        pub enum $name:ident { $($(#[$doc:meta])* $case:ident as $wit:tt,)+ }
    )+) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, strum::Display, strum::EnumString)]
        #[derive()]
        #[derive(wasmtime::component::ComponentType, wasmtime::component::Lift, wasmtime::component::Lower)]
        #[component(enum)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        #[repr(u8)]
        pub enum $name {
            $($(#[$doc])* #[component(name = $wit)] $case,)+
        }
    )+};
}

/// Declares WIT variants.
macro_rules! variants {
    ($(
        $(#[$meta:meta])*
        pub enum $name:ident { $($(#[$doc:meta])* $case:ident $(($type:ty))? as $wit:tt,)+ }
    )+) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[derive()]
        #[derive(wasmtime::component::ComponentType, wasmtime::component::Lift, wasmtime::component::Lower)]
        #[component(variant)]
        #[serde(rename_all = "kebab-case")]
        pub enum $name {
            $($(#[$doc])* #[component(name = $wit)] $case $(($type))?,)+
        }
    )+};
}

pub(crate) use {enums, records, variants};
