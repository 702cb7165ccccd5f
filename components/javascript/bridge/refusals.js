// What no sandbox can do. Each fails the way that Node reports a failure, with an error that says so in plain words.

import { EventEmitter } from "node:events";
import { PassThrough } from "node:stream";

import { cannot } from "./host.js";

const running = (command) => cannot(`run another program (${String(command).trim().split(/\s/)[0]})`);

function throwing(what) {
  return function () {
    throw cannot(what);
  };
}

function childProcess(module) {
  const spawn = (command, error = running(command)) => {
    const stdio = [new PassThrough(), new PassThrough().end(), new PassThrough().end()];
    const [stdin, stdout, stderr] = stdio;
    const child = Object.assign(new EventEmitter(), { stdio, stdin, stdout, stderr, kill() {}, ref() {}, unref() {} });
    process.nextTick(() => {
      child.emit("error", error);
      child.emit("close", 1, null);
    });
    return child;
  };
  const exec = (command, ...rest) => spawn(command).on("error", (error) => rest.findLast(isFunction)?.(error, "", ""));
  const execSync = (command) => {
    throw running(command);
  };
  const spawnSync = (command) => ({ error: running(command), status: null, signal: null, stdout: "", stderr: "" });
  const start = (command) => spawn(command);
  Object.assign(module, { spawn: start, fork: start, exec, execFile: exec, execSync, execFileSync: execSync, spawnSync });
}

const isFunction = (value) => typeof value === "function";

function net({ Socket, Server }) {
  Socket.prototype.connect = function () {
    process.nextTick(() => this.destroy(cannot("open a raw network connection (only HTTP requests are possible)")));
    return this;
  };
  Server.prototype.listen = function () {
    process.nextTick(() => this.emit("error", cannot("listen on a network port")));
    return this;
  };
}

export const refusals = {
  child_process: childProcess,
  net,
  tls(tls) {
    const sockets = () => globalThis.__toolcrib.importNow("node:net");
    Object.assign(tls, { connect: () => new (sockets().Socket)().connect(), createSecureContext: () => ({ context: {} }) });
  },
  dgram: (dgram) => (dgram.createSocket = throwing("open a UDP socket")),
  http2: (http2) => (http2.connect = throwing("open a raw HTTP/2 connection")),
  worker_threads: (threads) => (threads.Worker = throwing("start a thread")),
};
