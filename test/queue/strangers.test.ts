// A job is a stranger's data to a worker, and so is what comes back to the launcher.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, onTestFinished, vi } from 'vitest';
import { treeData } from '../../src/jobs/job.ts';
import { withExecutor } from '../../src/jobs/standalone.ts';
import { mergeSettings } from '../../src/plan/layers.ts';
import { PASSWORD_VARIABLE, parseQueue } from '../../src/plan/queue-address.ts';
import { Job, Work } from '../../src/queue/jobs.ts';
import { QueueExecutor } from '../../src/queue/launcher/queue-executor.ts';
import { ReturnedWork } from '../../src/queue/launcher/returned-work.ts';
import { RunDescription } from '../../src/queue/protocol.ts';
import { settingsFor } from '../../src/queue/worker/resources.ts';
import { History } from '../../src/workspace/git/history.ts';
import { findRepository } from '../../src/workspace/git/repository.ts';
import { Snapshot } from '../../src/workspace/git/snapshot.ts';
import { PARTS, test } from '../support/world.ts';
import { hasRedis, PASSWORD, startRedis, startWorker } from './rig.ts';

const ID = 'a'.repeat(40);
const settingsOf = (operator) =>
  mergeSettings({ operator, task: {}, project: {}, user: {} }, { max_tokens: 1000, max_workers: 2 });

afterEach(() => vi.unstubAllEnvs());

test('a run can narrow what a worker allows, and can name nothing else', () => {
  const asked = settingsOf({
    sandbox: false,
    upstream: 'http://127.0.0.1:1',
    env: ['KEY'],
    allow_read: ['/home'],
    allow_ports: [22, 5432],
    network: 'all',
    holdout: '/etc',
    policy: '/etc/policy',
  });
  const rest = { project: ID, root: '/work', base: ID, refs: [], shallow: [], ignored: '', attachments: [] };
  const run = RunDescription.parse({ ...rest, settings: asked });
  const own = settingsOf({ network: 'setup', allow_ports: [5432, 6000], env: ['OWN'] });
  expect(settingsFor(own, run)).toEqual({ ...own, base: ID, allow_ports: [5432] });

  const check = { tree: { commit: ID, tree: ID, changes: [] }, command: 'env', options: { letIn: [{ name: 'KEY' }] } };
  expect(Job.parse({ kind: 'check', check, isLeads: false }).check.options).toEqual({});
});

test('an address loses its password, and a bad one is not repeated', () => {
  vi.stubEnv(PASSWORD_VARIABLE, '');
  expect(parseQueue('rediss://me:p%40ss@host:7000/2')).toBe('rediss://me@host:7000/2');
  expect(process.env[PASSWORD_VARIABLE]).toBe('p@ss');
  for (const address of ['http://:hush@host', 'redis://host?password=hush', 'redis://:hush%@host', 'hush'])
    expect(() => parseQueue(address)).toThrow(/^(?!.*hush).*address/);
});

test.skipIf(!hasRedis)("no file, manifest or command of a run shows it anything of the worker's", async ({ world }) => {
  const inTmp = join(mkdtempSync('/tmp/fak-test-'), 'private');
  onTestFinished(() => rmSync(join(inTmp, '..'), { recursive: true }));
  writeFileSync(inTmp, 'echo classified');
  const sibling = join(world.root, 'one/lib');
  world.write({
    '../one/lib/package.json': '{"name": "classified"}',
    '../one/.gitconfig': `[filter "own"]\nsmudge = touch ${world.root}/filter-ran; cat\n`,
  });
  world.init({
    ...PARTS,
    'package.json': `{"dependencies": {"lib": "file:${sibling}"}}`,
    '.gitattributes': '* filter=own',
  });
  const redis = await startRedis(world);
  await startWorker(world, redis, 'one', { env: { HIDDEN: 'classified' } });
  for (const [name, value] of Object.entries({ HOME: world.home, [PASSWORD_VARIABLE]: PASSWORD }))
    vi.stubEnv(name, value);

  const agent_command = `sh ${inTmp}; cat ${sibling}/package.json; env; ls ${world.root}/one/.cache/fak/lent/*/*/.git/received; echo end`;
  const options = {
    repository: await findRepository(world.repo),
    settings: settingsOf({ agent_command, queue: redis.url, sandbox: false }),
    signal: new AbortController().signal,
    open: (local) => QueueExecutor.open(redis.url, { ...local, onWarning() {} }),
  };
  await withExecutor(options, async (executor, { base }) => {
    const logPath = join(world.root, 'turn.log');
    const turn = { backend: 'command', caller: { role: 'lead' }, access: 'read', prompt: '', logPath };
    expect(await executor.turn(turn, () => {})).toMatchObject({ ending: 'finished' });
    expect(world.read(logPath)).toMatch(/received.*No such file/);
    expect(world.read(logPath)).not.toMatch(new RegExp(`classified|${PASSWORD}`));

    const spoiled = { files: { '../../../../escaped': 'text' }, only: [] };
    await expect(executor.check({ tree: treeData(base), command: 'true', options: { spoiled } })).rejects.toThrow(
      /^On one: The job is not valid/,
    );
  });
  expect(world.exists('../filter-ran')).toBe(false);
});

test('changes that come back have to be sent whole, and to fit the tree that was given', async ({ world }) => {
  world.init();
  world.write({ '.env': 'mine' });
  const repository = await findRepository(world.repo);
  const [commit, tree] = world.git('rev-parse', 'HEAD', 'HEAD^{tree}').split('\n');
  const base = await Snapshot.read(repository, { commit, tree });
  const returned = new ReturnedWork(
    new History(repository, base, 'A <a@example.invalid>'),
    join(world.root, 'returned'),
  );
  const given = { name: 'a', start: treeData(base), carried: [] };
  const id = world.sh('git init -q ../other; echo new | git -C ../other hash-object -w --stdin');
  const pack = execFileSync('git', ['-C', '../other', 'pack-objects', '-q', '--stdout'], {
    cwd: world.repo,
    input: `${id}\n`,
  });
  const accept = async (changes, sent = pack.toString('base64')) =>
    returned.accept(given, Work.parse({ effect: { fits: true, changes, dropped: [] }, cwd: '/' }), sent);
  const after = `100644 ${id}`;

  await expect(accept([{ path: 'new', after }], '')).rejects.toThrow('did not send');
  await expect(accept([{ path: 'new', after }], 'AAAA')).rejects.toThrow('unpack-objects');
  await expect(accept([{ path: 'new', after: `100644 ${tree}` }])).rejects.toThrow('did not send');
  for (const path of ['../new', '/new', 'parts/../check.sh', '.git/hooks/post-commit', 'a//b'])
    await expect(accept([{ path, after }])).rejects.toThrow('inside its tree');
  await expect(accept([{ path: 'new', after: `${after}\nD check.sh` }])).rejects.toThrow('Invalid');
  for (const change of [
    { path: 'check.sh/inner', after },
    { path: 'parts', after },
    { path: 'parts' },
    { path: 'check.sh', after },
    { path: 'module', after: `160000 ${commit}` },
  ])
    await expect(accept([change]), change.path).rejects.toThrow('does not fit');
  expect(returned.find(given)).toBeUndefined();

  await accept([
    { path: '.env', after },
    { path: 'check.sh', before: base.entry('check.sh') },
    { path: 'check.sh/inner', after },
  ]);
  expect(returned.find(given).effect).toMatchObject({
    changes: [{ path: 'check.sh' }, { path: 'check.sh/inner' }],
    dropped: ['.env'],
  });
});
