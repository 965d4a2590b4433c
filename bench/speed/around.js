// The commands around a run, each on a small and a large input. They have no target of their own.
import { join } from 'node:path';
import {
  FAK,
  fakRun,
  INSTANT,
  interleaved,
  makeRepository,
  PARTS,
  SCRATCH,
  sh,
  start,
  taskFile,
  timed,
  write,
} from '../rig.js';

const HOOK_EVENT = '{"session_id":"bench","hook_event_name":"UserPromptSubmit"}';

async function commandsOn(name, { files, changed, items }) {
  const root = makeRepository(`around-${name}`, files);
  const fak = (...args) => timed([...FAK, ...args], root);
  const fill = `mkdir -p new/$id; for n in $(seq 2 ${changed}); do seq $n $((n + 100)) > new/$id/$n; done`;
  const task = taskFile(PARTS, (id) => ({ write: [`parts/${id}`, `new/${id}`] }));
  const run = (more = '') => [...fakRun(task, `${INSTANT}; ${fill}; ${more}`), '--max-repairs', '0'];
  const backlog = Array.from({ length: items }, (_, at) => `- [ ] Complete part ${at}\n  - It has a test\n`);
  const backlogFile = write(join(SCRATCH, `backlog-${name}.md`), backlog.join(''));
  const fresh = (contender) => (round) => {
    sh(root, 'git reset -q --hard start; git clean -fdq');
    return contender(round);
  };
  const edit = () => sh(root, `for id in ${PARTS.join(' ')}; do ${INSTANT}; ${fill}; done`);
  const contenders = {
    verify() {
      edit();
      return fak('verify', '--check', 'sh check.sh a b c');
    },
    'hook, at a prompt'() {
      edit();
      return timed(['sh', '-c', `echo '${HOOK_EVENT}' | "$@" hook`, 'sh', ...FAK], root);
    },
    async land() {
      await timed(run(), root);
      return fak('land');
    },
    async 'land, on a branch that moved'(round) {
      await timed(run(), root);
      sh(root, `echo ${round} > notes; git commit -qam Move`);
      return fak('land');
    },
    async accept() {
      await start(run('[ $id != a ] || echo more >> notes'), root);
      return fak('accept');
    },
    async message() {
      await fak('ultracode', '--launch', ...fakRun(task, 'sleep 600').slice(4));
      return fak('message', 'Be brief.').finally(() => fak('cancel'));
    },
    'wave --dry-run': () => fak('wave', backlogFile, '--dry-run', '--agent-command', 'true'),
  };
  return interleaved(3, Object.fromEntries(Object.entries(contenders).map(([what, each]) => [what, fresh(each)])));
}

export async function measure() {
  return {
    'tiny repository, 3 files changed, 3 items': await commandsOn('small', { files: 0, changed: 1, items: 3 }),
    '20,000 files, 3,000 changed, 1,000 items': await commandsOn('large', {
      files: 20_000,
      changed: 1000,
      items: 1000,
    }),
  };
}
