// The functions and classes that Node 22 exports and this engine does not have, by module.

export const ABSENT = {
  assert: "Assert",
  buffer: "transcode",
  crypto: "Cipher Decipher X509Certificate setEngine",
  fs: "glob",
  http: "setMaxIdleHTTPParsers",
  module: "SourceMap findPackageJSON flushCompileCache getCompileCacheDir registerHooks runMain stripTypeScriptTypes",
  perf_hooks: "Performance PerformanceMark PerformanceMeasure PerformanceObserverEntryList PerformanceResourceTiming",
  "readline/promises": "Readline",
  tls: "createSecurePair getCACertificates setDefaultCACertificates",
  util: "MIMEParams diff getSystemErrorMap getSystemErrorMessage",
  v8: "GCProfiler cachedDataVersionTag queryObjects",
  vm: "measureMemory",
  wasi: "WASI",
};
