//! Pulls a component from an OCI registry, with Docker's stored credentials.

use anyhow::{Context, Result, anyhow, bail};
use docker_credential::{CredentialRetrievalError, DockerCredential};
use oci_client::client::{Certificate, CertificateEncoding, ClientConfig, ClientProtocol};
use oci_client::errors::OciDistributionError;
use oci_client::manifest::{ImageIndexEntry, OciDescriptor, OciImageManifest};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference};
use toolcrib_capabilities::network::install_cryptography;
use toolcrib_model::{Config, expand_tilde};
use toolcrib_runtime::code::LARGEST_FILE;
use url::Url;

use super::{Fetched, Meter, STALL, USER_AGENT, collect, is_loopback};
use crate::wassette;
use crate::wassette::PolicyFile;

/// The CNCF layout's type, then those of earlier publishing tools.
const COMPONENT_TYPES: [&str; 5] = [
    "application/wasm",
    "application/vnd.wasm.component.v1",
    "application/vnd.bytecodealliance.wasm.component.layer.v0+wasm",
    "application/vnd.wasm.content.layer.v1+wasm",
    "application/vnd.module.wasm.content.layer.v1+wasm",
];

/// The layers that Wassette takes for a policy.
const POLICY_TYPES: [&str; 4] =
    ["application/vnd.wasm.policy.v1+yaml", "application/vnd.wassette.policy+yaml", "application/x-yaml", "text/yaml"];

/// The name under which `docker login` stores Docker Hub's credentials.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";

/// The library checks the manifest against the reference's digest, and each layer against the manifest.
pub async fn fetch(reference: &Reference, config: &Config, meter: Meter<'_>) -> Result<Fetched> {
    let (client, manifest, digest) = manifest(reference, config).await?;
    let layer_of = |types: &[&str]| manifest.layers.iter().find(|layer| types.contains(&layer.media_type.as_str()));
    let Some(component) = layer_of(&COMPONENT_TYPES).or_else(|| manifest.layers.iter().find(is_titled_wasm)) else {
        let types: Vec<_> = manifest.layers.iter().map(|layer| layer.media_type.as_str()).collect();
        bail!("it has no application/wasm layer, so it is not a component; its layers are: {}", types.join(", "));
    };
    let bytes = pull(&client, reference, component, LARGEST_FILE, meter).await?;
    let policy = match layer_of(&POLICY_TYPES) {
        Some(layer) => Some(pull(&client, reference, layer, wassette::LARGEST, &mut |_, _| {}).await?),
        None => None,
    };
    let policy = policy.map(|bytes| PolicyFile::new("its policy layer".into(), bytes)).transpose()?;
    let pinned = if reference.digest().is_some() { String::new() } else { format!("@{digest}") };
    Ok(Fetched::new(bytes, format!("oci://{reference}{pinned}"), policy))
}

/// What `oras push` makes of a file when it is given no media type.
fn is_titled_wasm(layer: &&OciDescriptor) -> bool {
    let title = layer.annotations.as_ref().and_then(|notes| notes.get("org.opencontainers.image.title"));
    title.is_some_and(|title| title.ends_with(".wasm"))
}

async fn pull(
    client: &Client,
    from: &Reference,
    layer: &OciDescriptor,
    limit: u64,
    meter: Meter<'_>,
) -> Result<Vec<u8>> {
    // By its digest alone: a descriptor may list other places to fetch it from, which the operator did not name.
    let body = client.pull_blob_stream(from, layer.digest.as_str()).await?;
    collect(body, layer.size.try_into().ok(), limit, meter).await
}

async fn manifest(reference: &Reference, config: &Config) -> Result<(Client, OciImageManifest, String)> {
    let registry = reference.resolve_registry();
    let local = Url::parse(&format!("http://{registry}")).ok().filter(is_loopback);
    let (auth, advice) = credentials(reference);
    let attempt = async |protocol| {
        let client = client(config, protocol, local.as_ref())?;
        let pulled = client.pull_image_manifest(reference, &auth).await;
        anyhow::Ok(pulled.map(|(manifest, digest)| (client, manifest, digest)))
    };
    // As with Docker, a registry on this machine may do without TLS.
    let plain = if local.is_some() { Some(attempt(ClientProtocol::Http).await?) } else { None };
    let outcome = match plain {
        None
        | Some(Err(OciDistributionError::RequestError(_) | OciDistributionError::ServerError { code: 400, .. })) => {
            attempt(ClientProtocol::Https).await?
        }
        Some(outcome) => outcome,
    };
    outcome.map_err(|error| match error {
        OciDistributionError::UnauthorizedError { .. } | OciDistributionError::AuthenticationFailure(_) => {
            anyhow!(
                "the registry refused access: {advice}. Check the name, or run `docker login {}`",
                reference.registry()
            )
        }
        OciDistributionError::RegistryError { envelope, .. } => {
            let reasons: Vec<_> = envelope.errors.into_iter().map(|error| error.message).collect();
            anyhow!("the registry answered: {}", reasons.join("; "))
        }
        other => other.into(),
    })
}

/// The stored credentials, and what to say if the registry refuses. Public components need none.
fn credentials(reference: &Reference) -> (RegistryAuth, String) {
    let server = if reference.registry() == "docker.io" { DOCKER_HUB } else { reference.registry() };
    let lacking = match docker_credential::get_credential(server) {
        Ok(DockerCredential::UsernamePassword(user, password)) => {
            return (RegistryAuth::Basic(user, password), "it did not accept Docker's stored credentials".into());
        }
        Ok(DockerCredential::IdentityToken(_)) => {
            "Docker stores an identity token for it, but a password is needed".into()
        }
        // The helper's own output is not shown, since it may hold a password.
        Err(CredentialRetrievalError::HelperFailure { helper, .. }) => format!("`{helper}` gave no credentials for it"),
        Err(CredentialRetrievalError::HelperCommunicationError) => "Docker's credential helper did not run".into(),
        Err(_) => "Docker has no credentials stored for it".to_owned(),
    };
    (RegistryAuth::Anonymous, lacking)
}

fn client(config: &Config, protocol: ClientProtocol, local: Option<&Url>) -> Result<Client> {
    // The library builds a default client of its own, and panics where that fails.
    install_cryptography();
    reqwest::Client::builder().build().context("cannot load the system's certificates")?;

    let roots = config.network.certificates.iter().map(|file| Ok(std::fs::read_to_string(expand_tilde(file)?)?));
    let roots = roots.collect::<Result<Vec<_>>>()?;
    let roots = roots.iter().flat_map(|pem| pem.split_inclusive("-----END CERTIFICATE-----"));
    let roots = roots.filter(|pem| pem.contains("-----BEGIN CERTIFICATE-----"));
    // Naming a proxy, and exempting the registry, is the library's only way to ignore the environment's.
    let (proxy, no_proxy) = match local {
        Some(url) => (Some(url.to_string()), "*,127.0.0.0/8,::1".to_owned()),
        None => (config.network.proxy.clone(), config.network.no_proxy.join(",")),
    };
    let settings = ClientConfig {
        protocol,
        extra_root_certificates: roots
            .map(|pem| Certificate { encoding: CertificateEncoding::Pem, data: pem.into() })
            .collect(),
        platform_resolver: Some(Box::new(choose)),
        connect_timeout: Some(STALL),
        read_timeout: Some(STALL),
        user_agent: USER_AGENT,
        https_proxy: proxy,
        no_proxy: Some(no_proxy),
        ..ClientConfig::default()
    };
    Ok(Client::try_from(settings)?)
}

/// The entry of an index that is for WebAssembly, or else its first.
fn choose(entries: &[ImageIndexEntry]) -> Option<String> {
    let is_wasm = |entry: &&ImageIndexEntry| {
        entry.platform.as_ref().is_some_and(|platform| platform.architecture.to_string().starts_with("wasm"))
    };
    entries.iter().find(is_wasm).or(entries.first()).map(|entry| entry.digest.clone())
}
