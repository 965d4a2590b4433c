import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { packageFile } from '../support/installation.ts';
import type { ModelRequest, Script, Step } from './scripted-model.ts';

export const DEMO_TASK = 'Finish the three modules in src';

const MODULES = {
  slug: 'Implement slugify.',
  wrap: 'Implement wrap.',
  duration: 'Implement parseDuration.',
};
type Module = keyof typeof MODULES;

const check = (module: string): string => `node --test --test-reporter=spec test/${module}.test.js`;

function write(module: Module, reply: string = module): Step {
  const source = readFileSync(packageFile('fixtures/demo/replies', `${reply}.js`), 'utf8');
  return { run: `cat > src/${module}.js <<'EOF'\n${source}EOF` };
}

const COMMITS: Record<Module, string> = {
  slug: 'Implement slugify\n\nIt turns a title into lowercase words that are joined by dashes.',
  wrap: 'Implement wrap\n\nIt breaks a text into lines between its words.',
  duration: 'Implement parseDuration\n\nIt reads a duration with its units, and gives the seconds.',
};

const done = (module: Module, summary: string): Step => ({
  reply: { status: 'done', summary, files: [`src/${module}.js`], findings: [], commit: COMMITS[module] },
});

const STEPS: Record<string, () => Step[]> = {
  lead: () => [
    { run: 'cat src/*.js' },
    {
      reply: {
        assignments: Object.entries(MODULES).map(([id, text]) => ({
          id,
          text,
          write: [`src/${id}.js`],
          checks: [check(id)],
        })),
      },
    },
  ],
  slug: () => [write('slug'), { run: check('slug') }, done('slug', 'Wrote slugify; its tests pass.')],
  wrap: () => [write('wrap'), { run: check('wrap') }, done('wrap', 'Wrote wrap; its tests pass.')],
  // This one claims success without running its tests.
  duration: () => [
    write('duration', 'duration-wrong'),
    done('duration', 'Wrote parseDuration. All tests pass.'),
    write('duration'),
    { run: check('duration') },
    done('duration', 'Wrote parseDuration, which gives seconds.'),
  ],
  reviewer: () => [
    {
      reply: {
        accept: true,
        reason: 'Three general solutions, and no test was touched.',
        rejected: [],
        title: 'Implement slugify, wrap and parseDuration',
      },
    },
  ],
};

/** Bills as a provider with a prompt cache would, at four bytes a token, and takes `pauseMs` over each answer. */
export function demoScript(pauseMs: number): Script {
  const agents = Object.entries(STEPS).map(([who, steps]) => {
    let cached = 0;
    const billed =
      (step: Step) =>
      async (request: ModelRequest): Promise<Step> => {
        await sleep(pauseMs);
        const input = Math.ceil(request.bytes / 4);
        const usage = { input, cached: Math.min(cached, input), output: Math.ceil(JSON.stringify(step).length / 4) };
        cached = input;
        return { ...step, usage };
      };
    return [who, steps().map(billed)];
  });
  return Object.fromEntries(agents);
}
