import { type ChildProcess, spawn } from 'node:child_process';
import type { RunLocation } from '../journal/layout.ts';
import type { Handover } from '../process/presence.ts';
import { ownCommand } from '../support/installation.ts';

/** Starts the process, which inherits these named pipes. Returns its pid. */
type Delegate = (pipes: number[]) => number;

/** Lends a launch the means to start a supervisor in a process of its own, and to tell it what to supervise. */
export async function withDetachedSupervisor<T>(
  launch: (delegate: Delegate, handOver: (location: RunLocation, handover: Handover) => void) => Promise<T>,
): Promise<T> {
  let supervisor: ChildProcess | undefined;
  const delegate: Delegate = (pipes) => {
    supervisor = spawn(...ownCommand('internal', 'supervise'), {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore', ...pipes],
    });
    supervisor.stdin?.on('error', () => {});
    supervisor.unref();
    return supervisor.pid ?? 0;
  };
  try {
    return await launch(delegate, (location, handover) =>
      supervisor?.stdin?.write(JSON.stringify({ location, handover })),
    );
  } finally {
    // A supervisor that is told of no run just ends.
    supervisor?.stdin?.end();
  }
}
