import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { packageFile } from '../../src/support/installation.ts';
import { test } from '../support/world.ts';
import { ADD_HALF, ADDS, BREAK, DOUBLES, GREEN_CALC, HALVES, suite } from '../verify/tests/calc.ts';

const ACTION = parse(readFileSync(packageFile('action.yml'), 'utf8'));
const TOKEN = 'ghs_dummy-token-for-tests';

/** It keeps the pull request's comments in a file. */
const GH = `#!/usr/bin/env node
const fs = require('node:fs');
const [file, args] = [__dirname + '/comments.json', process.argv.slice(2)];
const comments = JSON.parse(fs.readFileSync(file));
if (process.env.GH_TOKEN !== '${TOKEN}') process.exit(4);
if (args[0] === 'pr') console.log(JSON.stringify({ comments }));
else {
  const body = fs.readFileSync(args.at(-1).replace('body=@', ''), 'utf8');
  if (args.includes('POST')) comments.push({ body, viewerDidAuthor: true, url: 'pull/7#issuecomment-' + comments.length });
  else comments[args.at(-3).split('/').at(-1)].body = body;
  fs.writeFileSync(file, JSON.stringify(comments));
}`;

/** Runs the action's steps as GitHub's runner does, in a shallow and detached checkout of main. */
async function runAction(world, name, event, given = {}) {
  world.sh(`rm -rf ../job; mkdir -p ../job/temp; cd ../job; git init -q work; cd work
    git remote add origin "file://${world.repo}"; git fetch -q --depth 1 origin main; git checkout -q FETCH_HEAD`);
  const job = join(world.root, 'job');
  world.write({ '../job/event.json': JSON.stringify(event), '../job/summary': '' });
  const defaults = Object.entries(ACTION.inputs).map(([input, { default: value }]) => [input, value]);
  const context = { inputs: { ...Object.fromEntries(defaults), token: TOKEN, ...given }, steps: {} };
  const valueOf = (path) => path.split('.').reduce((object, key) => object?.[key], context) ?? '';
  let code = 0;
  for (const step of ACTION.runs.steps) {
    if (step.if ? !valueOf('steps.change.outputs.number') : code !== 0) continue;
    world.write({ '../job/output': '' });
    const own = Object.entries(step.env ?? {}).map(([key, value]) => [
      key,
      value.replace(/\$\{\{ (\S+) \}\}/, (_, path) => valueOf(path)),
    ]);
    const env = {
      PATH: `${world.root}/bin:${world.env.PATH}`,
      GITHUB_ACTION_PATH: packageFile(),
      GITHUB_EVENT_NAME: name,
      GITHUB_EVENT_PATH: `${job}/event.json`,
      GITHUB_JOB: 'verify',
      GITHUB_OUTPUT: `${job}/output`,
      GITHUB_REPOSITORY: 'example/calc',
      GITHUB_SERVER_URL: 'https://example.invalid',
      GITHUB_STEP_SUMMARY: `${job}/summary`,
      RUNNER_TEMP: `${job}/temp`,
      DEPLOY_KEY: TOKEN,
      ...Object.fromEntries(own),
    };
    const ran = await world.start('bash', ['-eo', 'pipefail', '-c', step.run], { cwd: `${job}/work`, env });
    code ||= ran.code;
    const outputs = world
      .read('../job/output')
      .split('\n')
      .map((line) => line.split('='));
    context.steps[step.id] = { outputs: Object.fromEntries(outputs) };
  }
  expect(world.sh('git -C ../job/work status --porcelain')).toBe('');
  return { code, verdict: valueOf('steps.verify.outputs.verdict'), summary: world.read('../job/summary') };
}

test("the action judges a fork's change by the base's checks, with no secret, and keeps one comment", async ({
  world,
}) => {
  const others = [
    { body: '<!-- fak verify: verify -->\nVerified', viewerDidAuthor: false, url: 'pull/7#issuecomment-0' },
    { body: 'Coverage rose.', viewerDidAuthor: true, url: 'pull/7#issuecomment-1' },
  ];
  world.write({ '../bin/gh': GH, '../bin/comments.json': JSON.stringify(others) });
  world.init({ ...GREEN_CALC, 'fak.yaml': 'checks: ["true"]\n' }).sh('chmod +x ../bin/gh; git branch fork');
  world.write({ 'fak.yaml': GREEN_CALC['fak.yaml'] });
  world.sh('git commit -qam "Run the tests"; git checkout -q fork');
  const pullRequest = () => ({
    pull_request: { number: 7, head: { sha: world.git('rev-parse', 'fork') }, base: { ref: 'main' } },
  });
  const comments = () => JSON.parse(world.read('../bin/comments.json'));

  world.sh(`${BREAK}; git commit -qam Break`);
  const broken = await runAction(world, 'pull_request_target', pullRequest());
  expect(broken).toMatchObject({ code: 5, verdict: 'refuted', summary: expect.stringContaining('doubles') });
  expect(comments()).toEqual([...others, expect.objectContaining({ body: expect.stringContaining(broken.summary) })]);

  const noSecret = { 'sees no secret': `assert.doesNotMatch(JSON.stringify(process.env), /ghs_dummy/);` };
  world.write({
    'src/calc.js': GREEN_CALC['src/calc.js'],
    'test/calc.test.js': suite({ ...ADDS, ...DOUBLES, ...HALVES, ...noSecret }),
  });
  world.sh(`${ADD_HALF}; git commit -qam Halve`);
  const mended = await runAction(world, 'pull_request', pullRequest());
  expect(mended).toMatchObject({ code: 0, verdict: 'verified', summary: expect.stringContaining('halves') });
  expect(comments()).toEqual([...others, expect.objectContaining({ body: expect.stringContaining(mended.summary) })]);

  world.sh('git merge -q main');
  const merge_group = { base_sha: world.git('rev-parse', 'main'), head_sha: world.git('rev-parse', 'fork') };
  const queued = await runAction(world, 'merge_group', { merge_group }, { checks: 'true\n\n! grep half src/calc.js' });
  expect([queued.verdict, comments().at(-1).body]).toEqual(['refuted', expect.stringContaining(mended.summary)]);
});
