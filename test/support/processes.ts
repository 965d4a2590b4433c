import { readdirSync, readFileSync } from 'node:fs';

/** The pids of the processes whose command line, with its words ended by NUL, matches. */
export function processesWhere(matches) {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      return matches(readFileSync(`/proc/${pid}/cmdline`, 'utf8')) ? [Number(pid)] : [];
    } catch {
      return [];
    }
  });
}

export const sleeperPids = (seconds) => processesWhere((line) => line === `sleep\0${seconds}\0`);

/** How many `sleep` processes with this duration are alive. */
export const sleepers = (seconds) => sleeperPids(seconds).length;
