// What the commands do when they are given a wave in place of a run.
import { type FoundWave, findWave } from '../app/find-run.ts';
import type { LandInput } from '../app/land.ts';
import type { ResumeInput } from '../app/resume.ts';
import { readWaveStatus, type WaveObserver, watchWave } from '../app/wave-status.ts';
import type { WaveStatus } from '../batch/wave/schema.ts';
import { EXIT } from '../support/errors.ts';
import { shortCommand } from '../view/next-command.ts';
import { canAsk } from '../view/progress.ts';
import { planText } from '../view/wave/plan-text.ts';
import { openWaveProgress } from '../view/wave/progress.ts';
import { interruptible } from './interruption.ts';
import { exitCodeOf, printJson, withCommand } from './output.ts';

interface Output {
  json?: boolean;
  home?: string;
}

export async function printWave(status: WaveStatus, json = false): Promise<void> {
  if (json) return printJson({ ...status, outcome: withCommand(status.outcome), items: status.items.map(withCommand) });
  const { waveText } = await import('../view/wave/status-text.ts');
  process.stdout.write(
    status.state === 'planned' ? planText(status, process.stdout) : waveText(status, process.stdout),
  );
}

function printPlan(status: WaveStatus): void {
  process.stderr.write(`${planText(status, process.stderr)}\n`);
}

/** For a wave that goes on in a process of its own. */
export async function printLaunchedWave(status: WaveStatus, json = false): Promise<void> {
  const { next } = status.outcome;
  if (next) printPlan(status);
  if (json || !next) return printWave(status, json);
  process.stdout.write(`It runs in the background. To follow it: ${shortCommand(next)}\n`);
}

/** Runs an operation with its progress on stderr, until it ends or the user interrupts it. */
export function waveInForeground<T>(operation: (observer: WaveObserver) => Promise<T>): Promise<T> {
  return interruptible((signal) =>
    operation({
      signal,
      onPlan: printPlan,
      openProgress: (status) => openWaveProgress(process.stderr, status),
    }),
  );
}

/** Prints the status that a wave has come to, unless the user raises its cap first. Returns the exit code. */
export async function printOrResumeWave(status: WaveStatus, flags: Output): Promise<number> {
  const mayRaiseCap = status.stopped === 'token_cap' && canAsk();
  const max_tokens =
    mayRaiseCap && (await (await import('../view/prompts.ts')).askToRaiseCap({ ...status, assignments: [] }));
  const found = max_tokens && (await findWave({ run: status.wave_id ?? undefined, home: flags.home }));
  if (found) return continueWave(found, { corrections: { max_tokens } }, flags);
  await printWave(status, flags.json);
  return exitCodeOf(status);
}

export async function showWave(found: FoundWave, { watch, json }: Output & { watch?: boolean }): Promise<number> {
  if (watch) await waveInForeground((observer) => watchWave(found, observer));
  await printWave(await readWaveStatus(found), json);
  return EXIT.ok;
}

export async function waitForWave(found: FoundWave, flags: Output & { timeout?: number }): Promise<number> {
  await waveInForeground((observer) => watchWave(found, observer, flags.timeout));
  return printOrResumeWave(await readWaveStatus(found), flags);
}

export async function continueWave(found: FoundWave, input: ResumeInput, flags: Output): Promise<number> {
  const { resumeWaveHere } = await import('../app/wave.ts');
  return printOrResumeWave(await waveInForeground((observer) => resumeWaveHere(found, input, observer)), flags);
}

export async function stopWave(found: FoundWave, flags: Output & { 'assume-dead'?: boolean }): Promise<number> {
  const { cancelWave } = await import('../app/wave.ts');
  await printWave(await cancelWave(found, { assumeDead: flags['assume-dead'] }), flags.json);
  return EXIT.ok;
}

export async function landItems(found: FoundWave, input: LandInput, { json }: Output): Promise<number> {
  const { landWave } = await import('../app/wave.ts');
  const { status, hasLanded } = await waveInForeground((observer) => landWave(found, input, observer));
  await printWave(status, json);
  return hasLanded ? EXIT.ok : EXIT.partial;
}

export async function waveReport(found: FoundWave, format: 'html' | 'md'): Promise<string> {
  const { status, diffs } = await (await import('../app/wave-report.ts')).waveReportData(found, {
    withDiffs: format === 'html',
  });
  if (format === 'html') return (await import('../view/wave/html.ts')).htmlWaveReport(status, diffs);
  const local = { home: found.wave.home.directory, checkout: found.repository?.root };
  return (await import('../view/wave/markdown.ts')).markdownWaveReport(status, local);
}
