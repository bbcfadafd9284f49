//! Signing a tenant up, and finding the tenant of a request.

use std::collections::HashMap;

use argentsea::Client;
use argentsea::tenants::Manager;
use axum::extract::{FromRequestParts, Path, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::routing::post;
use axum::{Json, Router};
use serde::{Deserialize, Serialize};

use crate::failure::Failure;

pub fn router(manager: Manager) -> Router {
    let router = Router::new().route("/tenants", post(sign_up));
    router.with_state(manager)
}

#[derive(Deserialize, Serialize)]
struct SignUp {
    name: String,
}

/// By the reply, every instance can serve the tenant.
async fn sign_up(
    State(manager): State<Manager>,
    Json(given): Json<SignUp>,
) -> Result<(StatusCode, Json<SignUp>), Failure> {
    match manager.create(given.name.as_str()).await {
        Ok(tenant) => Ok((StatusCode::CREATED, Json(SignUp { name: tenant.name }))),
        Err(error) if error.is_conflict() => Err(Failure::NameTaken),
        Err(error) => Err(error.into()),
    }
}

/// The shard of the tenant that the path names. A real service would take the name from its
/// caller's credentials.
pub struct Tenant(pub i16);

impl FromRequestParts<Client> for Tenant {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, client: &Client) -> Result<Self, Failure> {
        let path = Path::<HashMap<String, String>>::from_request_parts(parts, client).await;
        let name = path.ok().and_then(|Path(mut path)| path.remove("tenant"));
        let name = name.ok_or(Failure::NotFound)?;
        Ok(Self(client.tenants("Default")?.find(&name).await?.shard))
    }
}
