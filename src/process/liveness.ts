// A pid says nothing outside its namespace. So a supervisor holds a named pipe open, and stores a record that names it,
// in each directory where others must know whether it lives. `presence.ts` writes these, and this file reads them.
import { closeSync, constants, fstatSync, openSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { shortDigest } from '../support/digest.ts';
import { errorCode } from '../support/errors.ts';
import { listIfThere, readIfThere } from '../support/files.ts';
import { jsonObject } from '../support/json.ts';
import { Host, sharesPids, thisHost } from './host.ts';
import { isAlive, ProcessId } from './identity.ts';

/**
 * `ending`: the supervisor is dead, and its agents are still being killed. From another namespace that reads as `alive`.
 * `unknown`: it ran where this process cannot look, so it must be treated as alive.
 */
export type Liveness = 'alive' | 'ending' | 'dead' | 'unknown';

export const mayBeRunning = (liveness: Liveness): boolean => liveness === 'alive' || liveness === 'unknown';

const SupervisorRecord = z.object({
  run: z.string(),
  supervisor: ProcessId,
  host: Host,
  /** The name of the pipe beside the record. There is none on a file system without named pipes. */
  pipe: z
    .string()
    .regex(/^[\w-]+\.pipe$/)
    .optional(),
});
export type SupervisorRecord = z.infer<typeof SupervisorRecord>;

export const recordsDirectory = (directory: string): string => join(directory, 'supervisors');

export function recordPath(directory: string, run: string, { pid, started }: ProcessId): string {
  return join(recordsDirectory(directory), `${shortDigest(`${run} ${pid} ${started}`)}.json`);
}

function readRecord(path: string): SupervisorRecord | undefined {
  return SupervisorRecord.safeParse(jsonObject(readIfThere(path) ?? '')).data;
}

/** One supervisor of one run, as it can be seen from a directory in which it is recorded. */
export class SupervisorProbe {
  readonly supervisor: ProcessId;
  readonly #directory: string;
  readonly #path: string;
  /** Release 0.1.0 wrote none, and that of a dead supervisor is deleted. Then the pid decides. */
  readonly #record?: SupervisorRecord;

  constructor(directory: string, run: string, supervisor: ProcessId) {
    this.supervisor = supervisor;
    this.#directory = directory;
    this.#path = recordPath(directory, run, supervisor);
    this.#record = readRecord(this.#path);
  }

  /** Whether its pid means the same process here, and that process lives. No other may be signalled. */
  get canBeSignalled(): boolean {
    const isHere = !this.#record || sharesPids(this.#record.host, thisHost(this.#directory));
    return isHere && isAlive(this.supervisor);
  }

  /** `cleanupProcesses` hold the pipe too. Their pids matter only where there is no pipe. */
  liveness(cleanupProcesses: readonly ProcessId[] = []): Liveness {
    const byPid = (): Liveness => {
      if (isAlive(this.supervisor)) return 'alive';
      return cleanupProcesses.some(isAlive) ? 'ending' : 'dead';
    };
    if (!this.#record) return byPid();
    const [there, here] = [this.#record.host, thisHost(this.#directory)];
    if (this.#withPipe(() => {})) return sharesPids(there, here) && !isAlive(this.supervisor) ? 'ending' : 'alive';

    const onOwnDisk = there.local && here.local;
    // Two kernels cannot have one local disk at once, so another boot id then means a reboot.
    if (there.boot !== here.boot) return onOwnDisk || there.machine === here.machine ? 'dead' : 'unknown';
    // Two mounts of one network share do not share its pipes.
    if (this.#record.pipe && (onOwnDisk || there.device === here.device)) return 'dead';
    return sharesPids(there, here) ? byPid() : 'unknown';
  }

  /** Returns false if there is no pipe that it holds. A suspended supervisor reads the request once it is continued. */
  requestCancel(): boolean {
    return this.#withPipe((pipe) => writeSync(pipe, '\n'));
  }

  /** Deletes its pipe and its record. */
  forget(): void {
    if (this.#pipePath) rmSync(this.#pipePath, { force: true });
    rmSync(this.#path, { force: true });
  }

  get #pipePath(): string | undefined {
    return this.#record?.pipe && join(recordsDirectory(this.#directory), this.#record.pipe);
  }

  /** A pipe can be opened for writing, without waiting, only while some process has it open for reading. */
  #withPipe(use: (pipe: number) => void): boolean {
    if (!this.#pipePath) return false;
    let pipe: number | undefined;
    try {
      pipe = openSync(this.#pipePath, constants.O_WRONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
      if (!fstatSync(pipe).isFIFO()) return false;
      use(pipe);
      return true;
    } catch (error) {
      // These say nothing about the pipe. Any other error means that no process of this kernel holds it.
      if (['EACCES', 'EMFILE', 'ENFILE', 'ENOMEM'].includes(errorCode(error) ?? '')) throw error;
      return false;
    } finally {
      if (pipe !== undefined) closeSync(pipe);
    }
  }
}

/** All the supervisors that are recorded in a directory, dead ones included. */
export function recordedSupervisors(directory: string): { run: string; probe: SupervisorProbe }[] {
  return listIfThere(recordsDirectory(directory))
    .filter((name) => name.endsWith('.json'))
    .flatMap((name) => readRecord(join(recordsDirectory(directory), name)) ?? [])
    .map(({ run, supervisor }) => ({ run, probe: new SupervisorProbe(directory, run, supervisor) }));
}

export function forgetDeadSupervisors(directory: string): void {
  for (const { probe } of recordedSupervisors(directory)) {
    // In a copy of a repository, only the record tells that the original's live supervisor is not the copy's.
    if (probe.liveness() === 'dead' && !isAlive(probe.supervisor)) probe.forget();
  }
}
