//! Who may use a file: its owner, group and mode, and on Linux its ACL and other extended attributes.

use std::fs::File;
use std::io;

use cap_std::fs::Metadata;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Attributes {
    pub mode: u32,
    pub owner: (u32, u32),
    /// Names and values. An ACL is one of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    extended: Vec<(Vec<u8>, Vec<u8>)>,
}

impl Attributes {
    /// Whether [`Attributes::of`] sees everything that decides who may use a file.
    pub const ARE_COMPLETE: bool = cfg!(target_os = "linux");

    /// Without the extended ones, which need the file open.
    pub fn basic(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let (mode, owner) = {
            use cap_std::fs::MetadataExt;
            (metadata.mode() & 0o7777, (metadata.uid(), metadata.gid()))
        };
        #[cfg(not(unix))]
        let (mode, owner) = (if metadata.permissions().readonly() { 0o444 } else { 0o666 }, (0, 0));
        Self { mode, owner, extended: Vec::new() }
    }

    pub fn of(file: &File) -> io::Result<Self> {
        Ok(Self { extended: extended::read(file)?, ..Self::basic(&Metadata::from_file(file)?) })
    }

    /// Writing to a file takes away the privileges that it runs with, and so does replacing it.
    pub fn without_privileges(mut self) -> Self {
        self.mode &= 0o777;
        self.extended.retain(|(name, _)| name != b"security.capability");
        self
    }

    /// Gives a file exactly these attributes. The mode is last, so a failure leaves it as private as it was.
    pub fn apply(&self, file: &File) -> io::Result<()> {
        let current = Self::of(file)?;
        if current == *self {
            return Ok(());
        }
        #[cfg(unix)]
        if current.owner != self.owner {
            std::os::unix::fs::fchown(file, Some(self.owner.0), Some(self.owner.1))?;
        }
        extended::change(file, &current.extended, &self.extended)?;
        let mut permissions = file.metadata()?.permissions();
        #[cfg(unix)]
        std::os::unix::fs::PermissionsExt::set_mode(&mut permissions, self.mode);
        #[cfg(not(unix))]
        permissions.set_readonly(self.mode & 0o200 == 0);
        file.set_permissions(permissions)
    }
}

type Extended = [(Vec<u8>, Vec<u8>)];

#[cfg(target_os = "linux")]
mod extended {
    use rustix::fs::{XattrFlags, fgetxattr, flistxattr, flistxattr_query, fremovexattr, fsetxattr};
    use rustix::io::Errno;

    use super::*;

    /// The kernel's limit on one value, and on the list of names.
    const LARGEST: usize = 64 << 10;

    pub fn read(file: &File) -> io::Result<Vec<(Vec<u8>, Vec<u8>)>> {
        if matches!(flistxattr_query(file), Ok(0) | Err(Errno::NOTSUP)) {
            return Ok(Vec::new());
        }
        let (mut names, mut value) = (vec![0u8; LARGEST], vec![0u8; LARGEST]);
        let length = flistxattr(file, &mut names[..])?;
        let mut all = Vec::new();
        for name in names[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
            let length = fgetxattr(file, name, &mut value[..])?;
            all.push((name.to_vec(), value[..length].to_vec()));
        }
        all.sort();
        Ok(all)
    }

    pub fn change(file: &File, from: &Extended, to: &Extended) -> io::Result<()> {
        // A new file inherits its folder's default ACL, which the old one may not have had.
        for (name, _) in from.iter().filter(|(name, _)| to.iter().all(|(kept, _)| kept != name)) {
            fremovexattr(file, &name[..])?;
        }
        for (name, value) in to.iter().filter(|attribute| !from.contains(attribute)) {
            fsetxattr(file, &name[..], value, XattrFlags::empty())?;
        }
        Ok(())
    }
}

#[cfg(not(target_os = "linux"))]
mod extended {
    use super::*;

    pub fn read(_: &File) -> io::Result<Vec<(Vec<u8>, Vec<u8>)>> {
        Ok(Vec::new())
    }

    pub fn change(_: &File, _: &Extended, _: &Extended) -> io::Result<()> {
        Ok(())
    }
}
