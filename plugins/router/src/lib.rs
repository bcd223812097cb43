//! The default router. Its rules are in the SDK, where other routers can build on them.

use schemars::JsonSchema;
use serde::Deserialize;
use wave_sdk::router::{Assignment, Request, Router};

#[derive(Deserialize, JsonSchema)]
struct Usual {}

impl Router for Usual {
    fn route(&self, request: &Request) -> Assignment {
        request.usual()
    }
}

wave_sdk::export_router!(Usual, name = "default-router");
