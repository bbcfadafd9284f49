//! What one round measured.

use std::time::Duration;

#[derive(Clone, Copy, Default)]
pub struct Figures {
    pub per_second: f64,
    pub p50_ms: f64,
    pub p99_ms: f64,
    /// The client's, for each call.
    pub cpu_us: f64,
    /// The same for the server's processes. The crowd does not measure it.
    pub server_cpu_us: f64,
    /// Of the main thread, for each call. The crowd does not count them.
    pub allocations: f64,
    /// This and the rest are only the crowd's. The cold tenants are the half that is called least.
    pub cold_p50_ms: f64,
    pub cold_worst_ms: f64,
    pub logins_per_second: f64,
    pub failures: f64,
}

impl Figures {
    /// From each call's milliseconds, and the client's processor time.
    pub fn of_calls(latencies: &mut [f64], elapsed: Duration, cpu: Duration) -> Self {
        let count = latencies.len() as f64;
        Self {
            per_second: count / elapsed.as_secs_f64(),
            p50_ms: quantile(latencies, 0.5),
            p99_ms: quantile(latencies, 0.99),
            cpu_us: cpu.as_secs_f64() * 1e6 / count,
            allocations: f64::NAN,
            ..Self::default()
        }
    }
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// Between two values it interpolates. Of no values it is NaN.
pub fn quantile(values: &mut [f64], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else {
        return f64::NAN;
    };
    values.sort_unstable_by(f64::total_cmp);
    let place = last as f64 * share;
    let (below, above) = (values[place as usize], values[place.ceil() as usize]);
    below + (above - below) * place.fract()
}
