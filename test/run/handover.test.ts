import { describe, expect } from 'vitest';
import { CAN_RUN_CLAUDE } from '../support/confined.ts';
import { textOf } from '../support/judged.ts';
import { done } from '../support/model.ts';
import { complete, eventually, expectOutcome, PARTS, part, test } from '../support/world.ts';

const READS = { run: 'rev notes/readme; echo scribble > parts/b' };
const draws = (...ids) => ({ reply: { assignments: ids.map((id) => part(id)) } });
const run = (world, model, ...flags) =>
  world.ultracode('run', 'Complete the parts.', '--check', 'sh check.sh a', '--json', model.flags, flags);
const withoutIds = ({ body }) => body.input.map(({ id: _id, ...item }) => item);

describe.concurrent('a lead that keeps the task whole', () => {
  test('goes on as the worker, with what it read, and the reviewer starts afresh and short', async ({ world }) => {
    const model = await world.model({
      lead: [READS, draws('a')],
      a: [{ run: 'echo wrong > parts/a' }, done(), { run: complete('a') }, done()],
    });
    // Too long to be given to the lead, who holds the whole repository.
    const rules = { 'parts/AGENTS.md': 'RULE-OF-PARTS\n', 'notes/AGENTS.md': 'Be brief.\n'.repeat(2000) };
    world.init({ ...PARTS, ...rules });
    const status = expectOutcome(await run(world, model, '--max-tokens', '1M'), 'verified');
    expect(status.assignments[0].changed).toEqual(['parts/a']);

    const [lead, worker, repair, reviewer] = [
      model.asked('lead')[1],
      model.asked('a')[0],
      model.asked('a')[2],
      model.asked('reviewer')[0],
    ];
    expect(withoutIds(worker).slice(0, lead.body.input.length)).toEqual(withoutIds(lead));
    expect(worker.headers).toMatchObject({ 'x-fak-role': 'worker-1', 'x-fak-assignment': 'a', 'x-fak-attempt': '1' });
    expect(textOf(lead)).not.toContain('RULE-OF-PARTS');
    expect(textOf(worker)).toMatch(/\.git is read-only.*tsrif.*now its worker.*Your lease: parts\/a.*RULE-OF-PARTS/s);
    expect(textOf(repair).match(/now its worker|Your work was rejected/g)).toHaveLength(2);
    expect(textOf(repair)).toContain('describe all your work as it now stands');

    expect(textOf(reviewer)).not.toMatch(/tsrif|You are Codex/);
    expect(reviewer.bytes).toBeLessThan(lead.bytes * 0.6);
  });

  test.skipIf(!CAN_RUN_CLAUDE)('does so under Claude Code too, with the same tools and system', async ({ world }) => {
    const model = await world.model({ lead: [READS, draws('a')], a: [{ run: complete('a') }, done()] }, 'claude');
    expectOutcome(await run(world.init(), model), 'verified');
    const [lead, worker, reviewer] = ['lead', 'a', 'reviewer'].map((who) => model.asked(who)[0].body);
    expect([worker.tools, worker.system]).toEqual([lead.tools, lead.system]);
    expect(JSON.stringify(worker.messages)).toMatch(/tsrif.*now its worker/);
    expect(reviewer.tools.map(({ name }) => name)).toEqual(['Bash', 'Read']);
    expect(JSON.stringify(reviewer.system).length).toBeLessThan(JSON.stringify(lead.system).length / 2);
  });

  test('works in its new place where workspaces are copies, and merges no findings of its own', async ({ world }) => {
    const findings = [{ claim: 'It is empty.', path: 'parts/a', line: 1, quote: 'empty' }];
    const model = await world.model({
      lead: [draws('a')],
      a: [{ run: 'pwd' }, done({ summary: 'Part a is empty.', findings })],
    });
    const flags = ['--read-only', '--no-sandbox', '--json', model.flags];
    const status = expectOutcome(await world.init().ultracode('run', 'Audit a.', ...flags), 'verified');
    expect([model.asked('lead').length, status.summary]).toEqual([1, 'Part a is empty.']);
    expect(textOf(model.asked('a')[1]).match(/\/(work|scratch)\//g)).toEqual(['/work/']);
  });
});

test('siblings start as the lead did, under its cache key, and are told what fails', async ({ world }) => {
  const works = (id) => [{ run: complete(id) }, done()];
  // The lead answers once the check has run on the base.
  const checked = async () => {
    await eventually(async () => (await world.status()).checks[0]?.base);
    return draws('a', 'b');
  };
  const model = await world.model({ lead: [checked], a: works('a'), b: works('b') });
  expectOutcome(await run(world.init(), model), 'verified');
  const [lead, a, b] = ['lead', 'a', 'b'].map((who) => model.asked(who)[0]);
  expect(withoutIds(a).slice(0, -1)).toEqual(withoutIds(lead).slice(0, -1));
  expect(textOf(a).split('# Your assignment')[0]).toBe(textOf(b).split('# Your assignment')[0]);
  expect(textOf(a)).toContain('sh check.sh a  (a check of the task; fails before the work)');

  const keys = new Set(model.requests.flatMap(({ headers, body }) => [headers['session-id'], body.prompt_cache_key]));
  expect([...keys]).toEqual([expect.stringMatching(/^[\da-f]{8}-[\da-f]{4}-7[\da-f]{3}-8[\da-f]{3}-[\da-f]{12}$/)]);
  expect(new Set(model.requests.map(({ headers }) => headers['thread-id'])).size).toBe(4);
});
