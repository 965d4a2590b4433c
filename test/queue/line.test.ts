import { afterEach, expect, test, vi } from 'vitest';
import * as z from 'zod';
import { Line } from '../../src/queue/line.ts';

const METHODS = { echo: { input: z.object({ text: z.string() }), output: z.string() } };

afterEach(() => vi.useRealTimers());

/** `carry` gives the frames that arrive in place of each that the caller sends. */
function pair(carry = (frame) => [frame]) {
  const heard = [];
  const end = (other, through) =>
    new Line({
      id: 'line',
      own: METHODS,
      theirs: METHODS,
      handlers: { echo: ({ text }) => (heard.push(text), text) },
      onFailure: () => {},
      async publish(frame) {
        for (const each of through(JSON.parse(JSON.stringify(frame)))) other().receive(each);
        return true;
      },
    });
  const caller = end(() => callee, carry);
  const callee = end(
    () => caller,
    (frame) => [frame],
  );
  return { caller, callee, heard };
}

test('a long call travels in small frames, and a frame that comes twice counts once', async () => {
  const sizes = [];
  const { caller, heard } = pair((frame) => (sizes.push(frame.text.length), [frame, frame]));
  const text = '😀\n'.repeat(400_000);
  caller.notify('echo', { text: 'first' });
  expect((await caller.call('echo', { text })) === text).toBe(true);
  expect(heard.map(({ length }) => length)).toEqual([5, text.length]);
  expect(Math.max(...sizes)).toBe(2 ** 19);
  await caller.close();
});

test('a lost frame breaks both ends, and nothing after it is heard', async () => {
  const { caller, callee, heard } = pair((frame) => (frame.number === 0 ? [] : [frame]));
  caller.notify('echo', { text: 'lost' });
  await expect(caller.call('echo', { text: 'late' })).rejects.toThrow('broken');
  expect([heard, callee.broken.aborted]).toEqual([[], true]);
});

test.each([
  ['echo', { text: 1 }],
  ['unknown', {}],
])('a call of %s with %j breaks the line', async (method, input) => {
  await expect(pair().caller.call(method, input)).rejects.toThrow('broken');
});

test('an idle line holds, and a silent one breaks well within 15 seconds', async () => {
  vi.useFakeTimers();
  let isCut = false;
  const { caller, callee } = pair((frame) => (isCut ? [] : [frame]));
  await vi.advanceTimersByTimeAsync(60_000);
  expect([caller.broken.aborted, callee.broken.aborted]).toEqual([false, false]);
  isCut = true;
  await vi.advanceTimersByTimeAsync(12_000);
  expect([caller.broken.aborted, callee.broken.aborted]).toEqual([true, true]);
});
