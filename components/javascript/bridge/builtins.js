// Node's built-in modules: the runtime's own, with the changes that the sandbox needs and the parts that it lacks.

import { ABSENT } from "./absent.js";
import { additions } from "./additions.js";
import { errorWithCode } from "./host.js";
import { trackClientRequests } from "./requests.js";
import { refusals } from "./refusals.js";

const runtimeRequire = globalThis.require;
globalThis.__toolcrib_require = builtin;
delete globalThis.require;

export const builtinNames = [...new Set([...runtimeRequire("node:module").builtinModules, ...Object.keys(ABSENT)])];

const script = (name) => globalThis.__toolcrib.importNow(`bridge:${name}.js`);

/** Modules that are made here, by name. The last two are npm packages that cannot work, but whose job can be done. */
const makers = {
  console: () => console,
  process: () => process,
  readline: () => script("readline").callbacks,
  "readline/promises": () => script("readline").promises,
  "inspector/promises": () => builtin("node:inspector"),
  sys: () => builtin("node:util"),
  wasi: () => ({}),
  undici: () => ({ ...script("undici") }),
  "thread-stream": () => script("log-stream").LogStream,
};

export function define(name, make) {
  makers[name] = make;
}

/** Adjusts one of the runtime's modules when it is first used. */
const adjustments = {
  ...additions,
  ...refusals,
  worker_threads: (threads) => [additions, refusals].forEach((changes) => changes.worker_threads(threads)),
  http: trackClientRequests,
  https: () => builtin("node:http"),
  os: (os) => Object.assign(os, { platform: () => process.platform, type: () => "Linux", homedir: () => process.env.HOME }),
  async_hooks: ({ AsyncLocalStorage }) => script("async-storage").followAwait(AsyncLocalStorage),
};

/** The full name of the built-in module that a specifier stands for, if it does. */
export function builtinName(specifier) {
  const name = specifier.replace(/^node:/, "");
  return name !== specifier || Object.hasOwn(makers, name) || builtinNames.includes(name) ? `node:${name}` : undefined;
}

const loaded = new Map();

export function builtin(fullName) {
  if (!loaded.has(fullName)) {
    const name = fullName.slice("node:".length);
    const module = Object.hasOwn(makers, name) ? makers[name]() : runtimeRequire(fullName);
    loaded.set(fullName, module);
    adjustments[name]?.(module, builtin);
    // A name that is missing would stop a whole package from loading, even if it is never used.
    for (const absent of ABSENT[name]?.split(" ") ?? []) {
      if (!(absent in module)) module[absent] = placeholder(`${fullName}'s ${absent}`);
    }
  }
  return loaded.get(fullName);
}

process.getBuiltinModule = (name) => (builtinNames.includes(name.replace(/^node:/, "")) ? builtin(builtinName(name)) : undefined);

function placeholder(what) {
  return function () {
    throw errorWithCode("ERR_NOT_IMPLEMENTED", `toolcrib's JavaScript engine does not have ${what}`);
  };
}
