import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import ndjson from 'ndjson';
import { type LogItem, readLogs } from '../../app/logs.ts';
import { EXIT, errorCode } from '../../support/errors.ts';
import { printable } from '../../support/text.ts';
import { layoutFor } from '../../view/text-layout.ts';
import { transcriptText } from '../../view/transcript.ts';
import { type Flags, referenceOptions, runQuery, text, toggle } from '../options.ts';

export const usage = '[RUN] [flags]';
export const details = `
Of a long output it shows the first and the last 10 lines. --json cuts nothing.`;
export const examples = [
  ['fak logs --follow', 'What the agents say and run, as it happens'],
  ['fak logs --assignment parser', "One worker's attempts"],
];
export const options = {
  follow: { ...toggle('Go on until the run ends'), alias: 'f' },
  assignment: text('ID', 'Only this assignment, or a role such as lead or reviewer'),
  json: toggle('Print the steps as JSON; with --follow, one on each line'),
  ...referenceOptions,
};
export const maxPositionals = 1;

async function* records(items: AsyncIterable<LogItem>): AsyncGenerator<object> {
  for await (const { turn, steps, rejected } of items) {
    const { role_id, assignment, attempt, reason, detail } = turn;
    const all = rejected ? [{ kind: 'rejected', text: `${reason}: ${detail}` }] : steps;
    for (const { kind, text } of all) yield { role_id, assignment, attempt, kind, text: printable(text) };
  }
}

/** ndjson's stream is of an old kind, on which `pipeline` can wait for ever. `compose` wraps it in a current one. */
const asLines = (steps: AsyncIterable<object>): Readable => Readable.from(steps).compose(ndjson.stringify());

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

export async function run(flags: Flags<typeof options>, words: string[]): Promise<number> {
  const { assignment: only, follow, json } = flags;
  const { cleaned, items } = await readLogs(runQuery(flags, words), { only, follow });
  if (cleaned) process.stderr.write("`fak clean` has removed this run's logs.\n");
  const asJson = follow ? asLines : asDocument;
  const output = json ? asJson(records(items)) : transcriptText(items, layoutFor(process.stdout));
  await pipeline(output, process.stdout, { end: false }).catch((error: unknown) => {
    if (errorCode(error) !== 'EPIPE') throw error;
  });
  return EXIT.ok;
}
