import { once } from 'node:events';
import { describe, expect, test, vi } from 'vitest';
import { eventStream } from '../../src/demo/scripted-model.ts';
import { TokenCap } from '../../src/gateway/cap.ts';
import { DELTAS, fails, held, replies, SSE, startProvider, startRig, thread } from './rig.ts';

describe('one cap over two gateways', () => {
  test.each([
    ['goes on', 100, 200],
    ['is refused', 600, 400],
  ])("a request waits for the other's reservation, and then %s", async (_name, cost, status) => {
    const cap = new TokenCap({ limit: 1000 });
    const [first, one, other] = [held(), await startRig({ cap }), await startRig({ cap })];
    const provider = await startProvider(first, replies());
    const asked = one.admit(provider).ask(thread(600));
    const open = await first.arrived;
    const waiting = other.admit(provider).ask(thread(600));
    await other.admit(provider, { id: 'small' }).ask();
    expect(provider.requests).toHaveLength(2);
    replies({ input: cost })(open);
    expect([(await asked).status, (await waiting).status, one.halts]).toEqual([200, status, []]);
  });

  test("a costly reply through one cuts the other's reply in flight", async () => {
    const reached = [];
    const cap = new TokenCap({ limit: 1000, onReached: (detail) => reached.push(detail) });
    const [answer, one, other] = [held(), await startRig({ cap }), await startRig({ cap })];
    const slow = one.admit(await startProvider(answer));
    const asked = slow.ask();
    const open = await answer.arrived;
    open.writeHead(200, SSE).write(eventStream([DELTAS.responses[0]]));
    const costly = other.admit(await startProvider(replies({ output: 2000 })));
    await Promise.all([once(open, 'close'), costly.ask(), asked]);
    expect([slow.refusal(), reached[0]]).toEqual(['token_cap', expect.stringContaining('were cut')]);
  });

  test('a spent share refuses only its own gateway, and what it spent counts against the cap', async () => {
    const onReached = vi.fn();
    const cap = new TokenCap({ limit: 10_000, onReached });
    const [one, other] = [await startRig({ cap: new TokenCap({ limit: 500, within: cap }) }), await startRig({ cap })];
    const provider = await startProvider(replies({ input: 400, output: 90 }));
    const agent = one.admit(provider);
    const answers = [await agent.ask(), await agent.ask(thread(100)), await other.admit(provider).ask()];
    expect(answers.map(({ status }) => status)).toEqual([200, 400, 200]);
    expect(one.halts).toEqual([{ cause: 'token_cap', detail: expect.stringContaining('share of 500') }]);
    expect([cap.spent, other.halts, onReached.mock.calls]).toEqual([980, [], []]);
  });

  test("a provider's pause holds both back, and is in the records of both", async () => {
    const cap = new TokenCap({ limit: 1000 });
    const [one, other] = [await startRig({ cap }), await startRig({ cap })];
    const provider = await startProvider(fails(429, {}, { 'retry-after': '25' }));
    void one.admit(provider).ask();
    await vi.waitUntil(() => one.of('paused').length > 0, 20_000);
    void other.admit(provider).ask();
    await vi.waitUntil(() => other.of('paused').length > 0, 20_000);
    expect([other.of('paused'), provider.requests.length]).toEqual([one.of('paused'), 1]);
  });
});
