//! Starts the shop, and drives it over HTTP.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use ureq::http::Request;

struct Shop {
    process: Child,
    url: String,
    config: String,
}

type Reply = (u16, Value);

impl Shop {
    /// With the tenants `1` and `2`.
    fn start() -> Self {
        let shop = Self::instance(&[]);
        for name in ["1", "2"] {
            assert_eq!(shop.sign_up(name).0, 201);
        }
        shop
    }

    fn instance(arguments: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shop"));
        command.arg("0").args(arguments).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let [url, config] = ["at ", "shop 0 "].map(|before| {
            let line = lines.next().expect("it did not start").unwrap();
            line.split_once(before).unwrap().1.to_owned()
        });
        Self {
            process,
            url,
            config,
        }
    }

    fn sign_up(&self, name: &str) -> Reply {
        self.send("POST", "/tenants", None, &json!({ "name": name }))
    }

    fn send(&self, method: &str, path: &str, key: Option<&str>, body: &Value) -> Reply {
        let mut request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url))
            .header("Content-Type", "application/json");
        if let Some(key) = key {
            request = request.header("Idempotency-Key", key);
        }
        let config = ureq::Agent::config_builder().http_status_as_error(false);
        let agent = config.proxy(None).build().new_agent();
        let reply = match body {
            Value::Null => agent.run(request.body(()).unwrap()),
            _ => agent.run(request.body(body.to_string()).unwrap()),
        };
        let mut reply = reply.unwrap();
        let text = reply.body_mut().read_to_string().unwrap();
        let body = serde_json::from_str(&text).unwrap_or_default();
        (reply.status().as_u16(), body)
    }

    fn get(&self, path: &str) -> Reply {
        self.send("GET", path, None, &Value::Null)
    }

    fn supply(&self, tenant: i16, id: i32, stock: i32) {
        let product = json!({ "name": "tea", "price_cents": 250, "stock": stock });
        let path = format!("/{tenant}/products/{id}");
        assert_eq!(self.send("PUT", &path, None, &product).0, 204);
    }

    fn stock(&self, tenant: i16, id: i32) -> Value {
        self.get(&format!("/{tenant}/products/{id}")).1["stock"].take()
    }

    fn order(&self, tenant: i16, key: &str, basket: &Value) -> Reply {
        self.send(
            "POST",
            &format!("/{tenant}/customers/1/orders"),
            Some(key),
            basket,
        )
    }

    fn register(&self, tenant: i16, id: i32, email: &str) -> Reply {
        let path = format!("/{tenant}/customers/{id}");
        self.send("PUT", &path, None, &json!({ "email": email }))
    }

    /// Sends the requests at once.
    fn race(&self, tenant: i16, keys: &[String], basket: &Value) -> Vec<Reply> {
        thread::scope(|scope| {
            let send = |key| scope.spawn(move || self.order(tenant, key, basket));
            let threads = Vec::from_iter(keys.iter().map(String::as_str).map(send));
            threads.into_iter().map(|it| it.join().unwrap()).collect()
        })
    }

    fn await_shipping(&self, tenant: i16, order: &Value) {
        let path = format!("/{tenant}/orders/{}", order["id"].as_str().unwrap());
        let deadline = Instant::now() + Duration::from_secs(60);
        while self.get(&path).1["status"]["Shipped"]["tracking"].is_null() {
            assert!(Instant::now() < deadline, "never shipped: {order}");
            thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for Shop {
    fn drop(&mut self) {
        let id = self.process.id().to_string();
        Command::new("kill").args(["-INT", &id]).status().unwrap();
        let status = self.process.wait().unwrap();
        assert!(status.success() || thread::panicking());
    }
}

#[test]
fn a_second_instance_serves_a_tenant_that_has_just_signed_up() {
    let first = Shop::instance(&[]);
    let second = Shop::instance(&[&first.config]);
    let unknown = (404, json!({ "error": "no such tenant" }));
    assert_eq!(second.get("/77/products/1"), unknown);
    assert_eq!(first.sign_up("77").0, 201);

    second.supply(77, 1, 5);
    assert_eq!(second.register(77, 1, "one@example.com").0, 204);
    let (status, order) = second.order(77, "first", &json!({ "1": 2 }));
    assert_eq!((status, first.stock(77, 1)), (201, json!(3)));
    first.await_shipping(77, &order);

    assert_eq!(first.sign_up("Acme"), (201, json!({ "name": "acme" })));
    assert_eq!(second.get("/ACME/customers/1/orders").0, 200);
    for (name, status) in [
        ("acme", 409),
        ("common", 409),
        ("postgres", 409),
        ("a b", 422),
    ] {
        assert_eq!(first.sign_up(name).0, status, "{name}");
    }
}

#[test]
fn racing_and_repeated_orders_take_the_stock_once() {
    let shop = Shop::start();
    shop.supply(1, 1, 10);
    shop.supply(1, 2, 100);
    shop.supply(2, 1, 1);
    for tenant in [1, 2] {
        assert_eq!(shop.register(tenant, 1, "one@example.com").0, 204);
    }

    // Sixteen customers want ten, and each sends the request twice.
    let basket = json!({ "1": 1, "2": 3 });
    let keys = Vec::from_iter((0..32).map(|n| format!("customer-{}", n / 2)));
    let replies = shop.race(1, &keys, &basket);
    let mut orders = BTreeSet::new();
    for (pair, key) in replies.chunks(2).zip(keys.iter().step_by(2)) {
        assert_eq!(pair[0], pair[1]);
        assert_eq!(pair[0], shop.order(1, key, &basket));
        match &pair[0] {
            (201, order) => {
                shop.await_shipping(1, order);
                orders.insert(order["id"].to_string());
            }
            (status, _) => assert_eq!(*status, 409),
        }
    }
    assert_eq!(orders.len(), 10);
    assert_eq!([shop.stock(1, 1), shop.stock(1, 2)], [0, 70]);

    // Another tenant has its own keys, stock and orders.
    assert_eq!(shop.stock(2, 1), 1);
    let (status, order) = shop.order(2, "customer-0", &json!({ "1": 1 }));
    assert_eq!(
        (status, &order["lines"][0]["price_cents"]),
        (201, &json!(250))
    );
    shop.await_shipping(2, &order);
    let elsewhere = format!("/1/orders/{}", order["id"].as_str().unwrap());
    assert_eq!(shop.get(&elsewhere).0, 404);

    for (tenant, key, basket, status) in [
        (2, "customer-0", json!({ "1": 2 }), 422),
        (1, "new", json!({ "2": 1, "9": 1 }), 422),
        (1, "new", json!({ "2": 0 }), 422),
        (1, "new", json!({ "2": -1 }), 422),
        (1, &"x".repeat(300), json!({ "2": 1 }), 422),
        (9, "new", json!({ "2": 1 }), 404),
    ] {
        assert_eq!(shop.order(tenant, key, &basket).0, status, "{basket}");
    }
    assert_eq!(
        shop.send("POST", "/1/customers/1/orders", None, &basket).0,
        422
    );
    assert_eq!(shop.stock(1, 2), 70);
}

#[test]
fn emails_are_unique_and_orders_come_in_pages() {
    let shop = Shop::start();
    shop.supply(1, 1, 100);
    let refused = |field: &str| {
        (
            409,
            json!({ "error": format!("this {field} cannot be used") }),
        )
    };
    assert_eq!(
        shop.order(1, "early", &json!({ "1": 1 })),
        refused("customer")
    );
    assert_eq!(shop.register(1, 1, "one@example.com").0, 204);
    assert_eq!(shop.register(1, 2, "One@Example.com"), refused("email"));
    let negative = json!({ "name": "tea", "price_cents": 1, "stock": -1 });
    assert_eq!(shop.send("PUT", "/1/products/1", None, &negative).0, 409);

    for quantity in 1..=5 {
        assert_eq!(
            shop.order(1, &quantity.to_string(), &json!({ "1": quantity }))
                .0,
            201
        );
    }
    let (mut query, mut pages) = (Some(String::new()), Vec::new());
    while let Some(after) = query {
        let (_, page) = shop.get(&format!("/1/customers/1/orders?limit=2{after}"));
        let lines = page["orders"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| &it["lines"][0]);
        pages.push(Value::from_iter(
            lines.map(|it| json!([it["quantity"], it["discounts"][0]["percent"]])),
        ));
        query = page["next"].as_str().map(|next| format!("&after={next}"));
    }
    assert_eq!(
        json!(pages),
        json!([[[5, 10], [4, 10]], [[3, 10], [2, null]], [[1, null]]])
    );
    assert_eq!(shop.get("/1/customers/1/orders?after=nonsense").0, 422);
    assert_eq!(shop.get("/1/customers/2/orders").1["orders"], json!([]));
}
