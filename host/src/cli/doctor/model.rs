//! The embedding model.

use toolcrib_capabilities::embeddings::Selection;
use toolcrib_runtime::Host;

use super::Report;
use crate::cli::model;

const SUBJECT: &str = "model";

/// A fault is only a warning, since search goes on by keywords.
pub async fn check(report: &mut Report, host: &Host) {
    let tried = async {
        let Some(selection) = Selection::load(&host.home)? else { return Ok(model::INVITATION.to_owned()) };
        model::check(host, &selection).await.map(|()| selection.name)
    };
    match tried.await {
        Ok(message) => report.ok(SUBJECT, message),
        Err(error) => report.warning(SUBJECT, error, "run `toolcrib model use` again, or `toolcrib model off`"),
    }
}
