//! The HTTP interface. A real service would take the tenant from its caller's credentials.

use argentsea::{Client, ShardKey};
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::failure::Failure;
use crate::model::{Order, Product};
use crate::orders::{self, Basket, OrderView};

pub fn router(client: Client) -> Router {
    Router::new()
        .route("/{tenant}/products/{id}", get(product).put(put_product))
        .route("/{tenant}/orders", post(place_order))
        .route("/{tenant}/orders/{id}", get(order))
        .with_state(client)
}

#[derive(Deserialize, Serialize)]
struct ProductView {
    name: String,
    price_cents: i32,
    stock: i32,
}

async fn product(
    State(client): State<Client>,
    Path((tenant, id)): Path<(i16, i32)>,
) -> Result<Json<ProductView>, Failure> {
    let storage = client.storage("Tenant")?;
    let product = storage.load::<Product>(ShardKey::new(tenant, id)).await?;
    if !product.exists() {
        return Err(Failure::NotFound);
    }
    let product = product.into_state();
    Ok(Json(ProductView {
        name: product.name,
        price_cents: product.price_cents,
        stock: product.stock,
    }))
}

async fn put_product(
    State(client): State<Client>,
    Path((tenant, id)): Path<(i16, i32)>,
    Json(given): Json<ProductView>,
) -> Result<StatusCode, Failure> {
    if given.price_cents < 0 || given.stock < 0 {
        let rule = "a price and a stock cannot be negative";
        return Err(Failure::Invalid(rule.into()));
    }
    let storage = client.storage("Tenant")?;
    let mut product = storage.load::<Product>(ShardKey::new(tenant, id)).await?;
    let set = |product: &mut Product| {
        product.name.clone_from(&given.name);
        (product.price_cents, product.stock) = (given.price_cents, given.stock);
    };
    product.update(set).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn place_order(
    State(client): State<Client>,
    Path(tenant): Path<i16>,
    headers: HeaderMap,
    Json(basket): Json<Basket>,
) -> Result<(StatusCode, Json<OrderView>), Failure> {
    let request = headers.get("Idempotency-Key");
    let Some(request) = request.and_then(|value| value.to_str().ok()) else {
        let rule = "an order needs an Idempotency-Key header";
        return Err(Failure::Invalid(rule.into()));
    };
    let order = orders::place(&client, tenant, request, &basket).await?;
    Ok((StatusCode::CREATED, Json(order)))
}

async fn order(
    State(client): State<Client>,
    Path((tenant, id)): Path<(i16, Uuid)>,
) -> Result<Json<OrderView>, Failure> {
    let storage = client.storage("Tenant")?;
    let order = storage.load::<Order>(ShardKey::new(tenant, id)).await?;
    match order.exists() {
        true => Ok(Json(OrderView::of(order.state()))),
        false => Err(Failure::NotFound),
    }
}
