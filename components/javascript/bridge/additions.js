// Parts of Node's modules that the runtime lacks, by module. Each function is given the module, and `builtin` to get others.

class MIMEType {
  constructor(text) {
    const [essence, ...parameters] = String(text).split(";");
    [this.type, this.subtype] = essence.trim().toLowerCase().split("/");
    if (!this.subtype) throw new TypeError(`The MIME syntax for a type in "${text}" is invalid`);
    const pairs = parameters.map((parameter) => parameter.match(/^\s*([^=]+)="?(.*?)"?\s*$/)).filter(Boolean);
    this.params = new Map(pairs.map(([, name, value]) => [name.toLowerCase(), value]));
  }

  get essence() {
    return `${this.type}/${this.subtype}`;
  }

  toString() {
    return [this.essence, ...[...this.params].map((pair) => pair.join("="))].join(";");
  }
}

export const additions = {
  events(events) {
    events.EventEmitterAsyncResource ??= class extends events {};
  },

  fs(fs, builtin) {
    const { F_OK, R_OK, W_OK, X_OK } = fs.constants;
    const globSync = (patterns, { cwd = "." } = {}) => {
      const matches = (path) => [patterns].flat().some((pattern) => builtin("node:path").matchesGlob(path, pattern));
      return fs.readdirSync(cwd, { recursive: true }).filter(matches);
    };
    Object.assign(fs, { F_OK, R_OK, W_OK, X_OK, globSync, FileReadStream: fs.ReadStream, FileWriteStream: fs.WriteStream });
  },

  "fs/promises"(promises, builtin) {
    promises.glob = async function* (...args) {
      yield* builtin("node:fs").globSync(...args);
    };
  },

  // Telemetry libraries start these as they load. There is no event loop to measure between calls, so they report nothing.
  perf_hooks(hooks) {
    const nothing = { min: 0, max: 0, mean: NaN, stddev: NaN, count: 0, exceeds: 0, percentiles: new Map() };
    hooks.monitorEventLoopDelay = () => ({ ...nothing, enable: () => true, disable: () => true, reset() {}, percentile: () => 0 });
    const eventLoopUtilization = () => ({ idle: 0, active: 0, utilization: 0 });
    Object.assign(hooks.performance, { eventLoopUtilization, clearResourceTimings() {}, setResourceTimingBufferSize() {} });
  },

  stream(stream) {
    const isDestroyed = (subject) => Boolean(subject?.destroyed);
    const isReadable = (subject) => !isDestroyed(subject) && Boolean(subject?.readable);
    const isWritable = (subject) => !isDestroyed(subject) && Boolean(subject?.writable);
    Object.assign(stream, { isDestroyed, isReadable, isWritable });
  },

  "stream/web": (streams) => Object.assign(streams, { CompressionStream, DecompressionStream }),

  "timers/promises"(timers) {
    timers.scheduler = { wait: (delay, options) => timers.setTimeout(delay, undefined, options), yield: () => timers.setImmediate() };
  },

  url(url) {
    const { format } = url;
    const lacksColon = (given) => typeof given?.protocol === "string" && /[^:]$/.test(given.protocol);
    url.format = (given, options) => format(lacksColon(given) ? { ...given, protocol: `${given.protocol}:` } : given, options);
  },

  util(util, builtin) {
    const getSystemErrorName = (number) =>
      Object.entries(builtin("node:os").constants.errno).find(([, known]) => known === -number)?.[0] ??
      `Unknown system error ${number}`;
    const { parseArgs } = util;
    // An option with a name of one letter is also its own short form.
    const withShort = ([name, option]) => [name, name.length === 1 ? { short: name, ...option } : option];
    util.parseArgs = (config = {}) => parseArgs({ ...config, options: Object.fromEntries(Object.entries(config.options ?? {}).map(withShort)) });
    Object.assign(util, { MIMEType, debug: util.debuglog, getSystemErrorName });
  },

  worker_threads: (threads) => Object.assign(threads, { isInternalThread: false, markAsUncloneable() {} }),
};
