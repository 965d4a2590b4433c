import { randomUUID } from 'node:crypto';
import { closeSync, constants, openSync, rmSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { basename, join } from 'node:path';
import { errorCode, FakError } from '../support/errors.ts';
import { capture } from '../support/exec.ts';
import { privateDirectory } from '../support/files.ts';
import { thisHost } from './host.ts';
import type { ProcessId } from './identity.ts';
import { forgetDeadSupervisors, recordPath, recordsDirectory, type SupervisorRecord } from './liveness.ts';

/** A child's first descriptor after stdin, stdout and stderr. */
const FIRST_EXTRA_DESCRIPTOR = 3;

/** What shows a supervisor in one directory. */
interface PresenceFiles {
  directory: string;
  pipe?: { path: string; descriptor: number };
  record?: string;
}

/** A presence as JSON, for the child process that inherited its pipes. */
export type Handover = PresenceFiles[];

const supervised = new Set<Presence>();

/** The pipes of the runs that this process supervises. A process that inherits them keeps those runs' leases. */
export const supervisedPipes = (): number[] => [...supervised].flatMap(({ descriptors }) => descriptors);

function openPipe(path: string): PresenceFiles['pipe'] {
  try {
    return { path, descriptor: openSync(path, constants.O_RDWR | constants.O_NONBLOCK) };
  } catch {
    // This file system has no named pipes.
    rmSync(path, { force: true });
    return undefined;
  }
}

/** The pipes and records by which others see that a supervisor lives, and ask it to stop. See `liveness.ts`. */
export class Presence {
  #files: PresenceFiles[];
  #listeners: Socket[] = [];

  private constructor(files: PresenceFiles[]) {
    this.#files = files;
  }

  /** Makes a pipe in each directory, all with one `mkfifo`. */
  static async open(directories: readonly string[]): Promise<Presence> {
    const name = `${randomUUID()}.pipe`;
    const paths = directories.map((directory) => join(privateDirectory(recordsDirectory(directory)), name));
    for (const directory of directories) forgetDeadSupervisors(directory);
    await capture(['mkfifo', '-m', '600', '--', ...paths], { env: { PATH: `${process.env.PATH}:/usr/bin:/bin` } });
    return new Presence(
      directories.map((directory) => ({ directory, pipe: openPipe(join(recordsDirectory(directory), name)) })),
    );
  }

  static adopt(handover: Handover): Presence {
    const presence = new Presence(handover);
    supervised.add(presence);
    return presence;
  }

  get descriptors(): number[] {
    return this.#files.flatMap(({ pipe }) => pipe?.descriptor ?? []);
  }

  /** Must come before a lease or a journal names the supervisor. */
  announce(run: string, supervisor: ProcessId): void {
    if (supervisor.pid === process.pid) supervised.add(this);
    for (const each of this.#files) {
      const { directory, pipe } = each;
      const path = recordPath(directory, run, supervisor);
      const record: SupervisorRecord = {
        run,
        supervisor,
        host: thisHost(directory),
        pipe: pipe && basename(pipe.path),
      };
      try {
        writeFileSync(path, JSON.stringify(record), { flag: 'wx', mode: 0o600 });
      } catch (error) {
        // Two containers can each start a process with the same pid at the same moment.
        if (errorCode(error) === 'EEXIST') throw new FakError(`The run ${run} is still running.`);
        rmSync(path, { force: true });
        throw error;
      }
      each.record = path;
    }
  }

  /** Call it once. A request that came earlier has waited in the pipe. */
  onCancelRequest(cancel: () => void): void {
    this.#listeners = this.descriptors.map((fd) =>
      new Socket({ fd, writable: false })
        .on('data', cancel)
        .on('error', () => {})
        .unref(),
    );
  }

  /** Leaves everything to a child that was given `descriptors` right after its stderr. */
  handOver(): Handover {
    let descriptor = FIRST_EXTRA_DESCRIPTOR;
    const handover = this.#files.map(({ pipe, ...rest }) => ({
      ...rest,
      pipe: pipe && { path: pipe.path, descriptor: descriptor++ },
    }));
    this.#letGo();
    return handover;
  }

  close(): void {
    const paths = this.#files.flatMap(({ record, pipe }) => [pipe?.path, record]);
    this.#letGo();
    for (const path of paths) if (path) rmSync(path, { force: true });
  }

  #letGo(): void {
    supervised.delete(this);
    // A socket closes the descriptor that it was given.
    if (this.#listeners.length === 0) for (const descriptor of this.descriptors) closeSync(descriptor);
    for (const listener of this.#listeners) listener.destroy();
    this.#files = [];
  }
}
