// For `node --require`: kills the process right after a chosen line of the journal is written.
const fs = require('node:fs');

const entry = new RegExp(`^\\{"at":\\d+,"type":"${process.env.KILL_TYPE}`);
const write = fs.writeFileSync;
let left = Number(process.env.KILL_NTH);

fs.writeFileSync = (file, data, options) => {
  write(file, data, options);
  if (typeof data === 'string' && entry.test(data) && --left === 0) process.kill(process.pid, 'SIGKILL');
};
