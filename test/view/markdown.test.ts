import { homedir } from 'node:os';
import fc from 'fast-check';
import { marked } from 'marked';
import { expect, test } from 'vitest';
import { fileDiffs } from '../../src/view/report/diff.ts';
import { markdownReport } from '../../src/view/report/markdown.ts';
import { diffOf, HOSTILE, saying, status } from './statuses.ts';

const bodySaying = (text, ...rest) =>
  markdownReport(saying(text), new Map([['a0', diffOf('a.js', text.split('\n'))]]), ...rest);

/** The rendered tags, without those that plain text may differ in. */
const structure = (body) =>
  marked
    .parse(body)
    .match(/<[^>]*>/g)
    .filter((tag) => !/^<\/?(code|p)>$/.test(tag));

test("no text of an agent changes the body's structure, mentions anyone or closes an issue", () => {
  const syntax = '\n,\n\n, ,    ,`,````,~~~,\\,|,*,_,__,a,- ,1. ,# ,> ,---,===,<!--,[x]: y,[^1]'.split(',');
  const references = ['&#64;octocat', '<https://example.invalid>', 'Fixes #12', 'closes: a/b#1', 'fix GH-3'];
  const pieces = [...HOSTILE.split(/[\n ]/), ...syntax, ...references];
  const plain = structure(bodySaying('x'));
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 8 }), (parts) => {
      const body = bodySaying(`${parts.join('')}x`);
      expect(structure(body)).toEqual(plain);
      expect(marked.parse(body).replace(/<code.*?<\/code>/gs, '')).not.toMatch(/@\w|(?<!&)#\d|GH-\d/);
      expect(body).not.toMatch(/\b(fix|fixes|closes):?\s+[\w/]*(#|GH-)\d/i);
    }),
    { seed: 7, numRuns: 200, examples: [[[HOSTILE]]] },
  );
});

test.each([
  ['word ', 1],
  ['漢<|', 100],
  ['`\n', 100],
])("long runs of %j in %i assignments of each kind stay under GitHub's limit", (unit, count) => {
  const run = saying(unit.repeat(1000), count);
  const diff = diffOf('big.js', Array(700).fill(unit.trim().repeat(50)));
  const body = markdownReport(run, new Map(run.assignments.map(({ id }) => [id, diff])));
  expect(Buffer.byteLength(body)).toBeLessThan(65_536);
  expect(body).toMatch(/left out for length|is cut/);
  expect(marked.parse(body)).toMatch(/<p><sub>Made by/);
});

test('it names no directory of this machine', () => {
  const body = bodySaying(
    `at file:///srv/my_repo/src/a.js:3 and ${homedir()}/.config/x, not /srv/my_repository`,
    '/srv/my_repo',
  );
  expect(body).toContain('at ./src/a.js:3 and ~/.config/x, not /srv/my_repository');
  expect(body).not.toContain('/srv/my_repo/');
});

test('it reads as a pull request', () => {
  expect(markdownReport(status(), new Map([['a', diffOf('src/a.js', ['one'])]]))).toMatchInlineSnapshot(`
    "## ✓ Verified

    <code>npm test</code> went from red to green.

    **Task:** Finish the modules.

    proof: \`check\` (your own check went from red to green) · 1 accepted · 42s · tokens: 21,400 of 65,536, 10,000 more from the cache

    ### Claims and evidence

    | Assignment | Outcome | Claims | Git shows |
    | --- | --- | --- | --- |
    | \`a\` | ✓ accepted, proved by check | Implemented a. | \`src/a.js\` |

    ### Checks and review

    | Check | Before | After | Tests |
    | --- | --- | --- | --- |
    | \`npm test\` (task check) | ✗ failed | ✓ passed | no tests read: only its exit code counts |

    **The reviewer:** It does what the task asks.

    ### Tokens by role

    | Role | Model | Counted | Cached |
    | --- | --- | --- | --- |
    | worker-1 | scripted | 21,400 | 10,000 |

    ### Diffs

    <details><summary><code>a</code> (accepted): 1 file, +1 −0</summary>

    \`\`\`diff
    === src/a.js
    @@ -0,0 +1,1 @@
    +one
    \`\`\`

    </details>

    <sub>Made by <code>fak ultracode</code>, run orch-0123456789abcdef01234567. What an agent says is a claim. The diffs come from git, and the checks were run by fak.</sub>
    "
  `);
});

test('a diff keeps odd names, counts what it cuts, and spells out hidden characters', () => {
  const diff = [
    'diff --git a/old.js b/new.js\nsimilarity index 100%\nrename from old.js\nrename to new.js\n',
    'diff --git "a/a\\tb" "b/a\\tb"\nBinary files differ\n',
    diffOf('x b/y.js', ['++ b/forged', 'if (\u202eadmin) \u001b]hidden()\u0007', 'cut']),
  ].join('');
  const [renamed, binary, odd] = fileDiffs(diff, 5);
  expect([renamed.path, binary.path, odd.path]).toEqual(['new.js', 'a\\tb', 'x b/y.js']);
  expect(odd).toMatchObject({ added: 3, removed: 0, cut: 1 });
  expect(odd.lines.at(-1).text).toBe('+if (‹U+202E›admin) ‹U+001B›]hidden()‹U+0007›');
});
