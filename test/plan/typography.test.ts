import { expect, test, vi } from 'vitest';
import { readProjectFile } from '../../src/plan/settings-files.ts';
import { readTaskFile } from '../../src/plan/task-file.ts';
import { typographyInFlag } from '../../src/plan/typography.ts';
import { parseCommand, parseName, parseTokens, parseUpstream } from '../../src/plan/values.ts';
import { scratch, scratchFile } from '../support/scratch.ts';

const HEAD = 'schema: fak-orchestration-task/1\nid: t\nassignments:\n  - id: a\n    text: Do “this” – don’t wait…\n';
const readWith = (line) => readTaskFile(scratchFile('task', `${HEAD}    ${line}\n`));

test.each([
  ['write: [“src/a.js”]', /:6: .*“src\/a.js”.*curly quote \(U\+201C\)/],
  ['write: [src/a.js’]', /curly quote \(U\+2019\)/],
  ['write: [src/a.js\u200b]', /invisible character \(U\+200B\)/],
  ['write: [src/a.js,\u00a0src/b.js]', /no-break/],
  ['write: [src/text\u2011utils]', /dash \(U\+2011\)/],
  ['write:\n      • src/a.js', /bullet/],
  ['write: ["src/a.js "]', /a space or a quote/],
  ['artifacts: ["`src/a.js`"]', /a space or a quote/],
  ['write:\u00a0[src]', /:6: .*This line holds a no-break/],
  ['wri\u00adte: [src]', /unknown key.*invisible character/],
  ['after: [‘b’]', /no assignment's id.*curly quote/],
  ['model: “opus”', /curly quote/],
  ['checks:\n      – npm test', /dash \(U\+2013\)/],
  ['checks: [go test ./…]', /ellipsis/],
])('%j is refused by name', async (line, message) => {
  await expect(readWith(line)).rejects.toMatchObject({ exitCode: 2, message: expect.stringMatching(message) });
});

test('text between curly quotes does not lose its end as a comment', async () => {
  const file = scratchFile('task', 'schema: fak-orchestration-task/1\nid: t\ntext: “Mend the #main style”\n');
  await expect(readTaskFile(file)).rejects.toThrow(/dropped as a comment.*curly quote/);
});

test('the fence of a code block is named', async () => {
  await expect(readTaskFile(scratchFile('task', `\`\`\`yaml\n${HEAD}\`\`\`\n`))).rejects.toThrow(
    /:1: .*Markdown code block/,
  );
});

test('real names are kept, and so is any name that exists', async () => {
  const write = ['docs/Bob’s notes – old.md', 'می\u200cخواهم.txt', 'Screenshot 9.41\u202fAM.png'];
  const cwd = vi.spyOn(process, 'cwd').mockReturnValue(scratch({ '.git/HEAD': '', [write[2]]: '' }));
  const { task } = await readWith(`write: ${JSON.stringify(write)}`).finally(() => cwd.mockRestore());
  expect(task.assignments[0]).toMatchObject({ write, text: 'Do “this” – don’t wait…' });
});

test.each(['! grep -q “TODO” a', 'grep "a” b', 'npm test — -u', 'jest –ci', 'grep "a\u00a0b" c', 'a &amp;&amp; b'])(
  'the command %j is refused, in fak.yaml too',
  async (command) => {
    expect(() => parseCommand(command)).toThrow(/holds an? /);
    await expect(readProjectFile(scratchFile('fak.yaml', `\nchecks: [${JSON.stringify(command)}]`))).rejects.toThrow(
      /:2: .*holds an? /,
    );
  },
);

test.each([`grep -q '“a” – b' c`, 'grep "…" c', 'echo don’t', 'true # “why”', 'cat <<E\n“a”\nE', `grep '&amp;' c`])(
  'the command %j means what it says',
  (command) => expect(parseCommand(command)).toBe(command),
);

test("a flag's value is refused by name, and an address is not shown", () => {
  expect(() => parseName('main\u200b')).toThrow(/invisible/);
  expect(() => parseTokens('500\u202f000')).toThrow(/U\+202F/);
  expect(() => parseUpstream('http://localhost/secret”')).toThrow(/^the address holds a curly quote(?!.*secret)/);
});

test('a mangled flag is told from a task', () => {
  const flags = [
    '–solo',
    '—max-tokens=5k',
    '-–json',
    '\u200b--solo',
    '--solo\u00a0--json',
    'Fix it.\u00a0--solo',
    '“--solo”',
  ];
  const tasks = ['— fix it', 'Fix “it” – now', 'Make\u00a0it fast', '- a\n- “b”'];
  expect([...flags, ...tasks].filter((word) => typographyInFlag(word))).toEqual(flags);
});
