import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { checkArgv } from '../../src/jobs/check-script.ts';
import { scratch } from '../support/scratch.ts';

/** TEST_BASH names another bash to try, such as 3.2. */
async function run(command) {
  const [bash, ...args] = await checkArgv(command);
  return spawnSync(process.env.TEST_BASH ?? bash, args, { cwd: scratch(), encoding: 'utf8' });
}

const exits = (code) => `sh -c 'exit ${code}'`;
const killed = (signal) => `sh -c 'kill -${signal} $$'`;
/** Writes more than a pipe holds, and fails with an error of its own if nobody reads it. */
const WRITER = `node -e 'for (let n = 0; n < 50000; n++) console.log("line", n)'`;

const STATUSES = {
  lines: [
    ['true', 0],
    [exits(3), 3],
    ['', 0],
    ['false\ntrue', 1],
    [`${exits(3)}; true`, 3],
    ['! true\ntrue', 1],
    ['! false\ntrue', 0],
    [`${exits(3)} && echo ok\ntrue`, 3],
    ['true && false && true # why\ntrue', 1],
    ['false &&\n  true\ntrue', 1],
    ['false || true\ntrue', 0],
    ['(false)\ntrue', 1],
    ['{ ! true; }\ntrue', 1],
    ['[[ a = b ]]\ntrue', 1],
    ['x=$(false)\ntrue', 1],
    ['false &> /dev/null', 1],
    ['for t in false true; do $t; done', 1],
    ['f() { false; true; }\nf\ntrue', 1],
    ['case a in a) true ;; esac\nif false; then false; fi\ntrue', 0],
    ['set +e\nfalse\ntrue', 1],
    ['false &\ntrue', 0],
    ['exit 0\nfalse', 0],
    ['#!/bin/bash\n# a comment\n\ntrue;\n', 0],
    [`trap 'echo bye' EXIT\n${exits(3)} && true\ntrue`, 3],
    [`${exits(2)}; [ $? = 2 ]`, 0],
    ['true; [ $? = 2 ]\ntrue', 1],
    ['false; echo $?', 1],
    [`${exits(2)} || code=$?\n[ $code = 2 ]`, 0],
    ['true\nif', 2],
  ],
  'a condition first': [
    ['[ -f x ] && . x\ntrue', 0],
    ['test -f x && false\ntrue', 0],
    ['[[ -f x ]] && false; true', 0],
    ['! [ -d . ] && false\ntrue', 0],
    ['command -v no-such-tool >/dev/null && no-such-tool\ntrue', 0],
    ['[ -d . ] && [ -f x ] &&\n  false\ntrue', 0],
    ['[ -d . ] && false\ntrue', 1],
    ['[ -d . ] && false && true\ntrue', 1],
    ['[ -d . ] && false | cat\ntrue', 1],
    ['[ -f x ] && true || false\ntrue', 1],
    ['[ -d . ] && [ -f x ]\ntrue', 1],
    ['[ -f x ]\ntrue', 1],
    ['test -f x && grep done x', 1],
    ['true\ntest -f x && grep done x', 1],
  ],
  pipes: [
    ['true | cat', 0],
    [`${exits(3)} | tee log`, 3],
    ['true | false | cat', 1],
    ['true | false', 1],
    ['false |\n  cat # why\ntrue', 1],
    ['false | cat || exit 4', 4],
    ['false | cat || true', 0],
    ['false | cat && true', 1],
    ['time false | cat', 1],
    ['(false | cat)', 1],
    ['x=$(false | cat)', 1],
    ['x=`false | cat`', 1],
    ['if true; then false | cat; fi', 1],
    ['for t in false true; do $t; done | cat', 1],
    ['printf "false\\ntrue\\n" | while read t; do $t; done', 1],
    ['f() { false; true; }; f | cat', 1],
    ['f() { false | cat; }; f', 1],
    ['f() { false | cat; }; f || true', 0],
    ['false | cat & wait $!', 1],
    ['set -euo pipefail; yes | head -1', 0],
    [`${exits(2)} | cat\n[ "\${PIPESTATUS[0]}" = 2 ]`, 0],
    ['false | cat; echo "${PIPESTATUS[0]}"', 1],
    ['[ "a|b;c" = \'a|b;c\' ]', 0],
    ['[ `echo \\`echo é | cat\\`` = é ] && echo 😀 | grep -q 😀', 0],
  ],
  'a lost reader': [
    ['yes | head -1', 0],
    ['yes | cat | grep -q y', 0],
    ['{ echo done; yes | head -n 500000; } | grep -q done', 0],
    [`${WRITER} | head -1`, 0],
    [`${WRITER} | sed 1q`, 0],
    ['{ seq 100000; exit 3; } | head -1', 3],
    ['{ seq 100000; exit 3; } | read first', 3],
    ['seq 100000 | grep -q none', 1],
    [`true | ${exits(141)}`, 141],
  ],
  'plain pipes': [
    ['! { echo BAD; false; } | grep -q BAD', 1],
    ['! { echo BAD; yes; } | grep -q BAD\ntrue', 1],
    ['! false | grep -q BAD', 0],
    ['! { { echo BAD; false; } | grep -q BAD; }', 1],
    ['if { echo BAD; false; } | grep -q BAD; then exit 4; fi', 4],
    ['if false; then :; elif false | cat; then exit 4; fi', 4],
    ['while false | cat; do exit 4; done', 4],
    ['bad() { { echo BAD; false; } | grep -q BAD; }\n! bad', 1],
    ['f() { false | cat; }\nif f; then :; else exit 4; fi\nf', 1],
  ],
  'could not start, or killed': [
    ['no-such-tool', 127],
    ['./no-such-file', 127],
    ['(cd . && ./no-such-file)\ntrue', 127],
    ['no-such-tool && true\ntrue', 127],
    ['no-such-tool | grep ok', 127],
    ['touch x; ./x | cat', 126],
    [`${killed('KILL')}\ntrue`, 137],
    [`${killed('KILL')} | grep ok`, 137],
    [`true | ${killed('TERM')} | grep ok`, 143],
  ],
  'here-documents': [
    ['sh <<EOF\nexit 3\nEOF\ntrue', 3],
    ['sh <<EOF | cat\nexit 3\nEOF\ntrue', 3],
    ['true | sh <<EOF && true\nexit 3\nEOF\ntrue', 3],
    ['[ -d . ] && sh <<-EOF\n\texit 3\n\tEOF\ntrue', 3],
    ['cat <<EOF |\nok\nEOF\ngrep -q ok\ntrue', 0],
  ],
};

describe.each(Object.entries(STATUSES))('%s', (_, rows) => {
  test.each(rows)('%j exits with %i', async (command, status) => {
    expect((await run(command)).status).toBe(status);
  });
});

test('output, here-documents and line numbers are as under plain bash', async () => {
  const script =
    "cat <<'A' | cat; cat <<B\na | b; ! c\nA\n$(echo x | cat)\nB\n[ -d . ] &&\n  echo y | cat\necho $LINENO";
  const plain = spawnSync(process.env.TEST_BASH ?? '/bin/bash', ['-c', script], { encoding: 'utf8' });
  expect(plain.stdout).toMatch(/^a \| b; ! c\nx\ny\n\d\n$/);
  expect(await run(script)).toMatchObject({ status: 0, stdout: plain.stdout, stderr: '' });
});

test('one command is run as it is written', async () => {
  expect((await checkArgv('npm run build && npm test 2>&1\n')).at(-1)).toBe('npm run build && npm test 2>&1\n');
});
