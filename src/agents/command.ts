import { statSync } from 'node:fs';
import { labelVariables } from '../plan/labels.ts';
import type { Mount } from '../sandbox/contract.ts';
import { isWithin } from '../support/files.ts';
import { jsonObject } from '../support/json.ts';
import { upstreamFor } from './backends.ts';
import type { CommandRoute } from './command-route.ts';
import type { AgentContext, TurnRequest, TurnResult } from './contract.ts';
import { outputTail, refusedResult, sandboxFailure } from './outcome.ts';
import { finalJson } from './reply.ts';

const MAX_REPLY_LENGTH = 2 ** 20;
/** The program that a command starts with, or the script that it gives an interpreter. */
const SCRIPT_IN_TMP = /^\s*(?:\S*(?:sh|node|python[\d.]*|ruby|perl)\s+)?(?:(\/tmp\/[^\s;&|]+)|(["'])(\/tmp\/.+?)\2)/;
const OBJECT_LINE = /^[ \t]*\{[ \t]*["}]/m;

/** Finds the reply in what a command prints, in bounded memory. Nothing is parsed until the end. */
class ReplyFinder {
  #whole = '';
  /** The latest blocks that may have a JSON object on a line. */
  #candidates: string[] = [];
  #candidatesLength = 0;

  take(lines: string): void {
    if (this.#whole.length <= MAX_REPLY_LENGTH) this.#whole += lines;
    if (!OBJECT_LINE.test(lines)) return;
    while (this.#candidatesLength > MAX_REPLY_LENGTH) this.#candidatesLength -= this.#candidates.shift()?.length ?? 0;
    this.#candidates.push(lines);
    this.#candidatesLength += lines.length;
  }

  reply(): string | undefined {
    const whole = this.#whole.length <= MAX_REPLY_LENGTH ? `\n${this.#whole.trimStart()}` : '';
    const final = finalJson(whole);
    // An object after other words on its line is more likely a line of the agent's log.
    if (final && whole.includes(`\n${final}`)) return final;
    const lines = this.#candidates.join('').split('\n');
    return lines.findLast((line) => OBJECT_LINE.test(line) && jsonObject(line))?.trim();
  }
}

export function scriptInTmp(command: string): string | undefined {
  const [, bare, , quoted] = SCRIPT_IN_TMP.exec(command) ?? [];
  return bare ?? quoted;
}

/** The sandbox has a `/tmp` of its own, and the agent may be a script in the host's. */
function scriptMounts(command: string, { place }: TurnRequest): Mount[] {
  const script = scriptInTmp(command);
  if (!script || [place.cwd, ...place.hidden].some((hidden) => isWithin(script, hidden))) return [];
  const isFile = statSync(script, { throwIfNoEntry: false })?.isFile();
  return isFile ? [{ kind: 'bind', source: script, target: script, writable: false }] : [];
}

async function runCommand(
  { settings, sandbox, labels, isLent }: AgentContext,
  turn: TurnRequest,
  route?: CommandRoute,
): Promise<TurnResult> {
  const { place, caller, logPath, signal } = turn;
  const command = settings.agent_command ?? '';
  const finder = new ReplyFinder();
  const exit = await sandbox.run({
    argv: [...(route?.prefix ?? []), '/bin/sh', '-c', command],
    place: {
      ...place,
      mounts: [...place.mounts, ...(isLent ? [] : scriptMounts(command, turn)), ...(route?.mounts ?? [])],
    },
    readOnly: turn.access === 'read',
    network: settings.network === 'all' ? 'open' : 'closed',
    env: {
      ...route?.env,
      ...labelVariables(labels),
      FAK_SLOT: String(turn.slot),
      FAK_ASSIGNMENT: caller.assignment ?? '',
      FAK_ATTEMPT: String(caller.attempt ?? 1),
    },
    input: turn.prompt,
    logPath,
    signal,
    onStdout: (lines) => finder.take(lines),
  });
  // Many agents exit with 0 after an error from their model.
  const refusal = route?.endpoint.refusal();
  if (refusal) return refusedResult(refusal);
  if (exit.cut) return { ending: 'stopped' };
  if (exit.unstarted) return sandboxFailure(exit.output);
  const tail = outputTail(exit.output);
  if (exit.code !== 0) return { ending: 'failed', detail: `The agent command exited with ${exit.code}.`, tail };
  return { ending: 'finished', message: finder.reply() ?? tail };
}

/** Any other agent: the user's shell command, with the brief on its standard input. */
export async function commandTurn(context: AgentContext, turn: TurnRequest): Promise<TurnResult> {
  const upstream = upstreamFor('command', context.settings);
  if (!upstream) return runCommand(context, turn);
  const route = await (await import('./command-route.ts')).openCommandRoute(context, turn, upstream);
  try {
    return await runCommand(context, turn, route);
  } finally {
    await route.close();
  }
}
