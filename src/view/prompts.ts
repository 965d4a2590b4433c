import { setTimeout as sleep } from 'node:timers/promises';
import { capToExceed, parseHigherCap } from '../app/higher-cap.ts';
import type { AssignmentStatus, Status } from '../status/schema.ts';
import { grouped, oneLine } from '../support/text.ts';
import { type Withheld, withheldNames } from '../support/withheld.ts';
import { compact, spentOfCap } from './figures.ts';
import { questionKey } from './messages.ts';
import { stateCounts } from './status-icons.ts';
import { layoutFor, textLines } from './text-layout.ts';

const TYPE_AHEAD_MS = 50;

/** What was typed in the live view for each question, by its `questionKey`. */
export const unsentAnswers = new Map<string, string>();

/** The new total, or undefined if the user lets the run stay stopped. */
export async function askToRaiseCap({
  budget,
  assignments,
}: Pick<Status, 'budget' | 'assignments'>): Promise<number | undefined> {
  const { paint, labelled } = layoutFor(process.stderr);
  const floor = capToExceed(budget);
  const example = compact(Number((floor * 3).toPrecision(1)));
  const spent = `${spentOfCap(budget)} tokens are spent, and the next request would not fit.`;
  say([
    paint('strong', paint('warn', 'The token cap is reached.')),
    ...labelled(2, '', `${spent} Nothing is lost${assignments.length > 0 ? ` (${stateCounts(assignments)})` : ''}.`),
  ]);
  for await (const reply of replies(`New total, such as ${example} (Enter to stop here): `)) {
    try {
      return parseHigherCap(reply, budget);
    } catch {
      say(labelled(2, '', `Give a total above ${grouped(floor)}, such as ${example}.`));
    }
  }
  return undefined;
}

/** The answer to a blocked worker's question, or undefined if the user gives none. */
export async function askForAnswer(asking: AssignmentStatus): Promise<string | undefined> {
  const { id, claim } = asking;
  const { paint, quote } = layoutFor(process.stderr);
  say([paint('strong', paint('warn', `${oneLine(id)} has a question:`)), ...quote(2, textLines(claim?.summary ?? ''))]);
  const draft = unsentAnswers.get(questionKey(asking))?.replaceAll('\n', ' ');
  for await (const reply of replies(draft ? 'Your answer: ' : 'Your answer (Enter to skip): ', draft)) return reply;
  return undefined;
}

/** Whether the user lets in what a check needs. Agents then see it too. */
export function askToLetIn({ outcome }: Status, withheld: readonly Withheld[]): Promise<boolean> {
  const { paint, labelled } = layoutFor(process.stderr);
  say([
    paint('strong', paint('warn', 'A check needs something that the sandbox keeps out.')),
    ...labelled(2, '', oneLine(outcome.reason, 1000)),
  ]);
  const lifts = withheld.some(({ kind }) => kind === 'socket') ? ', with no sandbox at all' : '';
  return confirm(`Give agents and checks ${withheldNames(withheld)}${lifts}, and go on?`);
}

/** Only a yes is a yes. */
export async function confirm(question: string): Promise<boolean> {
  for await (const reply of replies(`${question} [y/N] `)) return /^y(es)?$/i.test(reply);
  return false;
}

function say(lines: string[]): void {
  process.stderr.write(`${lines.join('\n')}\n`);
}

/** What the user types, line by line, until an empty line, Ctrl-C or the end of input. */
async function* replies(prompt: string, draft = ''): AsyncGenerator<string> {
  const { createInterface } = await import('node:readline');
  // Keys that were pressed while the run went on are no answer, unless they go on with one.
  if (!draft) {
    process.stdin.setRawMode(true).resume();
    await sleep(TYPE_AHEAD_MS);
  }
  const terminal = createInterface({ input: process.stdin, output: process.stderr, prompt });
  terminal.on('SIGINT', () => terminal.close());
  try {
    terminal.prompt();
    terminal.write(draft);
    for await (const line of terminal) {
      if (line.trim() === '') return;
      yield line.trim();
      terminal.prompt();
    }
    say(['']);
  } finally {
    terminal.close();
    say(['']);
  }
}
