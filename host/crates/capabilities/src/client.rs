//! The `client` grant: asking the MCP client for the user's input, its model's words, or its roots.
//!
//! No sandbox waits for the answer. The component fails with `needs-input`, and is called again.

use serde_json::Value;
use toolcrib_model::{Cause, ClientFeature, ComponentConfig, Failure, Form, GrantKey, Needs};
use toolcrib_sandbox::{Call, Grant, State};
use wasmtime::component::Linker;

use crate::capability::{Capability, GrantContext, GrantError};

pub const CLIENT: &GrantKey = &GrantKey {
    parse: |text| feature(text).map(|_| text.to_owned()),
    meaning: |text, _| match feature(text) {
        Ok(ClientFeature::Input) => "ask you questions through the client".into(),
        Ok(ClientFeature::Sampling) => "use the client's model".into(),
        _ => "see which folders the client has open".into(),
    },
    ..GrantKey::new(
        "client",
        Form::List("FEATURE"),
        "Something that it may ask of the MCP client: input, sampling or roots",
    )
};

fn feature(text: &str) -> Result<ClientFeature, String> {
    serde_json::from_value(text.into()).map_err(|error| error.to_string())
}

#[derive(Default)]
pub struct Client(Vec<ClientFeature>);

impl Capability for Client {
    const KEYS: &[&GrantKey] = &[CLIENT];
    type State = ();

    fn resolve(_: &str, table: &ComponentConfig, _: &GrantContext) -> Result<Self, GrantError> {
        Ok(Self(table.values(CLIENT).flat_map(feature).collect()))
    }

    /// It has no imports: questions are a call's result, and answers come in `context.info`.
    fn link(_: &mut Linker<State>) -> wasmtime::Result<()> {
        Ok(())
    }
}

impl Grant for Client {
    fn summary(&self) -> Vec<String> {
        self.0.iter().map(|feature| format!("client {feature}")).collect()
    }
}

/// Whether the call may put these questions to its client.
pub fn permit(call: &Call, needs: &str) -> Result<(), Failure> {
    let limit = call.grants.limits.max_result;
    if needs.len() > limit.bytes() {
        return Err(Needs::malformed(&format!("it is larger than {limit}")));
    }
    let mut denied = false;
    for request in Needs::parse(needs)?.requests.values() {
        let feature = ClientFeature::of_request(request).ok_or_else(|| {
            Needs::malformed("its method must be elicitation/create, sampling/createMessage or roots/list")
        })?;
        if !call.grants.get::<Client>().0.contains(&feature) {
            call.deny(CLIENT, &feature.to_string());
            denied = true;
        }
    }
    match call.request.client {
        _ if denied => Err(Cause::Denied.saying("The call needs to ask the client, and may not.")),
        Some(_) => Ok(()),
        None => Err(Cause::Unavailable.saying(
            "The call needs to ask the client, which it can do only when the client itself calls the tool, reads the resource or gets the prompt.",
        )),
    }
}

/// Adds to `context.info` as much about the client as the component's grant covers.
pub(super) fn describe(call: &Call, info: &mut Value) {
    let Client(granted) = call.grants.get();
    let Some(client) = call.request.client.as_deref().filter(|_| !granted.is_empty()) else { return };
    let capabilities = granted.iter().map(|feature| feature.capability());
    info["client"] = capabilities.filter_map(|key| Some((key, client.capabilities.get(key)?.clone()))).collect();
    let is_granted = |answer| ClientFeature::of_answer(answer).is_some_and(|feature| granted.contains(&feature));
    let answers = client.answers.iter().filter(|(_, answer)| is_granted(answer));
    info["answers"] = answers.map(|(key, answer)| (key, answer.clone())).collect();
    if let Some(state) = &client.state {
        info["state"] = state.as_str().into();
    }
}
