// Shows the package's files to `node:fs`. What a server writes beside its code is kept in its HOME.

import { posix } from "node:path";

import { ROOT, host, start } from "./host.js";

const native = globalThis.__toolcrib_files;
const real = { ...native };
const { HOME } = process.env;
const WRITTEN = `${HOME}/.package`;
const OPEN_TO_WRITE = 0b11;

/** What libraries look at to learn about the system, or to find a project. Asking the host would only record denials. */
const SYSTEM_PROBE =
  /^\/(proc|sys)\/|^\/(\.dockerenv|run\/(\.containerenv|WSL)|(etc|usr\/lib|var\/lib\/dbus)\/(\w+-release|machine-id|wsl\.conf)|usr\/bin\/ldd)$/;
const PROJECT_PROBE = /^(package\.json|node_modules|\.env(\..+)?|\.git)$/;

const SYSTEM_FOLDER = /^\/(bin|dev|etc|lib|opt|run|usr|var)(\/|$)/;

const isWithin = (path, folder) => `${path}/`.startsWith(`${folder}/`);
const isGranted = (path) => host.folders.some((folder) => folder !== "/" && isWithin(path, folder));
const isAboveHome = (path) => path === "/" || (path !== HOME && isWithin(HOME, path));
/** A path that the operator gave is no probe, and its denial should name the grant. */
const operatorsText = [...start.args, ...Object.values(process.env)].join("\0");

let isStarting = start.protocol === "stdio";

/** From now on, a system folder may be what a tool was asked to read. */
export function noteStarted() {
  isStarting = false;
}

function isProbe(path) {
  const isProjects = isAboveHome(posix.dirname(path)) && PROJECT_PROBE.test(posix.basename(path));
  const isSystems = SYSTEM_PROBE.test(path) || (isStarting && SYSTEM_FOLDER.test(path) && !operatorsText.includes(path));
  return (isProjects || isSystems) && !isGranted(path);
}

/** The path in the archive, if the path is within the package. */
function packaged(path) {
  return `${path}/`.startsWith(`${ROOT}/`) ? path.slice(ROOT.length + 1) : undefined;
}

function missing(syscall, path) {
  const message = `ENOENT: no such file or directory, ${syscall} '${path}'`;
  return { code: "ENOENT", errno: -2, syscall, path, message };
}

const wasWritten = (name) => HOME !== undefined && real.fs_exists(`${WRITTEN}/${name}`);
const exists = (name) => host.isFile(name) || host.isFolder(name);

function stat(name) {
  const [isFile, size] = [host.isFile(name), host.fileSize(name) ?? 0];
  const fixed = { dev: 0, ino: 0, nlink: 1, uid: 0, gid: 0, rdev: 0, blksize: 4096, blocks: Math.ceil(size / 512) };
  const times = { atimeMs: 0, mtimeMs: 0, ctimeMs: 0, birthtimeMs: 0 };
  const kind = { mode: isFile ? 0o100644 : 0o40755, isFile, isDirectory: !isFile, isSymlink: false };
  return { stat: { ...fixed, ...times, ...kind, size } };
}

const EMPTY_FOLDER = { fs_stat: stat(""), fs_lstat: stat(""), fs_exists: true, fs_readdir: { entries: [] } };

/** Replaces a function that only reads. `read` answers for the archive, and `absent` for what is not there. */
function reading(name, syscall, read, absent = (error) => ({ error })) {
  native[name] = (given, ...rest) => {
    const path = posix.resolve(given);
    const inside = packaged(path);
    // Libraries walk up from their own folder, or from the working directory, to find a project.
    if (isStarting && isAboveHome(path) && name in EMPTY_FOLDER) return EMPTY_FOLDER[name];
    if (inside === undefined) return isProbe(path) ? absent(missing(syscall, given)) : real[name](given, ...rest);
    if (!host.isFolder(inside) && wasWritten(inside)) return real[name](`${WRITTEN}/${inside}`, ...rest);
    return (exists(inside) ? read(inside, ...rest) : undefined) ?? absent(missing(syscall, given));
  };
}

reading("fs_stat", "stat", stat);
reading("fs_lstat", "lstat", stat);
reading("fs_realpath", "realpath", (name) => ({ result: posix.join(ROOT, name) }));
reading("fs_exists", "stat", () => true, () => false);
reading("fs_access", "access", () => false, (error) => error);
reading("fs_read_file", "open", (name, _, asText) => {
  if (host.isFile(name)) return asText ? { text: host.fileText(name) } : { buffer: host.fileBytes(name) };
});
reading("fs_readdir", "scandir", (name, withTypes) => {
  if (!host.isFolder(name)) return undefined;
  const written = wasWritten(name) ? real.fs_readdir(`${WRITTEN}/${name}`, true).entries : [];
  const kind = (child) => (host.isFile(posix.join(name, child)) ? "file" : "directory");
  const listed = host.listFolder(name).map((child) => ({ name: child, fileType: kind(child) }));
  const entries = [...listed, ...written.filter((entry) => !exists(posix.join(name, entry.name)))];
  return { entries: withTypes ? entries : entries.map((entry) => entry.name) };
});

/** Where a change to this path goes. A file of the package is copied there first. */
function writable(given) {
  const inside = packaged(posix.resolve(given));
  if (inside === undefined || HOME === undefined) return given;
  const path = `${WRITTEN}/${inside}`;
  if (!wasWritten(inside)) {
    real.fs_mkdir(posix.dirname(path), true, 0o777);
    if (host.isFile(inside)) real.write_file(path, host.fileBytes(inside));
  }
  return path;
}

const changing = "fs_append_file fs_append_file_string fs_chmod fs_mkdir fs_mkdtemp fs_rm fs_rmdir fs_truncate fs_utimes";
for (const name of [...changing.split(" "), "mkdir", "unlink"]) {
  native[name] = (path, ...rest) => real[name](writable(path), ...rest);
}
for (const name of ["rename", "fs_copy_file"]) native[name] = (from, to) => real[name](writable(from), writable(to));

/** The package's files that are open, by descriptors that no real file has. */
const open = new Map();
let lastDescriptor = 1 << 24;

reading("fs_open", "open", (name) => {
  if (!host.isFile(name)) return undefined;
  open.set(++lastDescriptor, { name, bytes: host.fileBytes(name), position: 0 });
  return { fd: lastDescriptor };
});
const openToRead = native.fs_open;

const standardStream = (fd) => [undefined, process.stdout, process.stderr][fd];

Object.assign(native, {
  fs_open: (path, flags, mode) =>
    flags & OPEN_TO_WRITE ? real.fs_open(writable(path), flags, mode) : openToRead(path, flags, mode),
  fs_close: (fd) => (open.delete(fd) || standardStream(fd) ? undefined : real.fs_close(fd)),
  fs_fstat: (fd) => (open.has(fd) ? stat(open.get(fd).name) : real.fs_fstat(fd)),
  fs_fsync: (fd) => (standardStream(fd) ? undefined : real.fs_fsync(fd)),
  fs_read(fd, length, position) {
    const file = open.get(fd);
    if (!file) return real.fs_read(fd, length, position);
    const from = position ?? file.position;
    const buffer = file.bytes.subarray(from, from + length);
    file.position = from + buffer.length;
    return { bytesRead: buffer.length, buffer };
  },
  // Loggers write to these descriptors directly.
  fs_write_string(fd, text, ...rest) {
    if (!standardStream(fd)) return real.fs_write_string(fd, text, ...rest);
    standardStream(fd).write(text);
    return { bytesWritten: Buffer.byteLength(text) };
  },
  fs_write_buffer(fd, bytes, offset, length, ...rest) {
    if (!standardStream(fd)) return real.fs_write_buffer(fd, bytes, offset, length, ...rest);
    standardStream(fd).write(bytes.subarray(offset, offset + length));
    return { bytesWritten: length };
  },
});
