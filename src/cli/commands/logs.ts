import { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import ndjson from 'ndjson';
import type { RunLocation } from '../../journal/layout.ts';
import { wasCleaned } from '../../status/cleaned.ts';
import { unknownAssignment } from '../../status/find.ts';
import { runningStatus } from '../../status/projection.ts';
import type { Span, Status } from '../../status/schema.ts';
import { RunWatcher } from '../../status/watch.ts';
import { EXIT, errorCode } from '../../support/errors.ts';
import { printable } from '../../support/text.ts';
import { type LogItem, logItems } from '../../view/log-reader.ts';
import { layoutFor } from '../../view/text-layout.ts';
import { transcriptText } from '../../view/transcript.ts';
import { type Flags, text, toggle } from '../options.ts';
import { findJournalledRun, referenceOptions } from '../run-reference.ts';

export const usage = '[RUN] [flags]';
export const examples = [
  ['fak ultracode logs --follow', 'What the agents say and run, as it happens'],
  ['fak ultracode logs --assignment parser', "One worker's attempts"],
];
export const options = {
  follow: { ...toggle('Go on until the run ends'), alias: 'f' },
  assignment: text('ID', 'Only this assignment, or a role such as lead or reviewer'),
  json: toggle('Print the steps as JSON; with --follow, one on each line'),
  ...referenceOptions,
};
export const maxPositionals = 1;

const LOOK_EVERY_MS = 200;

/** The run's status, again and again until it has ended. */
async function* whileRunning(location: RunLocation): AsyncGenerator<Status> {
  const watcher = new RunWatcher(location);
  while (watcher.state && watcher.running) {
    yield runningStatus(location, watcher.state);
    await watcher.untilEnded(() => {}, AbortSignal.timeout(LOOK_EVERY_MS));
  }
}

function refuseUnknown(name: string, { assignments, timeline, state }: Status): void {
  const ids = assignments.map(({ id }) => id);
  const roles = ['lead', 'reviewer', ...timeline.map(({ role_id }) => role_id)];
  const stillSplitting = state === 'running' && ids.length === 0;
  if (stillSplitting || ids.includes(name) || roles.includes(name)) return;
  throw unknownAssignment(name, ids);
}

async function* records(items: AsyncIterable<LogItem>): AsyncGenerator<object> {
  for await (const { turn, steps, rejected } of items) {
    const { role_id, assignment, attempt, reason, detail } = turn;
    const all = rejected ? [{ kind: 'rejected', text: `${reason}: ${detail}` }] : steps;
    for (const { kind, text } of all) yield { role_id, assignment, attempt, kind, text: printable(text) };
  }
}

/** Written as it is read, since a log can be far larger than is worth holding. */
async function* asDocument(steps: AsyncIterable<object>): AsyncGenerator<string> {
  let separator = '';
  yield '{\n  "steps": [';
  for await (const step of steps) {
    yield `${separator}\n    ${JSON.stringify(step)}`;
    separator = ',';
  }
  yield '\n  ]\n}\n';
}

export async function run(flags: Flags<typeof options>, [prefix]: string[]): Promise<number> {
  const { assignment: name, follow, json } = flags;
  const found = await findJournalledRun(flags, prefix);
  const first = await found.status();
  if (wasCleaned(first)) process.stderr.write("`fak ultracode clean` has removed this run's logs.\n");
  if (name !== undefined) refuseUnknown(name, first);
  const chosen = ({ timeline }: Status): Span[] =>
    timeline.filter((turn) => name === undefined || turn.assignment === name || turn.role_id === name);

  async function* looks(): AsyncGenerator<{ turns: Span[]; last: boolean }> {
    if (follow) for await (const now of whileRunning(found.location)) yield { turns: chosen(now), last: false };
    yield { turns: chosen(follow ? await found.status() : first), last: true };
  }

  const items = logItems(looks());
  const printing = json
    ? pipeline(records(items), follow ? ndjson.stringify() : Duplex.from(asDocument), process.stdout, { end: false })
    : pipeline(transcriptText(items, layoutFor(process.stdout)), process.stdout, { end: false });
  await printing.catch((error: unknown) => {
    if (errorCode(error) !== 'EPIPE') throw error;
  });
  return EXIT.ok;
}
