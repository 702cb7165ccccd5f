// `process`, as a server that `npx` has started expects it.

import { Console } from "node:console";
import { Readable, Writable } from "node:stream";

import { ROOT, fail, printError, start } from "./host.js";

const NODE_VERSION = "22.20.0";
const NODE = "/usr/bin/node";

const printOutput = process.stdout.write.bind(process.stdout);
let onLine = () => false;

/** `listener` gets each line of stdout, and returns whether it was for it. Other lines are printed. */
export function readOutput(listener) {
  onLine = listener;
}

function output(fd, write) {
  const decoder = new TextDecoder();
  const stream = new Writable({
    decodeStrings: false,
    highWaterMark: Number.MAX_SAFE_INTEGER,
    write(chunk, _, done) {
      write(typeof chunk === "string" ? chunk : decoder.decode(chunk, { stream: true }));
      done();
    },
  });
  // As in Node, these cannot be closed, and `pipe` leaves them open.
  return Object.assign(stream, { fd, isTTY: false, _isStdio: true, end: () => stream, destroy: () => stream });
}

let partial = "";

function splitLines(text) {
  const lines = text.split("\n");
  lines[0] = partial + lines[0];
  partial = lines.pop();
  for (const line of lines) if (!onLine(line)) printOutput(`${line}\n`);
}

function exit(status = process.exitCode ?? 0) {
  process.emit("exit", status);
  fail(`${partial}The server called process.exit(${status}).`);
}

const self = () => process.stdin;
const replacements = {
  argv: [NODE, `${ROOT}/${start.main}`, ...start.args],
  argv0: "node",
  execPath: NODE,
  // Packages refuse to load on a platform that they have not heard of.
  platform: "linux",
  version: `v${NODE_VERSION}`,
  versions: { ...process.versions, node: NODE_VERSION },
  stdin: Object.assign(new Readable({ read() {} }), { fd: 0, ref: self, unref: self }),
  stdout: output(1, splitLines),
  stderr: output(2, printError),
  exitCode: undefined,
  exit,
  getActiveResourcesInfo: () => [],
  loadEnvFile(path = ".env") {
    const text = process.getBuiltinModule("fs").readFileSync(path, "utf8");
    for (const [name, value] of Object.entries(process.getBuiltinModule("util").parseEnv(text))) process.env[name] ??= value;
  },
};
for (const [name, value] of Object.entries(replacements)) {
  Object.defineProperty(process, name, { value, writable: true, configurable: true, enumerable: true });
}

globalThis.console = Object.assign(new Console({ stdout: process.stdout, stderr: process.stderr }), { Console });

if (process.env.HOME) {
  process.env.TMPDIR ??= process.env.HOME;
  process.chdir(process.env.HOME);
}
