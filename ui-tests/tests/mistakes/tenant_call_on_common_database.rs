use argentsea::Call;

#[derive(Call)]
#[argentsea(tenant, routine = "ws.cancel_order")]
struct Query {
    order_id: i32,
}

async fn run(client: argentsea::Client) {
    let common = client.database("Common").unwrap().writer();
    let _ = common.execute(&Query { order_id: 1 });
}

fn main() {}
