// `node:readline`, for reading lines from a stream. There is no terminal to edit them on.

import { EventEmitter } from "node:events";
import { StringDecoder } from "node:string_decoder";

class Interface extends EventEmitter {
  closed = false;
  terminal = false;
  #questions = [];
  #detach;

  constructor(options, output) {
    super();
    Object.assign(this, options.input ? { input: options.input, output: options.output } : { input: options, output });
    const decoder = new StringDecoder("utf8");
    let partial = "";
    const onData = (chunk) => {
      const lines = (partial + (typeof chunk === "string" ? chunk : decoder.write(chunk))).split("\n");
      partial = lines.pop();
      for (const line of lines) this.#deliver(line);
    };
    const onEnd = () => {
      if (partial) this.#deliver(partial);
      this.close();
    };
    const onError = (error) => this.emit("error", error);
    this.input.on("data", onData).on("end", onEnd).on("error", onError).resume();
    this.#detach = () => this.input.off("data", onData).off("end", onEnd).off("error", onError).pause();
  }

  #deliver(text) {
    const line = text.endsWith("\r") ? text.slice(0, -1) : text;
    if (this.#questions.length > 0) this.#questions.shift()(line);
    else if (!this.closed) this.emit("line", line);
  }

  question(query, ...rest) {
    this.output?.write(query);
    this.#questions.push(rest.at(-1));
  }

  close() {
    if (this.closed) return;
    this.closed = true;
    this.#detach();
    this.emit("close");
  }

  pause() {
    this.input.pause();
    return this;
  }

  resume() {
    this.input.resume();
    return this;
  }

  setPrompt() {}

  prompt() {}

  [Symbol.asyncIterator]() {
    const lines = [];
    let [wake, failure] = [() => {}, undefined];
    this.on("line", (line) => wake(lines.push(line))).on("close", () => wake());
    this.on("error", (error) => wake((failure = error)));
    return async function* () {
      while (lines.length > 0 || !this.closed) {
        if (lines.length > 0) yield* lines.splice(0);
        else if (failure) throw failure;
        else await new Promise((resolve) => (wake = resolve));
      }
    }.call(this);
  }
}

class PromisingInterface extends Interface {
  question(query) {
    return new Promise((resolve) => super.question(query, resolve));
  }
}

const noTerminal = (...args) => {
  if (typeof args.at(-1) === "function") args.at(-1)();
  return true;
};

export const promises = {
  Interface: PromisingInterface,
  createInterface: (...args) => new PromisingInterface(...args),
};

export const callbacks = {
  Interface,
  createInterface: (...args) => new Interface(...args),
  clearLine: noTerminal,
  clearScreenDown: noTerminal,
  cursorTo: noTerminal,
  moveCursor: noTerminal,
  emitKeypressEvents() {},
  promises,
};
