//! The science build, which servers pass over when they cannot use it.

use toolcrib_runtime::Host;

use super::Report;
use crate::science::{COMPONENT, Installed, REINSTALL};

const SUBJECT: &str = "science";

pub fn check(report: &mut Report, host: &Host) {
    let usable = Installed::load(&host.home).and_then(|installed| {
        let Some((installed, python)) = installed.zip(host.standard(COMPONENT)) else { return Ok(None) };
        installed.verify(&host.home)?;
        installed.replacing(&host.home, python).map(|_| Some(installed.release))
    });
    match usable {
        Ok(None) => {}
        Ok(Some(release)) if release == env!("CARGO_PKG_VERSION") => report.ok(SUBJECT, "numpy, pandas and matplotlib"),
        Ok(Some(release)) => {
            report.warning(SUBJECT, format!("run_python is still that of release {release}"), REINSTALL)
        }
        Err(error) => report.error(SUBJECT, error, REINSTALL),
    }
}
