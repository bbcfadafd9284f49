//! Why a request failed, as an HTTP reply.

use argentsea::{Error, ErrorKind};
use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;

pub enum Failure {
    NotFound,
    NameTaken,
    Invalid(String),
    OutOfStock(i32),
    Storage(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Storage(error)
    }
}

#[derive(Serialize)]
struct Body {
    error: String,
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let (status, error) = match self {
            Self::NotFound => (StatusCode::NOT_FOUND, "not found".into()),
            Self::NameTaken => (StatusCode::CONFLICT, "that name is taken".into()),
            Self::Invalid(cause) => (StatusCode::UNPROCESSABLE_ENTITY, cause),
            Self::OutOfStock(id) => (
                StatusCode::CONFLICT,
                format!("there is not enough of product {id}"),
            ),
            Self::Storage(error) => of_storage(&error),
        };
        (status, Json(Body { error })).into_response()
    }
}

fn of_storage(error: &Error) -> (StatusCode, String) {
    let status = match error.kind() {
        ErrorKind::UnknownTenant => return (StatusCode::NOT_FOUND, "no such tenant".into()),
        ErrorKind::Suspended => return (StatusCode::FORBIDDEN, "it is suspended".into()),
        ErrorKind::InvalidValue => return (StatusCode::UNPROCESSABLE_ENTITY, error.to_string()),
        ErrorKind::Constraint => {
            let refused = format!("this {} cannot be used", error.fields().join(" and "));
            return (StatusCode::CONFLICT, refused);
        }
        _ if error.is_unavailable() || error.is_conflict() => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    };
    eprintln!("{error}");
    (status, "send the same request again later".into())
}
