// Takes the place of the thread-stream package, through which pino formats its log on another thread.

import { EventEmitter } from "node:events";

export class LogStream extends EventEmitter {
  ready = true;

  write(line) {
    return process.stderr.write(line);
  }

  flush(done) {
    done?.();
  }

  flushSync() {}

  end() {}

  ref() {}

  unref() {}
}
