import { join } from 'node:path';
import type { Exit } from '../process/supervise.ts';
import type { Place, SandboxCommand } from '../sandbox/contract.ts';
import { shortDigest } from '../support/digest.ts';
import { printable } from '../support/text.ts';
import type { Trust } from '../workspace/places.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { CheckRun } from './job.ts';
import type { Machine } from './machine.ts';
import { placeOf, trustOf } from './place.ts';

const TAIL_LINES = 40;
const TAIL_CHARACTERS = 3000;
/** The shell's codes for a command that cannot start. */
const CANNOT_START = [126, 127];
/** SIGKILL and SIGTERM come from outside, as when memory runs out, and say nothing about the work. */
const KILLED = [137, 143];
export const OUT_OF_TIME = 'It ran out of time; --check-timeout gives it more.';
const ONLY_WAITS = 'It only waits for edits. Give a command that ends, without watch mode.';
/** What watchers say once their work is done. One in the background is followed by other output. */
const WAITS_FOR_EDITS = {
  lastWords:
    /\b(waiting|watching) for (file )?(changes|modifications)( before restart\w*)?\W*$|press \w to (quit|show help)[^\n]*$/i,
  ms: 8000,
};

/** What a check and a setup have in common: their place, their network, their time limit and their log. */
export async function confinedCommand(
  machine: Machine,
  workspace: Workspace,
  kind: 'setup' | 'check',
  command: string,
  trust: Trust = trustOf(machine, workspace, command),
): Promise<Omit<SandboxCommand, 'argv'>> {
  const { settings, signal, logs } = machine;
  return {
    place: await placeOf(machine, workspace, trust),
    network: settings.network === 'all' || settings.network === kind ? 'open' : 'closed',
    timeoutMs: settings.check_timeout_ms,
    idle: WAITS_FOR_EDITS,
    logPath: join(logs, `${kind}-${workspace.snapshot.tree.slice(0, 8)}-${shortDigest(command).slice(0, 8)}.log`),
    signal,
  };
}

/** What an exit says by itself. */
export function runOfExit({ code, cut, output }: Exit, logPath: string): CheckRun {
  const ended = { log_path: logPath, ended_at: Date.now(), reports: [] };
  if (code === 0 && !cut) return { ...ended, state: 'passed', tail: '' };
  const end = printable(output).trimEnd().split('\n').slice(-TAIL_LINES).join('\n').slice(-TAIL_CHARACTERS);
  const whyCut = cut === 'idle' ? ONLY_WAITS : OUT_OF_TIME;
  const cause = cut ? whyCut : KILLED.includes(code) && 'It was killed from outside.';
  const state = cause || CANNOT_START.includes(code) ? 'error' : 'failed';
  return { ...ended, state, tail: [end, cause].filter(Boolean).join('\n') };
}

export async function runSetup(
  machine: Machine,
  workspace: Workspace,
  command: string,
  adjust: (place: Place) => Place,
): Promise<CheckRun> {
  const { sandbox, slots, signal, workspaces } = machine;
  const confined = await confinedCommand(machine, workspace, 'setup', command);
  const argv = ['/bin/sh', '-c', workspaces.relocate(workspace, command)];
  const exit = await slots.use((slot) =>
    sandbox.run({ ...confined, place: adjust(confined.place), argv, env: { FAK_SLOT: String(slot) } }),
  );
  signal.throwIfAborted();
  const isTrusted = trustOf(machine, workspace, command) === 'trusted';
  if (isTrusted && !exit.cut) await workspaces.keepBuild(workspace, 'setup', command);
  return runOfExit(exit, confined.logPath);
}
