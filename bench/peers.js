import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ENV, PARTS, SCRATCH, write } from './rig.js';

export const RALPHY_PACKAGE = 'ralphy-cli@4.7.2';
const RALPHY_FLAGS =
  '--claude --yaml tasks.yaml --parallel --max-parallel 3 --max-retries 1 --retry-delay 0 --no-browser';

function installedRalphy() {
  const prefix = join(tmpdir(), `fak-bench-${RALPHY_PACKAGE}`);
  const program = join(prefix, 'node_modules/.bin/ralphy');
  mkdirSync(prefix, { recursive: true });
  if (!existsSync(program))
    execFileSync('npm', ['install', '--prefix', prefix, '--ignore-scripts', RALPHY_PACKAGE], {
      stdio: ['ignore', 2, 2],
    });
  return program;
}

/** The peers leave committing to the agent. */
const andCommit = (work) => `${work}\ngit add -A\ngit commit -qm "Complete $id" || true`;

let standIns = 0;

/** The other ways to run three workers at once. Each takes the shell script of a worker, which finds its part in `$id`. */
export const PEERS = {
  ralphy(work) {
    const bin = join(SCRATCH, `stand-in-${standIns++}`);
    const result =
      '{"type":"result","subtype":"success","result":"Done.","usage":{"input_tokens":1,"output_tokens":1}}';
    // It is also asked to resolve merge conflicts, which this stand-in cannot.
    const findPart =
      'brief="$*"; id=${brief##*TASK: Complete part }; [ "$id" != "$brief" ] || exit 1; id=${id%%[!a-z]*}';
    write(join(bin, 'claude'), `#!/bin/sh\n${findPart}\n{\n${andCommit(work)}\n} >&2\necho '${result}'\n`, 0o755);
    return { argv: [installedRalphy(), ...RALPHY_FLAGS.split(' ')], env: { PATH: `${bin}:${ENV.PATH}` } };
  },

  'shell loop'(work) {
    const each = (body) => `for id in ${PARTS.join(' ')}; do ${body} done`;
    const script = [
      'set -e; trees=$PWD.trees',
      each('git worktree add -q --no-checkout -b work-$id "$trees/$id";'),
      each(`(cd "$trees/$id"; git reset -q --hard\n${andCommit(work)}) &`),
      'wait',
      each('git merge -q --no-edit work-$id;'),
      each('git worktree remove --force "$trees/$id" &'),
      'wait',
      each('git branch -qd work-$id;'),
    ];
    return { argv: ['sh', '-c', script.join('\n')] };
  },
};
