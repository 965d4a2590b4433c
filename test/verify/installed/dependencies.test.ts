import { expect } from 'vitest';
import { CAN_RUN_CLAUDE } from '../../support/confined.ts';
import { eventsOf, pasteNext } from '../../support/judged.ts';
import { done } from '../../support/model.ts';
import { PASSWORD, startRegistry } from '../../support/registry.ts';
import { complete, expectOutcome, NO_REPAIRS, PARTS, part, shellWorkers, taskOf, test } from '../../support/world.ts';

const json = JSON.stringify;
const PROJECT = { ...PARTS, '.gitignore': 'node_modules\n', 'package.json': '{"name": "app"}' };
const verify = async (world, ...flags) =>
  (await world.fak(['verify', '--json', '--base', 'HEAD', ...flags])).json.outcome;

test('two workers each add a package from a private registry, and `npm ci` passes on the branch', async ({ world }) => {
  const registry = (await startRegistry(world, { login: true })).npm('for-a').npm('for-b');
  world.write({
    ...PROJECT,
    'package.json': json({ name: 'app', workspaces: ['a', 'b'] }),
    'a/package.json': '{"name": "a", "version": "1.0.0"}',
    'b/package.json': '{"name": "b", "version": "1.0.0"}',
  });
  await registry.sh('npm install');
  world.init({});
  const task = taskOf(['a', 'b'].map((id) => part(id, { write: [id, `parts/${id}`] })));
  const script = `set -e; npm install for-$FAK_ASSIGNMENT -w $FAK_ASSIGNMENT; ${complete('$FAK_ASSIGNMENT')}
    { env; cat ~/.npmrc ${world.home}/.npmrc || true; } | { ! grep ${PASSWORD}; }
    echo "//$(npm config get registry | cut -c8-):_authToken=any" > ~/.npmrc
    if npm publish ./$FAK_ASSIGNMENT; then exit 1; fi`;
  // The setup cannot update the lock file, and changes another tracked file.
  const flags = ['--network', 'setup', '--setup', 'npm ci && echo more >> notes/readme', NO_REPAIRS];
  const { result, run_id } = expectOutcome(await world.run(task, shellWorkers({ '*': script }), ...flags), 'verified');
  expect(registry.requests.filter((request) => !request.startsWith('GET'))).toEqual([]);
  expect(world.git('show', '--format=%s', '--name-only', result.commit)).toBe(
    'Update package-lock.json\n\npackage-lock.json',
  );
  expect(world.git('diff', 'HEAD', result.commit)).not.toMatch(new RegExp(`fak-registry|${PASSWORD}|notes/readme`));

  // A newer version does not change what a resume gives.
  registry.npm('for-a', '1.1.0');
  const resumed = await world.ultracode('resume', run_id, '--json', '--max-repairs', '1');
  expect(expectOutcome(resumed, 'verified').result.commit).toBe(result.commit);
  await registry.sh(`git merge -q ${result.commit}; npm ci; test -e node_modules/for-a -a -e node_modules/for-b`);
});

test('a worker that could only declare its package costs no repair, and `next` installs it', async ({ world }) => {
  (await startRegistry(world)).npm('adder');
  world.init(PROJECT);
  const task = taskOf([part('a', { write: ['.'], checks: [`node -e "require('adder')"`] })]);
  const waiting = expectOutcome(
    await world.run(task, shellWorkers({ a: 'npm pkg set dependencies.adder=1' })),
    'unverified',
  );
  expect(waiting.outcome.reason).toMatch(/ran without the work's dependencies.*package.json: adder@1/);
  const installed = expectOutcome(await pasteNext(world, waiting), 'verified');
  expect(eventsOf(installed, 'attempt_started')).toHaveLength(1);

  // Nor is a worker paid to mend that on a branch that has moved.
  world.sh('echo more >> notes/readme; git commit -qam "Go on"');
  const held = expectOutcome(
    await world.ultracode('land', '--json', '--setup', 'true', '--network', 'none'),
    'unverified',
  );
  expect(eventsOf(held, 'mending_assigned')).toEqual([]);
  expect(expectOutcome(await pasteNext(world, held), 'verified').landed.onto).toBe('main');
});

test("only the changed declarations count, and the user's own install can satisfy them", async ({ world }) => {
  const registry = (await startRegistry(world)).npm('adder').npm('other').npm('unused');
  world.write(PROJECT);
  await registry.sh('npm install adder other unused; rm -r node_modules/other');
  world.init({}).sh(complete('a'));
  const check = ['--check', 'sh check.sh a'];
  await registry.sh('npm pkg set dependencies.adder="*"; npm pkg delete dependencies.unused');
  expect(await verify(world, ...check)).toMatchObject({
    verdict: 'unverified',
    reason: 'package-lock.json does not agree with what is declared (it lacks adder@*, it still has unused).',
    next: 'npm install',
  });
  await registry.sh('npm install --package-lock-only');
  expect((await verify(world, ...check)).verdict).toBe('verified');

  registry.npm('adder', '2.0.0');
  await registry.sh('npm update adder --package-lock-only');
  expect(await verify(world, ...check, '--setup', 'echo build')).toMatchObject({
    verdict: 'unverified',
    reason: expect.stringMatching(/^What is installed does not satisfy .*: adder@2.0.0\.$/),
    next: expect.stringContaining("--setup 'npm install && echo build' --network setup"),
  });
  expect((await verify(world, ...check, '--network', 'setup')).verdict).toBe('verified');
});

test('a test that fails only for want of a package proves nothing', async ({ world }) => {
  const registry = (await startRegistry(world)).npm('adder');
  const adds = (from) =>
    `require('node:test')('adds', () => require('assert').equal(require('${from}').add(2, 3), 5));\n`;
  world.write({
    ...PROJECT,
    'sum.js': 'exports.add = (a, b) => a - b;\n',
    'old.test.js': "require('node:test')('old', () => {});\n",
  });
  await registry.sh('npm install');
  world.init({});
  await registry.sh(`npm install adder; ${complete('a')}`);
  const flags = ['--check', 'node --test *.test.js'];
  world.write({ 'new.test.js': adds('adder') });
  expect(await verify(world, ...flags, '--network', 'setup')).toMatchObject({ verdict: 'unverified', unproved: true });
  world.write({
    'new.test.js': `require('adder');\n${adds('./sum')}`,
    'sum.js': "module.exports = require('adder');\n",
  });
  expect(await verify(world, ...flags, '--network', 'setup')).toMatchObject({ verdict: 'verified', proof: 'tests' });

  // Nor does one that fails on the base because the user has uninstalled what the base needs.
  world.write({ 'new.test.js': adds('./sum') });
  world.sh('git add -A; git commit -qm Adder');
  await registry.sh('npm uninstall adder');
  world.write({ 'sum.js': 'exports.add = (a, b) => a + b;\n' });
  expect(await verify(world, ...flags)).toMatchObject({
    verdict: 'unverified',
    reason: "The base's tests cannot run without adder, which is no longer installed.",
  });
});

test.for(['codex', 'claude'])('%s installs a package, and is told how', async (backend, { world, skip }) => {
  if (backend === 'claude' && !CAN_RUN_CLAUDE) skip('socat or bubblewrap is not installed');
  const registry = (await startRegistry(world, { login: true })).npm('adder');
  world.init(PROJECT);
  const direct = `curl -s --noproxy '*' -m 10 ${registry.url}/direct`;
  const steps = [{ run: `${direct}; npm install adder && ${complete('a')}` }, done()];
  const model = await world.model({ a: steps }, backend);
  const task = taskOf([part('a', { write: ['parts/a', 'package.json'] })]);
  expectOutcome(await world.run(task, model.flags, '--network', 'setup', '--no-review', NO_REPAIRS), 'verified');
  expect(registry.requests).not.toContain('GET /direct');
  const sent = json(model.requests.map(({ body }) => body));
  expect(sent).toContain("Use the project's own package manager");
  expect(sent).not.toContain(PASSWORD);
});

test('without --network setup, the brief says that nothing can be installed', async ({ world }) => {
  const script = `grep -q 'You cannot install a package' && ${complete('a')}`;
  expectOutcome(await world.init().run(taskOf([part('a')]), shellWorkers({ a: script }), NO_REPAIRS), 'verified');
});
