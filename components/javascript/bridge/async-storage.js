// QuickJS's `await` cannot be hooked, so the runtime's AsyncLocalStorage forgets its store at the first one.

/**
 * Keeps the store of the latest `run` until its promise settles. That is right while calls come one at a time, as they
 * do here, and wrong only for overlapping `run`s within one call.
 */
export function followAwait({ prototype }) {
  const { run, getStore } = prototype;
  const awaiting = new WeakMap();

  prototype.run = function (store, callback, ...args) {
    const result = run.call(this, store, callback, ...args);
    if (result instanceof Promise && store !== undefined) {
      const entry = { store };
      const forget = () => void awaiting.set(this, awaiting.get(this).filter((other) => other !== entry));
      awaiting.set(this, [...(awaiting.get(this) ?? []), entry]);
      result.then(forget, forget);
    }
    return result;
  };

  prototype.getStore = function () {
    return getStore.call(this) ?? awaiting.get(this)?.at(-1)?.store;
  };
}
