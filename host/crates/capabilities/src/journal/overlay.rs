//! The disk as it would be after some steps were undone, so that all conflicts are found before anything is touched.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::entry::Entry;

#[derive(Default)]
pub struct Overlay(BTreeMap<PathBuf, Node>);

enum Node {
    /// It has been put there, so nothing on the disk shows through below it.
    Put(Entry),
    /// It has been moved there, with all below it, from this path on the disk.
    MovedFrom(PathBuf),
}

impl Overlay {
    /// What is at `path`, in enough detail to compare it with each of `others`. What cannot be examined is `Special`.
    pub fn entry(&self, path: &Path, others: &[&Entry]) -> Entry {
        if let Some(Node::Put(entry)) = self.0.get(path) {
            return entry.clone();
        }
        let Some(on_disk) = self.on_disk(path) else { return Entry::Absent };
        let mut entry = Entry::look(&on_disk).unwrap_or(Entry::Special);
        others.iter().for_each(|other| entry.hash_to_compare(other, &on_disk));
        entry
    }

    /// Everything directly in a folder.
    pub fn children(&self, folder: &Path) -> BTreeSet<PathBuf> {
        let listed = self.on_disk(folder).and_then(|on_disk| std::fs::read_dir(on_disk).ok()).into_iter().flatten();
        let listed = listed.flatten().map(|child| folder.join(child.file_name()));
        let added = self.under(folder).filter(|path| path.parent() == Some(folder)).cloned();
        listed.chain(added).filter(|child| self.entry(child, &[]) != Entry::Absent).collect()
    }

    pub fn put(&mut self, path: &Path, entry: Entry) {
        self.take_under(path);
        self.0.insert(path.into(), Node::Put(entry));
    }

    pub fn rename(&mut self, from: &Path, to: &Path) {
        self.take_under(to);
        let origin = self.on_disk(from);
        for (path, node) in self.take_under(from) {
            let rest = path.strip_prefix(from).expect("it is under that path");
            self.0.insert(to.components().chain(rest.components()).collect(), node);
        }
        self.0.extend(origin.map(|origin| (to.into(), Node::MovedFrom(origin))));
        self.0.insert(from.into(), Node::Put(Entry::Absent));
    }

    fn on_disk(&self, path: &Path) -> Option<PathBuf> {
        match path.ancestors().find_map(|above| Some((above, self.0.get(above)?))) {
            None => Some(path.into()),
            Some((_, Node::Put(_))) => None,
            Some((above, Node::MovedFrom(origin))) => {
                Some(origin.components().chain(path.strip_prefix(above).ok()?.components()).collect())
            }
        }
    }

    fn under<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        let from_there = self.0.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        from_there.map(|(known, _)| known).take_while(move |known| known.starts_with(path))
    }

    fn take_under(&mut self, path: &Path) -> Vec<(PathBuf, Node)> {
        let paths: Vec<_> = self.under(path).cloned().collect();
        paths.iter().filter_map(|path| self.0.remove_entry(path)).collect()
    }
}
