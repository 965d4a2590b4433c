import { appendFileSync, cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { RunEvent } from '../../src/journal/events.ts';
import { JournalWriter, StoredJournal } from '../../src/journal/file.ts';
import { homeOf, journalPath, runDirectory } from '../../src/journal/layout.ts';
import { listRuns } from '../../src/status/list.ts';
import { readRun, statusOf } from '../../src/status/read.ts';
import { NewerFormat } from '../../src/support/versions.ts';
import { entriesIn, resumeToVerified } from '../support/stops.ts';
import { complete, expectOutcome, part, shellWorkers, taskOf, World } from '../support/world.ts';

let world;
let location;
let whole;

beforeAll(async () => {
  world = new World().init();
  const repaired = shellWorkers({ a: `[ $FAK_ATTEMPT = 1 ] && echo é > parts/a || ${complete('a')}` });
  const { run_id } = expectOutcome(await world.run(taskOf([part('a')]), repaired), 'verified');
  location = { home: homeOf(`${world.repo}/.git`), id: run_id };
  whole = readFileSync(journalPath(location));
});
afterAll(() => world.close());

/** What `status` and `list` make of a journal with these bytes. */
async function verdictsOn(bytes) {
  // Writing over a file would make ext4 flush it each time.
  rmSync(journalPath(location));
  writeFileSync(journalPath(location), bytes);
  const [row] = await listRuns(location.home);
  try {
    return `${(await statusOf(location, readRun(location))).outcome.verdict} ${row.verdict}`;
  } catch (error) {
    if (!(error instanceof NewerFormat)) throw error;
    return `unverified ${row.verdict}`;
  }
}

async function believedAmong(count, variant) {
  const believed = [];
  for (let at = 0; at < count; at++) if ((await verdictsOn(variant(at))) !== 'unverified unverified') believed.push(at);
  return believed;
}

const lines = () => whole.toString().split(/(?<=\n)/);

test('the whole journal is believed, and each line fits the published schema', async () => {
  expect(await verdictsOn(whole)).toBe('verified verified');
  for (const { at: _at, hash: _hash, ...event } of entriesIn(journalPath(location)))
    expect(RunEvent.parse(event)).toEqual(event);
});

test('a journal that is cut at any byte is not', async () => {
  expect(await believedAmong(whole.length, (at) => whole.subarray(0, at))).toEqual([]);
});

test('nor one with any byte altered', async () => {
  const flipped = (at) => whole.with(at, whole[at] ^ (1 << (at % 8)));
  expect(await believedAmong(whole.length, flipped)).toEqual([]);
});

test('nor one with a line dropped, repeated or moved', async () => {
  const all = lines();
  for (const edit of [
    (at) => all.toSpliced(at, 1),
    (at) => all.toSpliced(at, 0, all[at]),
    (at) => all.toSpliced(at, 1).toSpliced((at + 1) % all.length, 0, all[at]),
  ])
    expect(await believedAmong(all.length, (at) => edit(at).join(''))).toEqual([]);
});

test("nor another run's", async () => {
  writeFileSync(journalPath(location), whole);
  const other = { home: homeOf('', `${world.root}/elsewhere`), id: 'orch-other' };
  cpSync(runDirectory(location), runDirectory(other), { recursive: true });
  expect(readRun(other).integrity).toBe('altered');
});

test('a writer drops a torn line and goes on with the chain', () => {
  writeFileSync(journalPath(location), whole);
  appendFileSync(journalPath(location), '\0\0\0"}\n');
  const torn = new StoredJournal(location);
  expect([torn.integrity, torn.lines.length]).toEqual(['torn', whole.length]);
  const writer = new JournalWriter(journalPath(location), torn.lines);
  writer.append({ type: 'warned', code: 'x', message: 'Later.' });
  writer.close();
  expect(new StoredJournal(location).integrity).toBe('intact');
});

test('resume mends a torn journal and refuses an altered one', async () => {
  writeFileSync(journalPath(location), lines().toSpliced(2, 1).join(''));
  expect(await world.ultracode('resume')).toMatchObject({ code: 1, stderr: expect.stringMatching(/was altered/) });
  expect((await world.ultracode('cancel')).code).toBe(0);
  writeFileSync(journalPath(location), whole.subarray(0, -20));
  expect((await resumeToVerified(world)).assignments[0].attempts).toBe(2);
});
