import { setTimeout as sleep } from 'node:timers/promises';
import { loadSource } from '../load-source.js';
import { FAK, interleaved, makeRepository, PARTS, ratio, target, taskFile, timed } from '../rig.js';

const THINKING_MS = 10_000;

const complete = (id) => () => sleep(THINKING_MS, { run: `echo ready > parts/${id}` });
const DONE = { reply: { status: 'done', summary: 'Done.', files: [], findings: [] } };
const SCRIPT = {
  ...Object.fromEntries(PARTS.map((id) => [id, [complete(id), DONE]])),
  single: [...PARTS.map(complete), DONE],
  reviewer: [{ reply: { accept: true, reason: 'Done.', rejected: [] } }],
};

export async function measure() {
  const { startScriptedModel } = await loadSource('demo/scripted-model.ts');
  const root = makeRepository('fleet');
  let firstRequestTokens = 0;
  const arm =
    (...flags) =>
    async () => {
      const model = await startScriptedModel(SCRIPT);
      const result = await timed(
        [...FAK, 'ultracode', 'run', '--task', taskFile(), '--upstream', model.url, ...flags],
        root,
      );
      firstRequestTokens = Math.max(firstRequestTokens, Math.ceil(model.requests[0].bytes / 4));
      model.close();
      return result;
    };
  const times = await interleaved(3, { fleet: arm(), solo: arm('--solo') });
  return {
    model: 'scripted: 10 s for each of three parts, on the real Codex, with a reviewer',
    targets: [
      target('solo, over the fleet', ratio(times.solo, times.fleet), { least: 2.5 }),
      target("a Codex worker's first request, in tokens (bytes / 4)", firstRequestTokens, { most: 9500 }),
    ],
    times,
  };
}
