import { spawn } from 'node:child_process';
import type { WaveStatus } from '../batch/wave/schema.ts';
import type { Status } from '../status/schema.ts';
import { errorMessage, FakError } from '../support/errors.ts';
import { ownCommand } from '../support/installation.ts';
import type { FoundWave, RunQuery } from './find-run.ts';
import type { LandInput } from './land.ts';
import type { LaunchRequest } from './launch-request.ts';
import type { MessageInput } from './message-going-run.ts';
import { NO_PROGRESS } from './observer.ts';
import type { ResumeInput } from './resume.ts';

type AnyStatus = Status | WaveStatus;

/** Serves as the observer of a run and as that of a wave. */
interface Observer {
  signal: AbortSignal;
  openProgress(status: () => AnyStatus | Promise<AnyStatus>): Promise<{ event(): void; close(): void }>;
}

/** The operations that supervise work. A server starts each in a process of its own, so that the work outlives it. */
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
  // After a crash, it supervises the run while the work is saved.
  cancel: async (_observer: Observer, query: RunQuery) => (await import('./cancel.ts')).cancel(query),
  resumeWave: async (observer: Observer, wave: FoundWave, input: ResumeInput) =>
    (await import('./wave.ts')).resumeWaveHere(wave, input, observer),
  landWave: async (observer: Observer, wave: FoundWave, input: LandInput) =>
    (await (await import('./wave.ts')).landWave(wave, input, observer)).status,
  cancelWave: async (_observer: Observer, wave: FoundWave) => (await import('./wave.ts')).cancelWave(wave),
} satisfies Record<string, (observer: Observer, ...args: never[]) => Promise<AnyStatus>>;

type Name = keyof typeof OPERATIONS;
type ArgumentsOf<N extends Name> = Parameters<(typeof OPERATIONS)[N]> extends [Observer, ...infer Rest] ? Rest : never;
type StatusOf<N extends Name> = Awaited<ReturnType<(typeof OPERATIONS)[N]>>;

export interface DetachedCall {
  name: Name;
  args: unknown[];
}

type Failure = Pick<FakError, 'message' | 'exitCode' | 'next'>;
export type DetachedReport = { started: AnyStatus } | { ended: AnyStatus } | { failed: Failure };

export interface Detached<S = AnyStatus> {
  /** The status once the operation has begun, or has ended with nothing to do. Rejects if it was refused. */
  started: Promise<S>;
  ended: Promise<S>;
}

/** Starts an operation in a process that goes on when this one ends. */
export function startDetached<N extends Name>(name: N, ...args: ArgumentsOf<N>): Detached<StatusOf<N>> {
  const child = spawn(...ownCommand('internal', 'operate'), {
    detached: true,
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    serialization: 'advanced',
  });
  child.unref();
  child.channel?.unref();
  child.send({ name, args } satisfies DetachedCall);
  const until = (read: (report: DetachedReport) => AnyStatus | undefined): Promise<StatusOf<N>> => {
    const status = new Promise<StatusOf<N>>((resolve, reject) => {
      child.on('message', (report: DetachedReport) => {
        const found = read(report);
        if (found) resolve(found as StatusOf<N>);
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
    report({ started: await status() });
    return NO_PROGRESS;
  };
  const operation = OPERATIONS[name] as (observer: Observer, ...args: unknown[]) => Promise<AnyStatus>;
  try {
    return { ended: await operation({ signal, openProgress }, ...args) };
  } catch (error) {
    const { message, exitCode, next } = error instanceof FakError ? error : new FakError(errorMessage(error));
    return { failed: { message, exitCode, next } };
  }
}
