use argentsea::Call;

#[derive(Call)]
#[argentsea(routine = "ws.cancel_order")]
struct Query {
    order_id: i32,
}

fn main() {}
