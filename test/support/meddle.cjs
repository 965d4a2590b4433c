// For `node --require`: at one step of an apply, or at `each`, kills the process or runs a shell command, as an editor might.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const { Socket } = require('node:net');
const { Writable } = require('node:stream');

const { AT_STEP, MEDDLE } = process.env;
let left = Number(AT_STEP);

function step() {
  if (AT_STEP !== 'each' && --left !== 0) return;
  if (MEDDLE) spawnSync('sh', ['-ec', MEDDLE], { stdio: 'ignore' });
  else process.kill(process.pid, 'SIGKILL');
}

// A step is any change to the file system, but for fak's own compiled code.
for (const name of ['mkdir', 'writeFile', 'rename', 'link', 'unlink', 'rmdir', 'rm']) {
  const original = fs[`${name}Sync`];
  fs[`${name}Sync`] = (...args) => {
    if (!String(args[0]).includes('dist/.cache')) step();
    return original(...args);
  };
}

// Two files trade places when their names are written to a helper.
Socket.prototype.write = function (data, ...rest) {
  if (String(data).includes('/slot-')) step();
  return Writable.prototype.write.call(this, data, ...rest);
};
