//! Restate's service protocol, for a handler that journals only its input and its output.

use bytes::Bytes;
use hyper::{HeaderMap, StatusCode};
use restate_sdk_shared_core::{
    CoreVM, Error, Input, NonEmptyValue, PayloadOptions, TerminalFailure, VM, VMOptions,
};
use serde_json::json;

use super::envelope::RETENTION;

pub(super) const HANDLER: &str = "turn";
pub(super) const MEDIA_TYPE: &str = "application/octet-stream";
pub(super) const MANIFEST_TYPE: &str = "application/vnd.restate.endpointmanifest.v4+json";
/// The code of an invocation that a silo cannot open.
pub(super) const REFUSAL: StatusCode = StatusCode::FORBIDDEN;
/// The first that tells a handler its idempotency key.
const VERSION: u32 = 7;

/// It names no grain type and no message, so a deployment is registered only once.
///
/// Restate makes one attempt, and the caller makes the others. So the caller knows when a turn may
/// have run before, and nothing is tried once nobody waits for it.
pub(super) fn manifest(service: &str) -> String {
    let manifest = json!({
        "protocolMode": "REQUEST_RESPONSE",
        "minProtocolVersion": VERSION,
        "maxProtocolVersion": VERSION,
        "services": [{
            "name": service,
            "ty": "VIRTUAL_OBJECT",
            "documentation": "The grains of an ArgentSea cluster. It takes only sealed calls.",
            "idempotencyRetention": RETENTION.as_secs() * 1000,
            "journalRetention": 0,
            "retryPolicyMaxAttempts": 1,
            "retryPolicyOnMaxAttempts": "KILL",
            "handlers": [{
                "name": HANDLER,
                "ty": "EXCLUSIVE",
                "input": { "required": true, "contentType": MEDIA_TYPE },
                "output": { "contentType": MEDIA_TYPE },
            }],
        }],
    });
    manifest.to_string()
}

pub(super) struct Invocation(CoreVM);

impl Invocation {
    pub fn read(headers: HeaderMap, body: Bytes) -> Result<(Self, Input), Error> {
        let mut machine = CoreVM::new(headers, VMOptions::default())?;
        machine.notify_input(body);
        machine.notify_input_closed();
        if !machine.is_ready_to_execute()? {
            return Err(Error::new(400_u16, "the request is cut short"));
        }
        let input = machine.sys_input()?;
        Ok((Self(machine), input))
    }

    /// The response's content type and body. Without an answer, the invocation is refused.
    pub fn finish(mut self, answer: Option<Vec<u8>>) -> (&'static str, Bytes) {
        let output = match answer {
            Some(sealed) => NonEmptyValue::Success(sealed.into()),
            None => NonEmptyValue::Failure(TerminalFailure {
                code: REFUSAL.as_u16(),
                message: "this is not a sealed call of this cluster".to_owned(),
                metadata: Vec::new(),
            }),
        };
        // The machine writes a failure of these into the output, which ends the invocation too.
        let _ = self.0.sys_write_output(output, PayloadOptions::default());
        let _ = self.0.sys_end();
        let content_type = self.0.get_response_head().version.content_type();
        (content_type, self.0.take_output())
    }
}
