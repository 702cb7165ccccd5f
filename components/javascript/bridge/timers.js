// Timers that outlast a call. They are kept here, and one real timer fires them while a call runs.

const native = globalThis.__toolcrib_timers;
const { schedule, clear_schedule: unschedule } = native;
const now = performance.now.bind(performance);

/** How long a call waits with no timer set, before it checks whether anything can still happen. */
const QUIET_MS = 50;
/** Rounds of timers that are already due, which run before a call returns. They are often a file's last write. */
const LAST_ROUNDS = 20;

const timers = new Map();
let [lastId, alarm, alarmAt, running] = [0, undefined, Infinity, false];
let onStall = () => {};

Object.assign(native, {
  schedule(callback, delay, repeats, args) {
    const due = now() + delay;
    timers.set(++lastId, { id: lastId, callback, delay, repeats, args, due });
    if (running && due < alarmAt) setAlarm();
    return lastId;
  },
  clear_schedule: (id) => void timers.delete(id),
  ref_schedule() {},
  unref_schedule() {},
  ref_timer_count: () => timers.size,
});

function earliest() {
  let first;
  for (const timer of timers.values()) if (!first || timer.due < first.due) first = timer;
  return first;
}

function clearAlarm() {
  if (alarm !== undefined) unschedule(alarm);
  [alarm, alarmAt] = [undefined, Infinity];
}

function setAlarm() {
  clearAlarm();
  const next = earliest();
  alarmAt = next ? next.due : now() + QUIET_MS;
  alarm = schedule(next ? ring : checkForStall, Math.max(0, Math.ceil(alarmAt - now())), false, []);
}

function ring() {
  try {
    fireOne();
  } finally {
    if (running) setAlarm();
  }
}

/** One at a time, so that promises settle between timers, as they do in Node. */
function fireOne() {
  const timer = earliest();
  if (!timer || timer.due > now()) return false;
  if (timer.repeats) timer.due = now() + Math.max(timer.delay, 1);
  else timers.delete(timer.id);
  timer.callback(...timer.args);
  return true;
}

async function checkForStall() {
  const checked = alarm;
  alarmAt = Infinity;
  await process._awaitRuntimeIdle();
  if (running && alarm === checked) onStall();
}

/** `listener` is called when a call is waiting, and no timer or request is left that could end the wait. */
export function whenStalled(listener) {
  onStall = listener;
}

export function resume() {
  running = true;
  setAlarm();
}

export async function pause() {
  running = false;
  clearAlarm();
  for (let round = 0; round < LAST_ROUNDS && earliest()?.due <= now(); round++) {
    await new Promise((resolve) => schedule(resolve, 0, false, []));
    fireOne();
  }
}
