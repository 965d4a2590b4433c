import fc from 'fast-check';
import { expect, test } from 'vitest';
import { homeOption, list, text, toggle } from '../../src/cli/options.ts';
import { parseArguments } from '../../src/cli/parse.ts';

const options = {
  name: text('N', ''),
  check: list('C', '', String),
  json: toggle(''),
  'no-review': toggle(''),
  ...homeOption,
};
const parse = (line, flagsFirst) => parseArguments(line.split(' '), options, flagsFirst);

test.each([
  ['-name=a --name b -json', { name: 'b', json: true }, []],
  ['--check -x --check=--help --name --', { check: ['-x', '--help'], name: '--' }, []],
  ['--json --json=F --no-review', { json: false, 'no-review': true }, []],
  ['--json false', { json: true }, ['false']],
  ['--check --json --json true -- -json', { check: ['--json'], json: true }, ['true', '-json']],
  ['007 --name=', { name: '' }, ['007']],
  ['--codex-home /x -- codex --json --', { home: '/x' }, ['codex', '--json', '--']],
])('%s', (line, flags, positionals) => expect(parse(line)).toEqual({ flags, positionals }));

test.each(['-', '- fix this', '--json is broken', '---\ntitle: a=b', '---json'])('%j is text, not a flag', (word) => {
  expect(parseArguments([word, '--json'], options)).toEqual({ flags: { json: true }, positionals: [word] });
});

test('flags can end at the first other word', () => {
  expect(parse('--json codex --name x', true)).toEqual({
    flags: { json: true },
    positionals: ['codex', '--name', 'x'],
  });
});

test.each([
  ['--chek x', /did you mean --check\?/],
  ['--constructor', /unknown flag/],
  ['--name', /needs a value/],
  ['--check a --check', /needs a value/],
  ['--bogus --help', /unknown flag --bogus/],
  ['--json=maybe', /--json: "maybe" is not true or false/],
])('%s is refused', (line, message) => expect(() => parse(line)).toThrow(message));

test('a value arrives exactly as typed', () => {
  const typed = fc.oneof(
    fc.string(),
    fc.constantFrom('', '1e3', '"a" "b"', "'x'", 'true', '--', '--json', 'a\nb', '-1'),
  );
  fc.assert(
    fc.property(typed, typed, (a, b) => {
      const { flags } = parseArguments(['--check', a, `--check=${b}`, '--check', a, '--name', a], options);
      expect(flags).toEqual({ check: [a, b, a], name: a });
    }),
    { seed: 5, numRuns: 300 },
  );
});
