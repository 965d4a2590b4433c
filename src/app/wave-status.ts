import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { WaveReader } from '../batch/wave/read.ts';
import { readWave, recordPath, type WaveEntry } from '../batch/wave/record.ts';
import type { WaveStatus } from '../batch/wave/schema.ts';
import { groupIsRunning } from '../journal/group.ts';
import { awakeNow } from '../support/suspension.ts';
import type { FoundWave } from './find-run.ts';

/** The supervisor is polled, since its death changes no file that could be watched. */
const POLL_MS = 200;

export interface WaveProgress {
  event(entry: WaveEntry): void;
  close(): void;
}

/** How a front end follows and interrupts a wave. */
export interface WaveObserver {
  signal: AbortSignal;
  /** Called once a new wave is launched, before anything is spent. */
  onPlan?(status: WaveStatus): void;
  /** `status` reads the wave's status as it is at the time of the call. */
  openProgress(status: () => Promise<WaveStatus>): Promise<WaveProgress>;
}

export function readWaveStatus({ wave, repository }: FoundWave): Promise<WaveStatus> {
  return new WaveReader(wave).status(repository);
}

/** Follows another process's wave until it ends. The observer's signal and the time-out end only the watching. */
export async function watchWave({ wave }: FoundWave, observer: WaveObserver, timeoutMs = Infinity): Promise<void> {
  if (!groupIsRunning(wave)) return;
  const deadline = awakeNow() + timeoutMs;
  const reader = new WaveReader(wave);
  let seen = readWave(wave);
  const progress = await observer.openProgress(() => reader.status());
  try {
    for (let isRunning = true; isRunning && !observer.signal.aborted && awakeNow() < deadline; ) {
      await sleep(Math.min(POLL_MS, deadline - awakeNow()));
      isRunning = groupIsRunning(wave);
      if (statSync(recordPath(wave)).size === seen.lines.length) continue;
      const now = readWave(wave);
      for (const entry of now.entries.slice(seen.entries.length)) progress.event(entry);
      seen = now;
    }
  } finally {
    progress.close();
  }
}
