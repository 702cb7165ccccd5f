// Node's rules for finding a module, applied to the package's archive alone. Paths here are relative to its top.

import { errorWithCode, host } from "./host.js";

const EXTENSIONS = [".js", ".json", ".node"];

export function folderOf(path) {
  return path.slice(0, Math.max(path.lastIndexOf("/"), 0));
}

export function join(folder, relative) {
  const parts = folder ? folder.split("/") : [];
  for (const part of relative.split("/")) {
    if (part === "..") parts.pop();
    else if (part !== "." && part !== "") parts.push(part);
  }
  return parts.join("/");
}

export function parseJson(text) {
  return JSON.parse(text.startsWith("\ufeff") ? text.slice(1) : text);
}

const manifests = new Map();

function manifestIn(folder) {
  if (!manifests.has(folder)) {
    const text = host.fileText(join(folder, "package.json"));
    const { name, type, main, exports, imports } = text === undefined ? {} : parseJson(text);
    manifests.set(folder, text === undefined ? undefined : { folder, name, type, main, exports, imports });
  }
  return manifests.get(folder);
}

/** The nearest package.json at or above a folder. */
export function scopeOf(folder) {
  return manifestIn(folder) ?? (folder && !folder.endsWith("node_modules") ? scopeOf(folderOf(folder)) : undefined);
}

function asFile(path) {
  return host.isFile(path) ? path : EXTENSIONS.map((ending) => path + ending).find(host.isFile);
}

function asFolder(path) {
  if (!host.isFolder(path)) return undefined;
  const main = manifestIn(path)?.main;
  const named = typeof main === "string" ? (asFile(join(path, main)) ?? asFile(join(path, `${main}/index`))) : undefined;
  return named ?? asFile(join(path, "index"));
}

/** The first target of an `exports` or `imports` entry whose conditions hold. `null` hides the path. */
function choose(target, condition) {
  if (typeof target === "string" || target === null) return target;
  for (const [key, option] of Object.entries(target)) {
    if (Array.isArray(target) || key === condition || key === "node" || key === "default") {
      const chosen = choose(option, condition);
      if (chosen !== undefined) return chosen;
    }
  }
}

function lookUp(map, key, condition) {
  if (Object.hasOwn(map, key)) return choose(map[key], condition);
  const matching = Object.keys(map)
    .map((pattern) => [pattern, ...pattern.split("*")])
    .filter(([, before, after]) => after !== undefined && key.startsWith(before) && key.endsWith(after))
    .sort(([a, beforeA], [b, beforeB]) => beforeB.length - beforeA.length || b.length - a.length);
  if (matching.length === 0) return undefined;
  const [pattern, before, after] = matching[0];
  return choose(map[pattern], condition)?.replaceAll("*", () => key.slice(before.length, key.length - after.length));
}

function exported({ folder, name, exports }, subpath, condition) {
  const hasSubpaths = typeof exports === "object" && Object.keys(exports)[0]?.startsWith(".");
  const target = lookUp(hasSubpaths ? exports : { ".": exports }, subpath, condition);
  if (!target) throw errorWithCode("ERR_PACKAGE_PATH_NOT_EXPORTED", `Package '${name}' does not export '${subpath}'`);
  return asFile(join(folder, target));
}

function inPackage(specifier, from, condition) {
  const [name] = specifier.match(/^(@[^/]+\/)?[^/]*/);
  const [subpath, own] = [`.${specifier.slice(name.length)}`, scopeOf(from)];
  if (own?.name === name && own.exports) return exported(own, subpath, condition);
  for (let folder = from; ; folder = folderOf(folder)) {
    const root = join(folder, `node_modules/${name}`);
    if (host.isFolder(root)) {
      if (manifestIn(root)?.exports) return exported(manifestIn(root), subpath, condition);
      const found = relative(root, subpath);
      if (found !== undefined) return found;
    }
    if (!folder) return undefined;
  }
}

function relative(from, specifier) {
  const path = join(from, specifier);
  return (/(^|\/)\.{0,2}$/.test(specifier) ? undefined : asFile(path)) ?? asFolder(path);
}

/**
 * The file that `specifier` names from a folder, or `undefined`. An entry of `imports` may give `{ specifier }` instead,
 * to be resolved in turn. `condition` is "import" or "require".
 */
export function resolve(specifier, from, condition) {
  if (/^\.\.?(\/|$)/.test(specifier)) return relative(from, specifier);
  if (!specifier.startsWith("#")) return inPackage(specifier, from, condition);
  const scope = scopeOf(from);
  const target = lookUp(scope?.imports ?? {}, specifier, condition);
  if (!target) return undefined;
  return target.startsWith("./") ? asFile(join(scope.folder, target)) : { specifier: target };
}
