import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { correctSettings } from '../../src/app/correct-settings.ts';
import { prepareLaunch } from '../../src/app/launch-request.ts';
import { correctionOptions, launchInput, launchOptions, layerOf } from '../../src/cli/launch-options.ts';
import { parseArguments } from '../../src/cli/parse.ts';
import { scratch } from '../support/scratch.ts';

const HEAD = 'schema: fak-orchestration-task/1\nid: t\n';

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

/** Reads a request in a repository with these files, among which `task.yaml` is the task and `fak/` the user's config. */
async function request(line, files = {}) {
  const root = scratch({ '.git/HEAD': '', ...files });
  vi.spyOn(process, 'cwd').mockReturnValue(root);
  vi.stubEnv('XDG_CONFIG_HOME', root);
  const warnings = [];
  const { flags } = parseArguments(line.match(/\S+/g) ?? [], launchOptions);
  const input = files['task.yaml']
    ? launchInput({ ...flags, task: join(root, 'task.yaml') })
    : launchInput(flags, 'Fix it.');
  const read = await prepareLaunch({ ...(await input), onWarning: (message) => warnings.push(message) });
  return { ...read, warnings: warnings.join('\n') };
}

test('each source gives its part, and checks add up', async () => {
  const { settings, plan, capIsPreset } = await request('--check b --max-wall 2h --env B', {
    'task.yaml': `${HEAD}text: Fix it.\nchecks: [a]\nmax_wall: 1h\nsetup: task-setup`,
    'fak.yaml': 'checks: [lint]\nsetup: project-setup\nmax_tokens: 300k',
    'fak/config.yaml': 'max_tokens: 1M\nmodel: gpt-6-sol\nenv: [A]',
  });
  expect(settings).toMatchObject({
    task_checks: ['a', 'b'],
    project_checks: ['lint'],
    setup: 'task-setup',
    max_wall_ms: 7_200_000,
    model: 'gpt-6-sol',
    env: ['A', 'B'],
    sandbox: true,
  });
  expect([plan.resolved.budget.max_tokens, capIsPreset]).toEqual([300_000, false]);
});

test('fak.yaml raises no limit, and that is said', async () => {
  const { settings, warnings, capIsPreset } = await request('', {
    'fak.yaml': 'max_tokens: 9M\nmax_repairs: 5\nmax_wall: 9h',
  });
  expect(settings).toMatchObject({ max_tokens: 65_536, max_repairs: 1, max_wall_ms: 1_800_000 });
  expect(warnings.match(/--max-\w+/g)).toEqual(['--max-tokens', '--max-wall', '--max-repairs']);
  expect(capIsPreset).toBe(true);
});

test('--agent-command picks the command backend', async () => {
  expect((await request('--agent-command true')).settings.backend).toBe('command');
});

test('an artifact that nobody can write draws a warning, unless it is there', async () => {
  const assignments =
    '[{id: a, text: x, write: a}, {id: b, text: x, write: b, after: a, artifacts: [a/x, b, here, lost]}]';
  const { warnings } = await request('', { 'task.yaml': `${HEAD}assignments: ${assignments}`, here: '' });
  expect(warnings).toMatch(/^"b" must leave lost, which/);
});

test.each([
  ['--backend command', undefined, /needs --agent-command/],
  ['--backend codex --agent-command true', undefined, /no use/],
  ['--reviewer claude --no-review', undefined, /choose one/],
  ['--task-text more', undefined, /given twice/],
  ['--read-only', `${HEAD}assignments: [{id: a, text: x, write: a}]`, /read-only.*"a"/],
  ['--json', HEAD, /does not say what to do/],
])('%s is refused before a launch', async (line, task, message) => {
  const refused = request(line, task && { 'task.yaml': task });
  await expect(refused).rejects.toMatchObject({ exitCode: 2, message: expect.stringMatching(message) });
});

test('a resume changes only what its flags give', async () => {
  const { settings } = await request('--env A --no-review --max-repairs 3');
  const correct = (...args) => correctSettings(settings, layerOf(parseArguments(args, correctionOptions).flags));
  expect(correct()).toEqual(settings);
  expect(correct('--max-tokens=2M', '--env=B', '--reviewer=claude')).toEqual({
    ...settings,
    max_tokens: 2_000_000,
    env: ['A', 'B'],
    review: true,
    reviewer: { backend: 'claude' },
  });
  expect(() => correct('--max-tokens=0')).toThrow(/must be positive/);
});
