import { spawn } from 'node:child_process';
import type { Status } from '../status/schema.ts';
import { errorMessage, FakError } from '../support/errors.ts';
import { ownCommand } from '../support/installation.ts';
import type { RunQuery } from './find-run.ts';
import type { LandInput } from './land.ts';
import type { LaunchRequest } from './launch-request.ts';
import type { MessageInput } from './message-going-run.ts';
import type { Observer } from './observer.ts';
import type { ResumeInput } from './resume.ts';

/** The operations that supervise a run. A server starts each in a process of its own, so that the run outlives it. */
const OPERATIONS = {
  run: async (observer: Observer, request: LaunchRequest) => (await import('./run.ts')).runTask(request, observer),
  resume: async (observer: Observer, query: RunQuery, input: ResumeInput) =>
    (await import('./resume.ts')).resume(query, input, observer),
  accept: async (observer: Observer, query: RunQuery, input: { assignment?: string }) =>
    (await import('./accept.ts')).accept(query, input, observer),
  message: async (observer: Observer, query: RunQuery, input: MessageInput) =>
    (await (await import('./message.ts')).sendMessage(query, input, observer)).status,
  land: async (observer: Observer, query: RunQuery, input: LandInput) =>
    (await import('./land.ts')).land(query, input, observer),
} satisfies Record<string, (observer: Observer, ...args: never[]) => Promise<Status>>;

type Name = keyof typeof OPERATIONS;
type ArgumentsOf<N extends Name> = Parameters<(typeof OPERATIONS)[N]> extends [Observer, ...infer Rest] ? Rest : never;

export interface DetachedCall {
  name: Name;
  args: unknown[];
}

type Failure = Pick<FakError, 'message' | 'exitCode' | 'next'>;
export type DetachedReport = { started: Status } | { ended: Status } | { failed: Failure };

export interface Detached {
  /** The run's status once the operation has begun, or has ended with nothing to do. Rejects if it was refused. */
  started: Promise<Status>;
  ended: Promise<Status>;
}

/** Starts an operation in a process that goes on when this one ends. */
export function startDetached<N extends Name>(name: N, ...args: ArgumentsOf<N>): Detached {
  const child = spawn(...ownCommand('internal', 'operate'), {
    detached: true,
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    serialization: 'advanced',
  });
  child.unref();
  child.channel?.unref();
  child.send({ name, args } satisfies DetachedCall);
  const until = (read: (report: DetachedReport) => Status | undefined): Promise<Status> => {
    const status = new Promise<Status>((resolve, reject) => {
      child.on('message', (report: DetachedReport) => {
        const found = read(report);
        if (found) resolve(found);
        if ('failed' in report)
          reject(new FakError(report.failed.message, report.failed.exitCode).suggesting(...report.failed.next));
      });
      child.on('error', reject);
      child.on('disconnect', () => reject(new FakError('The process that supervised the run has died.')));
    });
    // A caller may care for only one of the two.
    status.catch(() => {});
    return status;
  };
  const ended = until((report) => ('ended' in report ? report.ended : undefined));
  const begun = until((report) => ('started' in report ? report.started : undefined));
  const started = Promise.race([begun, ended]);
  started.catch(() => {});
  return { started, ended };
}

/** What that process does. It tells `report` when the operation begins, and returns how it ended. */
export async function operate(
  { name, args }: DetachedCall,
  signal: AbortSignal,
  report: (started: DetachedReport) => void,
): Promise<DetachedReport> {
  const openProgress: Observer['openProgress'] = async (status) => {
    report({ started: status() });
    return { event() {}, close() {} };
  };
  const operation = OPERATIONS[name] as (observer: Observer, ...args: unknown[]) => Promise<Status>;
  try {
    return { ended: await operation({ signal, openProgress }, ...args) };
  } catch (error) {
    const { message, exitCode, next } = error instanceof FakError ? error : new FakError(errorMessage(error));
    return { failed: { message, exitCode, next } };
  }
}
