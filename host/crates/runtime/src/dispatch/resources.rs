//! Listing and reading resources.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use toolcrib_model::{Cause, Failure, Resource, text};
use toolcrib_sandbox::{Call, Program, Request};

use super::{Runtime, Task, provided};
use crate::about_request;
use crate::catalog::Component;

/// How long one component may hold up a list: for a first compile, and then to run. Clients wait 60 s.
const COMPILE_TIMEOUT: Duration = Duration::from_secs(30);
const LISTING_TIME: Duration = Duration::from_secs(5);

/// From one component. A list is a menu for a person, and the rest can be read through a template.
const MAX_LISTED: usize = 1000;

/// Room for any path, percent-encoded.
const LONGEST_URI: usize = 16 << 10;

/// The resources of every component.
#[derive(Default)]
pub struct ResourceList {
    /// Under the URIs that clients use.
    pub resources: Vec<Resource>,
    /// The components that failed to add to those in their descriptions.
    pub incomplete: Vec<Arc<str>>,
}

impl Runtime {
    /// Runs only the components that say that they have more to list, and those at once.
    pub async fn list_resources(self: &Arc<Self>, request: &Request) -> ResourceList {
        let served = self.catalog.listable().await.seen_by(request.scope.as_ref());
        let found = join_all(served.resource_owners().map(|component| self.resources_now(component, request.clone())));
        let (mut listing, mut seen) = (ResourceList::default(), HashSet::new());
        for (component, found) in served.resource_owners().zip(found.await) {
            let found = found.unwrap_or_else(|failure| {
                let reason = text::one_line(&text::shorten(&failure.message, 400)).into_owned();
                about_request!(WARN, request, component = &*component.name, "its resources were not listed: {reason}");
                listing.incomplete.push(Arc::clone(&component.name));
                Vec::new()
            });
            let own = component.served(&component.description.offers.resources).chain(component.served(&found));
            listing.resources.extend(own.filter(|resource| seen.insert(resource.uri.clone())));
        }
        listing
    }

    async fn resources_now(
        self: &Arc<Self>,
        component: &Arc<Component>,
        mut request: Request,
    ) -> Result<Vec<Resource>, Failure> {
        if !component.description.offers.lists_resources {
            return Ok(Vec::new());
        }
        if tokio::time::timeout(COMPILE_TIMEOUT, self.catalog.loader.program(&component.code)).await.is_err() {
            let (loader, feed) = (Arc::clone(&self.catalog.loader), self.change_feed.clone());
            let component = Arc::clone(component);
            self.catalog
                .loader
                .spawn(async move { loader.program(&component.code).await.map(|_| feed.report(&component)) });
            return Err(Cause::TimedOut.saying("it is still being compiled"));
        }
        request.deadline = Some(request.clock().now() + LISTING_TIME);
        let served = self.served_to(&request);
        let (task, own) = (Task::new(&served, component, "resources/list", None, request), Arc::clone(component));
        let work = move |program: Arc<Program>, call: Arc<Call>| async move {
            let mut found: Vec<Resource> = provided::parse(&own, &program.list_resources(&call).await?)?;
            found.truncate(MAX_LISTED);
            found.iter_mut().for_each(|resource| resource.extras.drop_remote_icons());
            Ok(found)
        };
        self.perform(task, work).await.map_err(|failure| match failure.cause {
            Cause::TimedOut => Cause::TimedOut.saying(format!("it timed out; a list gets at most {LISTING_TIME:?}")),
            _ => failure,
        })
    }

    /// The contents at a URI, or `None` if it names nothing.
    pub async fn read_resource<T>(self: &Arc<Self>, uri: &str, request: Request) -> Result<Option<Vec<T>>, Failure>
    where
        T: DeserializeOwned + Send + 'static,
    {
        self.read_for("resources/read", uri, request).await
    }

    pub(super) async fn read_for<T>(
        self: &Arc<Self>,
        method: &str,
        uri: &str,
        request: Request,
    ) -> Result<Option<Vec<T>>, Failure>
    where
        T: DeserializeOwned + Send + 'static,
    {
        let served = self.snapshot_with(&request, |served| served.owner_of(uri).is_some()).await?;
        let owner = served.owner_of(uri).filter(|_| uri.len() <= LONGEST_URI);
        let Some((component, inward)) = owner.and_then(|owner| Some((owner, owner.schemes.inward(uri)?))) else {
            return Ok(None);
        };
        let task =
            Task::new(&served, component, method, super::audited(&served, || json!({"uri": uri}).to_string()), request);
        let own = Arc::clone(component);
        let work = move |program: Arc<Program>, call: Arc<Call>| async move {
            let Some(json) = program.read_resource(&call, &inward).await? else { return Ok(None) };
            let mut contents: Vec<Value> = provided::parse(&own, &json)?;
            if !contents.iter_mut().all(|part| provided::translate(&own, part)) {
                return Err(provided::bad(&own, "it has contents whose `uri` is not in one of its own schemes."));
            }
            // MCP does not let an empty list stand for "not found".
            Ok(Some(provided::convert(&own, contents)?).filter(|contents| !contents.is_empty()))
        };
        self.perform(task, work).await
    }
}
