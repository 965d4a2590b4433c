import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { loadSource } from '../load-source.js';
import {
  FAK,
  fakRun,
  INSTANT,
  interleaved,
  makeRepository,
  PARTS,
  ratio,
  sh,
  target,
  taskFile,
  timed,
} from '../rig.js';

const ultracode = (root, ...args) => timed([...FAK, 'ultracode', ...args], root);

async function finishedRun(root, argv = fakRun(taskFile())) {
  return JSON.parse((await timed([...argv, '--json'], root)).stdout);
}

/** Copies of one real run, each with its own id, sealed journal, refs and branch. */
async function multiply(root, { run_id, journal_path, result }, count) {
  const { JournalWriter, StoredJournal } = await loadSource('journal/file.ts');
  const entries = JSON.stringify(
    new StoredJournal({ home: { directory: join(root, '.git/fak') }, id: run_id }).entries(),
  );
  const refs = [];
  for (let at = 0; at < count; at++) {
    const id = `orch-${String(at).padStart(24, '0')}`;
    mkdirSync(join(journal_path, '../..', id));
    const writer = new JournalWriter(journal_path.replace(run_id, id));
    for (const entry of JSON.parse(entries.replaceAll(run_id, id))) writer.append(entry);
    writer.close();
    const own = ['base', 'result', ...PARTS.map((part) => `effects/${part}/1`)].map((name) => `refs/fak/${id}/${name}`);
    refs.push(...[`refs/heads/fak/${id}`, ...own].map((ref) => `create ${ref} ${result.commit}\n`));
  }
  appendFileSync(join(root, '.git/new-refs'), refs.join(''));
  sh(root, 'git update-ref --stdin < .git/new-refs');
}

async function startUp() {
  const [small, logged, busy, launching] = ['small', 'logged', 'busy', 'launching'].map((name) =>
    makeRepository(`commands-${name}`),
  );
  await finishedRun(small);
  const lines = Buffer.from(
    `${JSON.stringify({ type: 'item.completed', item: { type: 'agent_message', text: 'x'.repeat(950) } })}\n`.repeat(
      1024,
    ),
  );
  for (const { log_path } of (await finishedRun(logged)).workers)
    for (let mb = 0; mb < 342; mb++) appendFileSync(log_path, lines);
  await multiply(busy, await finishedRun(busy), 999);
  await finishedRun(busy);
  sh(busy, 'sync');
  const launch = ['--launch', ...fakRun(taskFile()).slice(4)];
  return interleaved(15, {
    'node -e 0': () => timed([process.execPath, '-e', '0'], small),
    plan: () => ultracode(small, '--task-text', 'Finish the three modules in src', '--json'),
    selfcheck: () => ultracode(small, '--selfcheck'),
    async launch() {
      const launched = await ultracode(launching, ...launch);
      await ultracode(launching, 'wait');
      return launched;
    },
    status: () => ultracode(small, 'status'),
    'status, 1 GB of logs': () => ultracode(logged, 'status'),
    'status, 1,000 earlier runs': () => ultracode(busy, 'status'),
    'list, 1,000 runs': () => ultracode(busy, 'list'),
    'health, 1,000 runs': () => ultracode(busy, 'health'),
  });
}

/** The commands with no target of their own, after a run that changes `changed` files in each of three parts. */
async function others(name, files, changed) {
  const root = makeRepository(name, files);
  const work = `${INSTANT}; mkdir -p new/$id; for n in $(seq 2 ${changed}); do seq $n $((n + 100)) > new/$id/$n; done`;
  const argv = fakRun(
    taskFile(PARTS, (id) => ({ write: [`parts/${id}`, `new/${id}`] })),
    work,
  );
  const afterRun =
    (...args) =>
    async () => {
      sh(root, 'git reset -q --hard; git clean -fdq');
      await timed(argv, root);
      return ultracode(root, ...args);
    };
  return interleaved(3, {
    run: () => timed([...argv, '--base', 'HEAD'], root),
    diff: afterRun('diff'),
    apply: afterRun('apply'),
    report: afterRun('report'),
    logs: afterRun('logs'),
    'resume, with nothing left to do': afterRun('resume', '--max-wall', '1h'),
    'clean --all': afterRun('clean', '--all'),
  });
}

export async function measure() {
  const times = await startUp();
  const overNode = (name, most) => target(`${name}, over node -e 0`, ratio(times[name], times['node -e 0']), { most });
  const overSmall = (name) => target(`${name}, over the small case`, ratio(times[name], times.status), { most: 1.3 });
  const root = makeRepository('guarded');
  return {
    targets: [
      overNode('plan', 4),
      overNode('selfcheck', 4),
      overNode('launch', 10),
      overSmall('status, 1 GB of logs'),
      overSmall('status, 1,000 earlier runs'),
      overNode('list, 1,000 runs', 10),
      overNode('health, 1,000 runs', 10),
    ],
    times,
    'tiny repository, 3 files changed': await others('others-small', 0, 1),
    '20,000 files, 3,000 changed': await others('others-large', 20_000, 1000),
    guard: await interleaved(11, {
      'codex --version': () => timed(['codex', '--version'], root),
      'under fak guard': () => timed([...FAK, 'guard', '--', 'codex', '--version'], root),
    }),
  };
}
