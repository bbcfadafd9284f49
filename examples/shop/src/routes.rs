//! Each tenant's HTTP interface.

use argentsea::{Client, ShardKey};
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, put};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::failure::Failure;
use crate::model::{Customer, Order, Product};
use crate::orders::{self, Basket, OrderView};
use crate::tenants::Tenant;

pub fn router(client: Client) -> Router {
    Router::new()
        .route("/{tenant}/products/{id}", get(product).put(put_product))
        .route("/{tenant}/customers/{id}", put(put_customer))
        .route(
            "/{tenant}/customers/{id}/orders",
            get(list_orders).post(place_order),
        )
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
    Tenant(tenant): Tenant,
    Path((_, id)): Path<(String, i32)>,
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
    Tenant(tenant): Tenant,
    Path((_, id)): Path<(String, i32)>,
    Json(given): Json<ProductView>,
) -> Result<StatusCode, Failure> {
    let storage = client.storage("Tenant")?;
    let mut product = storage.load::<Product>(ShardKey::new(tenant, id)).await?;
    let set = |product: &mut Product| {
        product.name.clone_from(&given.name);
        (product.price_cents, product.stock) = (given.price_cents, given.stock);
    };
    product.update(set).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize)]
struct CustomerView {
    email: String,
}

async fn put_customer(
    State(client): State<Client>,
    Tenant(tenant): Tenant,
    Path((_, id)): Path<(String, i32)>,
    Json(given): Json<CustomerView>,
) -> Result<StatusCode, Failure> {
    let storage = client.storage("Tenant")?;
    let mut customer = storage.load::<Customer>(ShardKey::new(tenant, id)).await?;
    customer
        .update(|it| it.email.clone_from(&given.email))
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize)]
struct Paging {
    limit: Option<u16>,
    after: Option<String>,
}

#[derive(Serialize)]
struct OrderPage {
    orders: Vec<OrderView>,
    next: Option<String>,
}

/// A customer's orders, the newest first.
async fn list_orders(
    State(client): State<Client>,
    Tenant(tenant): Tenant,
    Path((_, id)): Path<(String, i32)>,
    Query(paging): Query<Paging>,
) -> Result<Json<OrderPage>, Failure> {
    let newest = Order::by_customer_and_placed().eq(id).descending();
    let query = newest
        .limit(paging.limit.unwrap_or(20).into())
        .after(paging.after.as_deref());
    let page = client
        .storage("Tenant")?
        .in_tenant(tenant)
        .find(query)
        .await?;
    Ok(Json(OrderPage {
        orders: page
            .items
            .iter()
            .map(|it| OrderView::of(it.state()))
            .collect(),
        next: page.next,
    }))
}

async fn place_order(
    State(client): State<Client>,
    Tenant(tenant): Tenant,
    Path((_, id)): Path<(String, i32)>,
    headers: HeaderMap,
    Json(basket): Json<Basket>,
) -> Result<(StatusCode, Json<OrderView>), Failure> {
    let request = headers.get("Idempotency-Key");
    let Some(request) = request.and_then(|value| value.to_str().ok()) else {
        let rule = "an order needs an Idempotency-Key header";
        return Err(Failure::Invalid(rule.into()));
    };
    let order = orders::place(&client, ShardKey::new(tenant, id), request, &basket).await?;
    Ok((StatusCode::CREATED, Json(order)))
}

async fn order(
    State(client): State<Client>,
    Tenant(tenant): Tenant,
    Path((_, id)): Path<(String, Uuid)>,
) -> Result<Json<OrderView>, Failure> {
    let storage = client.storage("Tenant")?;
    let order = storage.load::<Order>(ShardKey::new(tenant, id)).await?;
    match order.exists() {
        true => Ok(Json(OrderView::of(order.state()))),
        false => Err(Failure::NotFound),
    }
}
