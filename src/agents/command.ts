import { statSync } from 'node:fs';
import type { Mount } from '../sandbox/contract.ts';
import { isWithin } from '../support/files.ts';
import { jsonObject } from '../support/json.ts';
import type { AgentContext, TurnRequest, TurnResult } from './contract.ts';
import { outputTail, sandboxFailure } from './outcome.ts';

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
    const whole = this.#whole.length <= MAX_REPLY_LENGTH ? [this.#whole] : [];
    const lines = this.#candidates.join('').split('\n');
    return (
      whole.find(jsonObject)?.trim() ?? lines.findLast((line) => OBJECT_LINE.test(line) && jsonObject(line))?.trim()
    );
  }
}

/** The sandbox has a `/tmp` of its own, and the agent may be a script in the host's. */
function scriptMounts(command: string, { place }: TurnRequest): Mount[] {
  const [, bare, , quoted] = SCRIPT_IN_TMP.exec(command) ?? [];
  const script = bare ?? quoted;
  if (!script || [place.cwd, ...place.hidden].some((hidden) => isWithin(script, hidden))) return [];
  const isFile = statSync(script, { throwIfNoEntry: false })?.isFile();
  return isFile ? [{ kind: 'bind', source: script, target: script, writable: false }] : [];
}

/** Any other agent: the user's shell command, with the brief on its standard input. */
export async function commandTurn({ settings, sandbox }: AgentContext, turn: TurnRequest): Promise<TurnResult> {
  const { place, caller, logPath, signal } = turn;
  const command = settings.agent_command ?? '';
  const finder = new ReplyFinder();
  const exit = await sandbox.run({
    argv: ['/bin/sh', '-c', command],
    place: { ...place, mounts: [...place.mounts, ...scriptMounts(command, turn)] },
    readOnly: turn.access === 'read',
    network: settings.network === 'all' ? 'open' : 'closed',
    env: {
      FAK_SLOT: String(turn.slot),
      FAK_ASSIGNMENT: caller.assignment ?? '',
      FAK_ATTEMPT: String(caller.attempt ?? 1),
    },
    input: turn.prompt,
    logPath,
    signal,
    onStdout: (lines) => finder.take(lines),
  });
  if (exit.cut) return { ending: 'stopped' };
  if (exit.unstarted) return sandboxFailure(exit.output);
  const tail = outputTail(exit.output);
  if (exit.code !== 0) return { ending: 'failed', detail: `The agent command exited with ${exit.code}.`, tail };
  return { ending: 'finished', message: finder.reply() ?? tail };
}
