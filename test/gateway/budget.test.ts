import { once } from 'node:events';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { eventStream } from '../../src/demo/scripted-model.ts';
import { Budget } from '../../src/gateway/budget.ts';
import { CACHE_LIFE_MS } from '../../src/gateway/estimator.ts';
import { countedTokens } from '../../src/gateway/events.ts';
import { scratch } from '../support/scratch.ts';
import { DELTAS, fails, held, replies, SSE, startProvider, startRig, thread } from './rig.ts';

test('a budget is passed only by what replies cost beyond their estimates, and never waits on nothing', () => {
  const step = fc.record({
    estimate: fc.integer({ min: 1, max: 400 }),
    extra: fc.integer({ min: -400, max: 400 }),
    finishes: fc.nat(5),
  });
  const property = fc.property(fc.nat(3000), fc.array(step, { maxLength: 60, size: 'max' }), (limit, steps) => {
    const [budget, inFlight] = [new Budget('The cap', limit), []];
    let mayPassBy = 0;
    const charge = ({ estimate, extra }) => budget.charge(estimate, Math.max(0, estimate + extra));
    for (const request of steps) {
      inFlight.splice(request.finishes, 1).forEach(charge);
      const fit = budget.fit(request.estimate);
      expect(fit === 'never').toBe(budget.spent + request.estimate > limit);
      expect(fit === 'later' && inFlight.length === 0).toBe(false);
      if (fit !== 'now') continue;
      budget.reserve(request.estimate);
      inFlight.push(request);
      mayPassBy = inFlight.reduce((sum, { extra }) => sum + Math.max(0, extra), 0);
    }
    inFlight.forEach(charge);
    expect(budget.spent).toBeLessThanOrEqual(limit + mayPassBy);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

describe('the cap', () => {
  test.each([
    ['responses', 400],
    ['messages', 402],
  ])('turns a %s agent away with %i, halts once, and lets through what still fits', async (wire, status) => {
    const [rig, provider] = [await startRig({ maxTokens: 5000, spent: 4000 }), await startProvider(replies())];
    const [large, other, small] = ['a', 'b', 'c'].map((id) =>
      rig.admit(provider, { id, wire: id === 'c' ? 'responses' : wire }),
    );
    expect(await large.ask(thread(1100))).toMatchObject({ status, text: expect.stringContaining('cap of 5,000') });
    expect([(await other.ask(thread(1100))).status, (await large.ask()).status]).toEqual([status, status]);
    expect((await small.ask()).status).toBe(200);
    expect([large.refusal(), small.refusal(), provider.requests.length]).toEqual(['token_cap', undefined, 1]);
    expect(rig.halts).toMatchObject([{ cause: 'token_cap' }]);
  });

  test.each([
    ['goes on', 100, 200],
    ['is refused', 600, 400],
  ])('a request that only another in flight holds back waits, and then %s', async (_name, cost, status) => {
    const [first, rig] = [held(), await startRig({ maxTokens: 1000 })];
    const provider = await startProvider(first, replies());
    const asked = rig.admit(provider).ask(thread(600));
    const open = await first.arrived;
    const waiting = rig.admit(provider, { id: 'b' }).ask(thread(600));
    await rig.admit(provider, { id: 'c' }).ask();
    expect([provider.requests.length, rig.halts]).toEqual([2, []]);
    replies({ input: cost })(open);
    expect([(await asked).status, (await waiting).status]).toEqual([200, status]);
  });

  test('a spent allowance refuses only its agent', async () => {
    const [rig, provider] = [await startRig(), await startProvider(replies())];
    const [capped, free] = [rig.admit(provider, { allowance: 200 }), rig.admit(provider, { id: 'b' })];
    const statuses = [await capped.ask(), await capped.ask(), await free.ask()].map(({ status }) => status);
    expect([statuses, capped.refusal(), rig.halts]).toEqual([[200, 400, 200], 'allowance', []]);
  });
});

describe('replies in flight', () => {
  /** Starts a request, and gives `stream`, which sends an event and says whether the agent got it. */
  async function openReply(rig, options) {
    const answer = held();
    const provider = await startProvider(answer);
    const agent = rig.admit(provider, options);
    const sent = agent.send();
    const open = await answer.arrived;
    const dropped = once(open, 'close');
    open.writeHead(200, SSE).write(': open\n\n');
    const reader = (await sent).body.getReader();
    await reader.read();
    function stream(event) {
      open.write(eventStream([event]));
      return reader.read().then(Boolean, () => false);
    }
    return { agent, provider, stream, dropped };
  }

  const kinds = Object.entries(DELTAS).flatMap(([wire, events]) => events.map((event) => [wire, event]));
  test.each(kinds)('are all cut at a tenth past the cap, charged, and not sent again (%s, %#)', async (wire, event) => {
    const rig = await startRig({ maxTokens: 10_000, spent: 9000 });
    const open = [await openReply(rig, { wire }), await openReply(rig, { wire, id: 'b' })];
    let passed = 0;
    while (await open[passed % 2].stream(event)) passed++;
    await Promise.all(open.map(({ dropped }) => dropped));
    await vi.waitUntil(() => rig.settled().length === 2, 60_000);

    const input = 2 * rig.estimates()[0];
    const charged = rig.settled().reduce((sum, { usage }) => sum + countedTokens(usage), 0);
    expect([passed, charged]).toEqual([19, input + 2000]);
    expect(rig.halts).toEqual([{ cause: 'token_cap', detail: expect.stringContaining('were cut') }]);
    for (const { agent, provider } of open) {
      expect([(await agent.ask()).text, provider.requests.length]).toEqual([expect.stringContaining('were cut'), 1]);
    }
  });

  test('are cut when another reply turns out to have passed the cap, and that one is delivered', async () => {
    const rig = await startRig({ maxTokens: 1000 });
    const slow = await openReply(rig);
    const costly = await rig.admit(await startProvider(replies({ output: 2000 })), { id: 'b' }).ask();
    await slow.dropped;
    expect([costly.text, slow.agent.refusal()]).toEqual([expect.stringContaining('hello'), 'token_cap']);
  });

  test("of one agent are cut at a tenth past its allowance, and the others' go on", async () => {
    const rig = await startRig();
    const [limited, free] = [await openReply(rig, { allowance: 200 }), await openReply(rig, { id: 'b' })];
    const [delta] = DELTAS.responses;
    const passed = [await limited.stream(delta), await limited.stream(delta), await free.stream(delta)];
    expect([passed, limited.agent.refusal(), rig.halts]).toEqual([[true, false, true], 'allowance', []]);
  });
});

describe('the estimate', () => {
  const mostlyCached = replies({ input: 9000, cached: 8950 });
  /** Up to one chunk of the earlier text counts again, where the new text was joined to it. */
  const about = (tokens) => expect.toSatisfy((estimate) => estimate >= tokens && estimate < tokens + 300);

  test('is what is new, and at least the last uncached input', async () => {
    const rig = await startRig();
    const agent = rig.admit(await startProvider(mostlyCached, replies({ input: 9000, cached: 5000 }), mostlyCached));
    for (const sizes of [[9000], [9000, 500], [9000, 500, 20], [9000, 700]]) await agent.ask(thread(...sizes));
    expect(rig.estimates()).toEqual([about(9000), about(500), 4000, about(700)]);
  });

  test('counts repeated text each time, and text that met an error as still new', async () => {
    const rig = await startRig();
    const agent = rig.admit(await startProvider(fails(400), mostlyCached));
    const times = (count) => JSON.stringify({ input: Array(count).fill({ text: 'x'.repeat(4000) }) });
    for (const count of [1, 1, 3]) await agent.ask(times(count));
    expect(rig.estimates()).toEqual([about(1000), about(1000), about(2000)]);
  });

  test.each(['thread-id', 'x-claude-code-agent-id'])('is kept apart by %s, and survives a repair', async (name) => {
    const [rig, provider] = [
      await startRig(),
      await startProvider(mostlyCached, replies({ input: 3000 }), mostlyCached),
    ];
    const [parent, child] = ['parent', 'child'].map((id) => ({ headers: { [name]: id } }));
    const agent = rig.admit(provider);
    await agent.ask(thread(9000), parent);
    await agent.ask(thread(9000), child);
    await agent.close();
    await rig
      .admit(provider, { caller: { role: 'worker-2', assignment: 'a', attempt: 2 } })
      .ask(thread(9000, 400), parent);
    expect(rig.estimates()).toEqual([about(9000), about(9000), about(400)]);
  });

  test.each([
    ['what was added', 0, [9000, 2000], about(2000)],
    ['at least the last uncached input', 0, [9000, 10], 1000],
    ['all of a compacted thread', 0, [5000], about(5000)],
    ['all, once the cache has gone cold', CACHE_LIFE_MS, [9000, 2000], about(11_000)],
  ])('after a resume is %s', async (_name, later, sizes, estimate) => {
    const auditPath = join(scratch(), 'audit.jsonl');
    const provider = await startProvider(replies({ input: 9000, cached: 8000 }));
    await (await startRig({ auditPath })).admit(provider).ask(thread(9000));
    vi.setSystemTime(Date.now() + later + 1);
    onTestFinished(() => vi.useRealTimers());
    const resumed = await startRig({ auditPath });
    await resumed.admit(provider).ask(thread(...sizes));
    expect(resumed.estimates()).toEqual([estimate]);
  });
});
