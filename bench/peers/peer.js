// Node's bson as a peer: see bench/peer_programs.py.
const { ObjectId } = require('bson');
const crypto = require('node:crypto');
const fs = require('node:fs');
const { Worker, isMainThread, workerData } = require('node:worker_threads');

const WATCHED = 1000;
const LAP = 1 << 24;
const START = 1700000000;

/** @typedef {{arrivals: Int32Array, threads: number}} Team */

/** @param {ObjectId} id */
function secondsOf(id) {
  return id.getTimestamp().getTime() / 1000;
}

/** @param {() => string | number} action */
function orRefused(action) {
  try {
    return action();
  } catch {
    return 'refused';
  }
}

/**
 * Threads take each case together.
 * @param {Team} team
 * @param {number} number
 */
function meet({ arrivals, threads }, number) {
  Atomics.add(arrivals, 0, 1);
  while (Atomics.load(arrivals, 0) < threads * number);
}

/** @param {Team} team */
function measure(team) {
  const ids = Array.from({ length: 4096 }, () => new ObjectId(crypto.randomBytes(12)));
  const texts = ids.map((id) => id.toHexString());
  const results = new Array(ids.length);
  const cases = {
    generate: () => { for (let i = 0; i < ids.length; i++) results[i] = new ObjectId(); },
    format: () => { for (let i = 0; i < ids.length; i++) results[i] = ids[i].toHexString(); },
    parse: () => { for (let i = 0; i < ids.length; i++) results[i] = new ObjectId(texts[i]); },
    parse_hex: () => {
      for (let i = 0; i < ids.length; i++) results[i] = ObjectId.createFromHexString(texts[i]);
    },
  };
  const ns = Object.fromEntries(Object.entries(cases).map(([name, run], number) => {
    meet(team, number + 1);
    const rounds = Array.from({ length: 401 }, () => {
      const start = process.hrtime.bigint();
      run();
      return Number(process.hrtime.bigint() - start) / ids.length / team.threads;
    });
    return [name, rounds.sort((a, b) => a - b)[200]];
  }));
  return { ...ns, parse: Math.min(ns.parse, ns.parse_hex) };
}

/** @type {Record<string, (argument: string) => string | number | Buffer>} */
const jobs = {
  version: () => require(`${process.env.NODE_PATH}/bson/package.json`).version,
  speed(count) {
    const team = { arrivals: new Int32Array(new SharedArrayBuffer(4)), threads: Number(count) };
    for (let i = 1; i < team.threads; i++) new Worker(__filename, { workerData: team });
    return JSON.stringify(measure(team));
  },
  repeats(secondsBetween) {
    let now = START;
    Date.now = () => now * 1000;
    const generate = () => new ObjectId().toHexString();
    const watched = new Set(Array.from({ length: WATCHED }, generate));
    let repeats = 0;
    for (let i = WATCHED; i < LAP + WATCHED; i++) {
      now = i < LAP ? START + Number(secondsBetween) * (1 + Math.floor(i / 1000000)) : START;
      if (watched.has(generate())) repeats++;
    }
    return repeats;
  },
  fork: () => 'no such call',
  read: (text) => orRefused(() => new ObjectId(text).toHexString()),
  stamp: (number) => orRefused(() => secondsOf(ObjectId.createFromTime(Number(number)))),
  format() {
    const bytes = fs.readFileSync(0);
    return Array.from({ length: bytes.length / 12 }, (_, i) => {
      const id = new ObjectId(bytes.subarray(12 * i, 12 * i + 12));
      return `${id.toHexString()} ${secondsOf(id)}`;
    }).join('\n');
  },
  parse: () => Buffer.concat(
    fs.readFileSync(0, 'latin1').trim().split('\n').map((text) => new ObjectId(text).id)),
};

if (isMainThread) {
  const result = jobs[process.argv[2]](process.argv[3]);
  process.stdout.write(Buffer.isBuffer(result) ? result : `${result}\n`);
} else {
  measure(workerData);
}
