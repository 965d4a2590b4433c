// For `node --require`: kills the process right after a chosen line of the journal, or as a chosen command starts.
const childProcess = require('node:child_process');
const fs = require('node:fs');

const { KILL_NTH, KILL_TYPE, KILL_SPAWNING } = process.env;
const die = () => process.kill(process.pid, 'SIGKILL');

const entry = new RegExp(`^\\{"at":\\d+,"type":"${KILL_TYPE}`);
const write = fs.writeFileSync;
let left = Number(KILL_NTH);
fs.writeFileSync = (file, data, options) => {
  write(file, data, options);
  if (typeof data === 'string' && entry.test(data) && --left === 0) die();
};

/** A sandbox takes longer than this to mount its file systems. */
const MID_START_MS = 4;
const spawn = childProcess.spawn;
childProcess.spawn = (file, args, options) => {
  const child = spawn(file, args, options);
  if (args.includes(KILL_SPAWNING)) {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, MID_START_MS);
    die();
  }
  return child;
};
