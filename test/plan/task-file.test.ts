import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatTaskFile, readTaskFile } from '../../src/plan/task-file.ts';
import { scratchFile } from '../support/scratch.ts';

const HEAD = 'schema: fak-orchestration-task/1\nid: t\n';
const read = (content) => readTaskFile(scratchFile('task', content));
const withAssignments = (...items) =>
  `${HEAD}assignments:\n${items.map((item) => `  - {text: x, ${item}}\n`).join('')}`;

test.each(readdirSync('fixtures/tasks'))('%s reads the same with a BOM and any line ends', async (name) => {
  const text = readFileSync(`fixtures/tasks/${name}`, 'utf8');
  const plain = await read(text);
  expect(plain.task.text).toMatch(/\.$/);
  expect(await read(text.replaceAll('\n', '\r'))).toEqual(plain);
  expect(await read(`\ufeff${text.replaceAll('\n', '\r\n')}`)).toEqual(plain);
});

test('JSON may have tabs, comments, a last comma, keys in any case and null for unset', async () => {
  const json =
    '// mine\n{\n\t"Schema": "fak-orchestration-task/1", /* v1 */\n\t"ID": "a//b",\n\t"max_tokens": null,\n}';
  expect((await read(json)).task).toEqual({ id: 'a//b', text: '', work_class: 'default' });
});

test('unquoted YAML keeps its spelling where text is wanted, through aliases too', async () => {
  const { task } = await read(`${HEAD}max_tokens: &cap 900
assignments:
  - &first {id: 1.10, text: 42, write: ./2024/, checks: [true], max_tokens: *cap}
  - {<<: *first, id: true, after: 1.10}`);
  const shared = { text: '42', write: ['2024'], artifacts: [], checks: ['true'], max_tokens: 900 };
  expect(task.assignments).toEqual([
    { ...shared, id: '1.10', after: [] },
    { ...shared, id: 'true', after: ['1.10'] },
  ]);
});

const doubling = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`).join('');

test.each([
  ['a misspelt key', `${HEAD}chekcs: [x]`, /:3: unknown key "chekcs"; did you mean "checks"/],
  ['a misspelt inner key', withAssignments('id: a', 'id: b, writes: [x]'), /:5: .*did you mean "write"/],
  ['a misspelt JSON key', '{\n\t// note\n\t"maxTokens": 1\n}', /:3: .*did you mean "max_tokens"/],
  ["the user's own key", `${HEAD}agent_command: x`, /:3: "agent_command" is not allowed here/],
  ['a newer format', '{"schema": "fak-orchestration-task/2", "new": 1}', /not "fak-orchestration-task\/2"/],
  ['an empty file', '', /"schema" is missing/],
  ['a second document', '{"schema": "fak-orchestration-task/1", "id": "t"} {}', /not valid JSON or YAML/],
  ['a pasted no-break space', `${HEAD}text:\u00a0x\nchecks: x`, /:3: .*no-break space/],
  ['a repeated key', `${HEAD}id: u`, /:3: .*given twice/],
  ['a wrong type', `${HEAD}attended: yes`, /:3: "attended" must be true or false/],
  ['a switch for a list', withAssignments('id: a, write: true'), /"write" must be a list/],
  ['a negation that YAML would drop', `${HEAD}checks:\n  - ! grep -q x y`, /:4: .*"!" in quotes/],
  ['a number that YAML would drop', `${HEAD}text: Fix #12 now`, /:3: "#12 now" would be dropped/],
  ['a glob that YAML takes for an alias', `${HEAD}checks:\n  - *.sh`, /:4: .*"\*" in quotes/],
  ['a path outside', withAssignments('id: a, write: [../x]'), /:4: .*leaves the repository/],
  ['an unsafe id', withAssignments('id: a.lock'), /:4: .*git ref/],
  ['a reserved id', withAssignments('id: follow-up-2'), /kept for/],
  ['ids that differ in case', withAssignments('id: a', 'id: A'), /:5: .*used twice/],
  ['an unknown `after`', withAssignments('id: slug', 'id: b, after: slg'), /:5: .*did you mean "slug"/],
  ['a cycle', withAssignments('id: a, after: b', 'id: b, after: a'), /cycle \(a → b → a\)/],
  ['overlap', withAssignments('id: a, write: src', 'id: b, write: src/x'), /:5: .*"a" and "b" both write src\/x/],
  ['UTF-16', Buffer.from(`\ufeff${HEAD}`, 'utf16le'), /save it as UTF-8/],
  ['too many assignments', withAssignments(...Array.from({ length: 1001 }, (_, n) => `id: a${n}`)), /limit of 1000/],
  ['too many bytes', HEAD.padEnd(5e6), /limit of 4 MiB/],
  ['aliases that double', `a0: &a0 [x]\n${doubling}`, /aliases/],
  ['aliases of long text', `${HEAD}text: &t ${'x'.repeat(1e5)}\nchecks: [${'*t,'.repeat(99)}]`, /limit of 4 MiB/],
])('%s is a bad task', async (_name, content, message) => {
  await expect(read(content)).rejects.toMatchObject({ exitCode: 2, message: expect.stringMatching(message) });
});

test('a printed task reads back the same', async () => {
  const tricky = fc.constantFrom(
    'true',
    '1.10',
    'null',
    '! x',
    '*a',
    'a: b',
    'x #1',
    ' a\n\n b \n',
    '\x1b[2J',
    'a\r\nb',
  );
  const text = fc.oneof(tricky, fc.string({ unit: 'grapheme' })).filter((typed) => typed.trim() !== '');
  await fc.assert(
    fc.asyncProperty(text, text, fc.constantFrom('a', 'true', '007', 'null'), async (words, check, id) => {
      const assignment = {
        id,
        text: words,
        write: ['app/[id]'],
        artifacts: [],
        checks: [check],
        after: [],
        effort: 'low',
      };
      const task = { id: words, text: words, work_class: 'grind', assignments: [assignment] };
      expect(await read(await formatTaskFile(task, [check]))).toEqual({ task, layer: { task_checks: [check] } });
    }),
    { seed: 4, numRuns: 100 },
  );
});
