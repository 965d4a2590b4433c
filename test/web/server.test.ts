import { appendFileSync, chmodSync, existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { readLogPage } from '../../src/app/log-page.ts';
import { agents, CHECK, checklist, PROJECT, wave } from '../batch/wave/rig.ts';
import { says } from '../support/judged.ts';
import { complete, eventually, test } from '../support/world.ts';
import { startUi } from './rig.ts';

const FORM = { task: 'Complete a', checks: '', backend: '', model: '', effort: '', cap: '', rivals: '', team: 'usual' };

test('only its own page is answered, and the browser is not given the secret as an argument', async ({ world }) => {
  const browser = join(world.root, 'browser');
  world.init().write({ [browser]: '#!/bin/sh\n{ echo "$@"; env; } > ../part; mv ../part ../opened\n' });
  chmodSync(browser, 0o755);
  const ui = await startUi(world, [], { env: { BROWSER: browser } });
  const { origin, port, pathname } = new URL(ui.address);

  await eventually(() => world.exists('../opened'));
  const file = fileURLToPath(world.read('../opened').split('\n')[0]);
  expect(world.read('../opened')).not.toContain(pathname.slice(1, -1));
  expect(world.read(file)).toContain(ui.address);
  expect(statSync(file).mode & 0o077).toBe(0);

  const refused = await Promise.all([
    ui.send('/'),
    ui.send('/page.js'),
    ui.send(`/${'0'.repeat(48)}/api/list?find=&most=1`),
    ui.send('', { headers: { host: `rebound.example.invalid:${port}` } }),
    ui.send('', { headers: { origin: 'null' } }),
    ui.send('api/start', { body: FORM, headers: { origin: 'http://127.0.0.1:1' } }),
  ]);
  expect(refused.map(({ status }) => status)).toEqual(Array(6).fill(403));
  const page = await ui.send('', { headers: { origin } });
  expect(page).toMatchObject({ status: 200, headers: { 'referrer-policy': 'no-referrer' } });
  expect(page.headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(existsSync(file)).toBe(false);
  expect((await ui.send(pathname.slice(0, -1))).headers.location).toBe(pathname);

  expect((await ui.post('start', { ...FORM, sandbox: false })).error).toContain('Unrecognized key');
  expect((await ui.post('start', { ...FORM, task: ' ' })).error).toBe('Say what the agents should do.');
  expect((await ui.get('subject', { id: 'orch-nothing' })).error).toContain('There is no run orch-nothing.');

  const second = await world.fak(['ui', '--port', port]);
  expect(second).toMatchObject({ code: 1, stderr: expect.stringMatching(/^.*port \d+ is in use.*\n$/) });
  ui.ended.child.kill('SIGINT');
  expect((await ui.ended).code).toBe(0);
});

test('a run outlives the page that started it, and another page cancels and resumes it', async ({ world }) => {
  world.init();
  const agent = `[ -f parts/half ] || { touch parts/half; echo halfway; sleep 600; }; ${complete('a')}`;
  const first = await startUi(world, ['--agent-command', agent, '--check', 'sh check.sh a', '--max-tokens', '90k'], {
    env: { BROWSER: 'no-such-browser' },
  });
  expect((await first.post('start', { ...FORM, backend: 'claude' })).error).toContain('The agent was chosen');
  expect((await first.post('start', { ...FORM, cap: '90001' })).error).toContain('The cap is 90,000 tokens');
  const { id } = await first.post('start', { ...FORM, checks: 'sh guard.sh', cap: '80k' });
  first.ended.child.kill('SIGINT');
  expect((await first.ended).stderr).toContain('No browser could be opened.');

  const ui = await startUi(world);
  const { key } = await eventually(async () => (await ui.get('subject', { id })).transcripts[0]);
  await eventually(async () => (await ui.get('transcript', { id, key, from: 0 })).steps[0]);
  expect(await ui.listed()).toEqual({ Running: ['running'] });
  const cancel = await ui.offered(id, 'Cancel');
  await ui.press(id, 'Cancel');
  expect(await ui.listed()).toEqual({ Earlier: ['cancelled'] });
  await ui.press(id, 'Resume');
  await ui.offered(id, 'Land on main');
  expect((await ui.post('decide', { id, key: cancel.key, text: '' })).error).toContain('has changed since');
  expect(await ui.listed()).toEqual({ 'Ready to land': ['verified'] });

  const { result, checks, budget } = await world.status();
  expect(budget.max_tokens).toBe(80_000);
  expect(checks.map(({ command }) => command)).toEqual(['sh check.sh a', 'sh guard.sh']);
  world.git('merge', result.ref);
  expect((await ui.get('subject', { id })).decisions.map(({ button }) => button)).toEqual(['Send']);
});

test("a wave is one row, and its item's question is answered and its work landed from its page", async ({ world }) => {
  const asks = `if [ $FAK_ATTEMPT = 1 ]; then ${says({ status: 'blocked', summary: 'Which colour?' })}\nexit; fi`;
  const { json } = await wave(world.init(PROJECT), checklist(world, 'Paint it'), ...CHECK, ...agents({ 1: asks }));
  const ui = await startUi(world);
  expect(await ui.listed()).toEqual({ 'Needs you': ['has a question'] });
  expect(await ui.listed('paint')).toEqual({ Earlier: ['unverified'] });

  expect((await ui.offered(json.wave_id, 'Answer')).body).toContain('Which colour?');
  expect(await ui.press(json.wave_id, 'Answer', 'Blue')).toEqual({});
  await world.ultracode('wait', json.items[0].run_id);
  expect(await ui.press(json.wave_id, 'Land on main')).toEqual({});
  await eventually(async () => !(await ui.get('subject', { id: json.wave_id })).doing);
  expect(await ui.listed()).toEqual({ Earlier: ['verified, landed'] });
  expect(world.read('parts/1')).toBe('ready\n');
});

test('a log is read in pages, and half a line waits for its end', async ({ world }) => {
  const path = join(world.root, 'log');
  appendFileSync(path, `${`${'é'.repeat(100)}\n`.repeat(2000)}half`);
  const first = await readLogPage(path, 0, true);
  const second = await readLogPage(path, first.next, true);
  expect([first.hasMore, second.hasMore]).toEqual([true, false]);
  expect([...first.steps, ...second.steps].map(({ text }) => text)).toEqual(Array(2000).fill('é'.repeat(100)));
  expect((await readLogPage(path, second.next, false)).steps).toEqual([{ kind: 'text', text: 'half' }]);
});
