//! Placing an order: the order, the stock, the shipping and the receipt commit together.

use std::collections::BTreeMap;

use argentsea::{Client, Error, GrainId, ShardKey, retry_on_conflict};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::failure::Failure;
use crate::model::{Discount, Line, Order, Product, Status};

const MOST_LINES: usize = 100;

/// From this quantity, a line has a discount.
const BULK: i32 = 3;

/// The quantity of each product.
pub type Basket = BTreeMap<i32, u16>;

/// An order as its customer sees it.
#[derive(Deserialize, Serialize)]
pub struct OrderView {
    id: Uuid,
    customer: i32,
    status: Status,
    lines: Vec<Line>,
}

impl OrderView {
    pub fn of(order: &Order) -> Self {
        Self {
            id: *order.key.id(),
            customer: order.customer,
            status: order.status.clone(),
            lines: order.lines.clone(),
        }
    }

    fn is_for(&self, customer: i32, basket: &Basket) -> bool {
        let ordered = self.lines.iter().map(|it| (it.product_id, it.quantity));
        self.customer == customer
            && ordered.eq(basket.iter().map(|(&id, &count)| (id, count.into())))
    }
}

/// Places the order, unless a request with this id has. Either way it gives the first reply.
pub async fn place(
    client: &Client,
    customer: ShardKey<i32>,
    request: &str,
    basket: &Basket,
) -> Result<OrderView, Failure> {
    if !(1..=MOST_LINES).contains(&basket.len()) || basket.values().any(|count| *count == 0) {
        let rule = format!("an order has 1 to {MOST_LINES} products, and at least one of each");
        return Err(Failure::Invalid(rule));
    }
    let failure = match retry_on_conflict(|| attempt(client, customer, request, basket)).await {
        Ok(Ok(order)) => return Ok(order),
        Ok(Err(refusal)) => refusal,
        Err(error) => error.into(),
    };
    // A repeat need not fail as a duplicate: the first request may have taken the last of the stock.
    match client
        .receipt::<OrderView>(customer.shard(), request)
        .await?
    {
        Some(first) if first.is_for(*customer.id(), basket) => Ok(first),
        Some(_) => Err(Failure::Invalid(
            "this Idempotency-Key was used for another order".into(),
        )),
        None => Err(failure),
    }
}

async fn attempt(
    client: &Client,
    customer: ShardKey<i32>,
    request: &str,
    basket: &Basket,
) -> Result<Result<OrderView, Failure>, Error> {
    let (storage, tenant) = (client.storage("Tenant")?, customer.shard());
    let keys = basket.keys().map(|&id| ShardKey::new(tenant, id));
    let mut products = storage.load_many::<Product>(keys).await?;
    let key = ShardKey::new(tenant, Uuid::new_v4());
    let mut order = storage.load::<Order>(key).await?;
    let now = client.clock().now();
    order.state_mut().customer = *customer.id();
    order.state_mut().placed = now.try_into().map_err(Error::other)?;

    let mut work = client.unit_of_work();
    for (product, (&product_id, &quantity)) in products.iter_mut().zip(basket) {
        let quantity = i32::from(quantity);
        if !product.exists() {
            let unknown = format!("there is no product {product_id}");
            return Ok(Err(Failure::Invalid(unknown)));
        }
        if product.state().stock < quantity {
            return Ok(Err(Failure::OutOfStock(product_id)));
        }
        product.state_mut().stock -= quantity;
        let bulk = (quantity >= BULK).then(|| Discount {
            reason: "bulk".into(),
            percent: 10,
        });
        order.state_mut().lines.push(Line {
            product_id,
            quantity,
            price_cents: product.state().price_cents,
            discounts: bulk.into_iter().collect(),
        });
        work.write(product);
    }
    let reply = OrderView::of(order.state());
    work.write(&mut order);
    work.schedule(&GrainId::of("order", &key)?, "ship", now, &[]);
    work.receipt(request, &reply);
    work.commit().await?;
    Ok(Ok(reply))
}
