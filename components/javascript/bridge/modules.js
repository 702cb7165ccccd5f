// Loads the package's CommonJS and ES modules, and lets each kind use the other.

import { builtin, builtinName, builtinNames, define } from "./builtins.js";
import { ROOT, cannot, errorWithCode, host } from "./host.js";
import { folderOf, parseJson, resolve, scopeOf } from "./resolve.js";

const FILE_URL = "file://";
/** The names of ES modules that only pass on what a built-in or CommonJS module exports. */
const FACADE = "facade:";

const absolute = (path) => `${ROOT}/${path}`;
const urlOf = (path) => FILE_URL + absolute(path).replace(/[%?# ]/g, encodeURIComponent);

/** The path in the archive of an absolute path or a file URL. */
function inArchive(location) {
  const isUrl = location.startsWith(FILE_URL);
  const path = isUrl ? decodeURIComponent(location.slice(FILE_URL.length).replace(/[?#].*/, "")) : location;
  return `${path}/`.startsWith(`${ROOT}/`) ? path.slice(ROOT.length + 1) : undefined;
}

const located = new Map();

/** The name of a built-in module, or the absolute path of a file. */
function locate(specifier, from, condition) {
  const key = `${condition}\0${from}\0${specifier}`;
  if (!located.has(key)) located.set(key, builtinName(specifier) ?? locateFile(specifier, from, condition));
  return located.get(key);
}

function locateFile(specifier, from, condition) {
  const isAbsolute = specifier.startsWith("/") || specifier.startsWith(FILE_URL);
  if (isAbsolute && inArchive(specifier) === undefined) {
    throw errorWithCode("MODULE_NOT_FOUND", `Cannot find module '${specifier}': only the package's own code can run`);
  }
  const found = isAbsolute ? resolve(`./${inArchive(specifier)}`, "", condition) : resolve(specifier, from, condition);
  if (found?.specifier) return locate(found.specifier, from, condition);
  if (found !== undefined) return absolute(found);
  if (specifier.endsWith(".node")) throw cannot(`load the native add-on ${specifier.split("/").pop()}`);
  const code = condition === "import" ? "ERR_MODULE_NOT_FOUND" : "MODULE_NOT_FOUND";
  throw errorWithCode(code, `Cannot find module '${specifier}' from ${absolute(from)}`);
}

const compiled = new Map();

/** A CommonJS file as a function, or `undefined` if the file is an ES module. */
function compile(path) {
  const type = path.endsWith(".mjs") ? "module" : path.endsWith(".cjs") ? "commonjs" : scopeOf(folderOf(path))?.type;
  if (type === "module") return undefined;
  if (!compiled.has(path)) {
    const source = host.fileText(path).replace(/^\ufeff?#!/, "//");
    try {
      const wrapped = `(function (exports, require, module, __filename, __dirname) {${source}\n})`;
      compiled.set(path, host.evaluate(wrapped, absolute(path)));
    } catch (error) {
      // As Node does, a file of no declared type is tried as an ES module next.
      if (type || !(error instanceof SyntaxError)) throw error;
      compiled.set(path, undefined);
    }
  }
  return compiled.get(path);
}

const isEsModule = (path) => !/\.(json|node)$/.test(path) && !compile(path);

function Module(id = "", parent = undefined) {
  const path = id.slice(0, id.lastIndexOf("/"));
  Object.assign(this, { id, filename: id, path, parent, exports: {}, loaded: false, children: [], paths: [] });
}

Module.prototype.require = function (specifier) {
  return load(locate(specifier, inArchive(this.path) ?? "", "require"), this);
};

const cache = Object.create(null);
let mainFile;

function load(location, parent) {
  const path = inArchive(location);
  if (path === undefined) return builtin(location);
  if (location in cache) return cache[location].exports;
  const module = (cache[location] = new Module(location, parent));
  try {
    if (path.endsWith(".node")) throw cannot(`load the native add-on ${path.split("/").pop()}`);
    if (path.endsWith(".json")) module.exports = parseJson(host.fileText(path));
    else if (isEsModule(path)) module.exports = requireEsModule(path);
    else compile(path).call(module.exports, module.exports, requireFor(module), module, location, module.path);
  } catch (error) {
    delete cache[location];
    throw error;
  }
  module.loaded = true;
  return module.exports;
}

function requireEsModule(path) {
  const namespace = host.importNow(urlOf(path));
  if ("module.exports" in namespace) return namespace["module.exports"];
  return "default" in namespace ? { __esModule: true, ...namespace } : namespace;
}

function requireFor(module) {
  const resolveFrom = (specifier, options) => locate(specifier, inArchive(options?.paths?.[0] ?? module.path) ?? "", "require");
  const require = (specifier) => module.require(specifier);
  return Object.assign(require, { resolve: resolveFrom, cache, main: cache[mainFile], extensions: Module._extensions });
}

define("module", () =>
  Object.assign(Module, {
    Module,
    builtinModules: builtinNames,
    isBuiltin: (name) => builtinNames.includes(name.replace(/^node:/, "")),
    createRequire: (location) => requireFor(new Module(absolute(inArchive(String(location)) ?? ""))),
    syncBuiltinESMExports() {},
    enableCompileCache: () => ({ status: 0 }),
    findSourceMap() {},
    register() {},
    globalPaths: [],
    _cache: cache,
    _resolveFilename: (specifier, parent) => requireFor(parent).resolve(specifier),
  }),
);
Module._extensions = Object.create(null);

/** Whether an import comes from the package, or from code that it evaluated, and not from the runtime or the bridge. */
const isThePackages = (base) => /^(file:\/\/|\/package\/|require:|<input>$)/.test(base);

host.resolveModule = (specifier, base) => {
  if (!isThePackages(base) && !specifier.startsWith(FILE_URL + ROOT)) return undefined;
  const location = locate(specifier, folderOf(inArchive(base) ?? ""), "import");
  const path = inArchive(location);
  return path !== undefined && isEsModule(path) ? urlOf(path) : FACADE + location;
};

host.moduleSource = (name) => {
  if (name.startsWith(FILE_URL + ROOT)) return host.fileText(inArchive(name)).replace(/^\ufeff/, "");
  if (!name.startsWith(FACADE)) return undefined;
  // The names that a CommonJS module exports are known only once it has run.
  const location = name.slice(FACADE.length);
  const exports = load(location);
  const hasNames = Object(exports) === exports && !location.endsWith(".json");
  const names = hasNames ? Object.getOwnPropertyNames(exports).filter((key) => key !== "default") : [];
  const lines = names.map((key, at) => `const _${at} = get(${JSON.stringify(key)}); export { _${at} as ${JSON.stringify(key)} };`);
  return `const { all, get } = import.meta; export default all; ${lines.join("")}`;
};

host.fillImportMeta = (meta, name) => {
  if (name.startsWith(FACADE)) {
    const all = load(name.slice(FACADE.length));
    return Object.assign(meta, { all, get: (key) => valueOrNothing(all, key) });
  }
  const [filename, from] = [absolute(inArchive(name)), folderOf(inArchive(name))];
  const resolveUrl = (specifier) => locate(specifier, from, "import").replace(/^\//, `${FILE_URL}/`);
  Object.assign(meta, { url: name, filename, dirname: absolute(from), main: filename === mainFile, resolve: resolveUrl });
};

/** A getter may load something optional. That should fail whoever uses the name, and not everyone who imports the module. */
function valueOrNothing(exports, key) {
  try {
    return exports[key];
  } catch {
    return undefined;
  }
}

/** Runs the main script, and resolves to its exports. */
export function runMain(path) {
  mainFile = absolute(path);
  return import(urlOf(path));
}
