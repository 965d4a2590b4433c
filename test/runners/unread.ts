import { spawnSync } from 'node:child_process';
import { expect } from 'vitest';
import { readTests } from './rig.ts';

/** Whether the command succeeds with the programs that the rig's sandbox has. */
export const works = (command) => spawnSync('sh', ['-c', command], { env: { PATH: '/usr/bin:/bin' } }).status === 0;

const withoutNumbers = (output) => output.replace(/\d+\.\d+|0x[0-9a-f]+/g, 'N');

/** Like `readTests`, but it first runs the command untouched, and expects the same exit code and output of both. */
export async function readUnchanged(files, command) {
  let plain;
  const prepare = async (world) => {
    plain = await world.sh('', { argv: ['bash', '-c', command] });
  };
  const read = await readTests(files, command, { prepare });
  expect([read.code, withoutNumbers(read.output)]).toEqual([plain.code, withoutNumbers(plain.output)]);
  return read;
}

/** Starts the check's one runner again, from its `.again` file. */
export const AGAIN = `mapfile -d '' fields < "$FAK_REPORTS"/*.again
for ((gap = 0; \${#fields[gap]}; gap++)); do :; done
cd "\${fields[0]}" && env -i "\${fields[@]:gap+1}" "\${fields[@]:1:gap-1}"`;

export const WHOLE = { unloaded: [], cutShort: [], otherFailures: [], stoppedEarly: false };
