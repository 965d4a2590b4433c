import { describe } from 'vitest';
import { processesIn, stall } from '../../support/stops.ts';
import { eventually, test } from '../../support/world.ts';
import { agents, CHECK, checklist, expectItems, PROJECT, wave } from './rig.ts';

const ASK_MODEL = `curl -fsS -o /dev/null -H "authorization: Bearer $OPENAI_API_KEY" -H 'content-type: application/json' -d '{"model": "m", "input": [], "stream": true}' $OPENAI_BASE_URL/responses`;

describe.concurrent('a wave stops', () => {
  test('before any agent starts if the base is red, and after three failures in a row', async ({ world, expect }) => {
    world.init(PROJECT);
    const source = checklist(world, 'a', 'b', 'c', 'd');
    const flags = [
      '--check',
      'echo lint is unhappy; false',
      '--max-workers',
      '2',
      '--agent-command',
      'true',
      '--max-repairs',
      '0',
    ];
    expect(await wave(world, source, '--land', '--onto', 'nowhere', ...agents())).toMatchObject({ code: 2 });
    expect(await wave(world, source, '--pr', ...agents())).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/remote/),
    });
    const red = expectItems(await wave(world, source, ...flags), 6, {
      1: 'queued',
      2: 'queued',
      3: 'queued',
      4: 'queued',
    });
    expect(red).toMatchObject({ stopped: 'environment', stop_tail: expect.stringContaining('lint is unhappy') });
    expect((await world.ultracode('list', '--json')).json.runs).toEqual([]);

    const failing = await world.ultracode('resume', '--json', '--allow-failing');
    const { stopped, outcome } = expectItems(failing, 6, { 1: 'refuted', 2: 'refuted', 3: 'refuted', 4: 'queued' });
    expect(stopped).toBe('failing');
    expect((await world.ultracode('clean', '--json')).json.cleaned).toEqual([]);
    expectItems(await world.paste(`${outcome.next} --json`), 5, {
      1: 'refuted',
      2: 'refuted',
      3: 'refuted',
      4: 'refuted',
    });
  });

  test('at a spent quota, and one item at half of the cap', async ({ world, expect }) => {
    const quota = { status: 429, error: { type: 'usage_limit_reached', resets_in_seconds: 1 } };
    const usage = { input: 1000, cached: 0, output: 0 };
    const model = await world.init(PROJECT).model({ anyone: [quota, quota, { text: 'More.', usage }] });
    const greedy = agents({ 1: `for turn in 1 2 3 4 5 6 7 8; do ${ASK_MODEL} || exit 1; done`, 2: ASK_MODEL });
    const flags = [...CHECK, ...greedy, '--upstream', model.url, '--max-tokens', '10000', '--max-workers', '2'];
    const first = expectItems(await wave(world, checklist(world, 'a', 'b'), ...flags), 6, { 1: 'queued', 2: 'queued' });
    expect([first.stopped, first.outcome.next]).toEqual(['quota', expect.stringMatching(/ --wait-for-quota$/)]);

    const second = expectItems(await world.paste(`${first.outcome.next} --json`), 4, {
      1: 'unverified',
      2: 'verified',
    });
    expect(second.items.map(({ stopped, counted_tokens }) => [stopped, counted_tokens])).toEqual([
      ['token_cap', 5000],
      [null, 1000],
    ]);
    expect(new Set(model.requests.map(({ headers }) => headers['x-fak-item']))).toEqual(new Set(['1', '2']));

    const third = expectItems(await world.paste(`${second.outcome.next} --json`), 0, { 1: 'verified', 2: 'verified' });
    expect(third.budget.counted_tokens).toBe(14_000);
    expect((await world.paste(third.outcome.next)).code).toBe(0);
    expect(world.git('ls-files', 'parts')).toBe('parts/1\nparts/2\nparts/notes');
  });

  test('when it is cancelled, and an altered record is not believed', async ({ world, expect }) => {
    const hang = stall();
    const running = wave(world.init(PROJECT), checklist(world, 'a'), ...agents({ 1: hang.command }));
    await hang.reached();
    expect((await world.ultracode('wait', '--timeout', '0s', '--json')).code).toBe(6);
    expect((await world.ultracode('cancel', '--json')).json.stopped).toBe('cancelled');
    expectItems(await running, 6, { 1: 'queued' });
    await eventually(() => processesIn(world).length === 0);

    world.sh("sed -i 's/cancelled/deadline/' .git/fak/fak-groups/*/wave.ndjson");
    expect((await world.status()).outcome.reason).toMatch(/record was altered/);
    expect(await world.ultracode('resume')).toMatchObject({ code: 1, stderr: expect.stringMatching(/was altered/) });
  });
});
