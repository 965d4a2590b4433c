import { join } from 'node:path';
import { hasRedis, startRedis, startWorker } from '../queue/rig.ts';
import { done } from '../support/model.ts';
import { startRegistry } from '../support/registry.ts';
import { needsCargo } from '../workspace/builds/rig.ts';
import { append, says, testOf, testsOf } from './shop.ts';

const FIX = "sed -i 's/sum + price)/sum + price, 0)/' src/price.js";
const addTest = (...test) => append('test/price.test.js', testOf(...test));
const TEST = addTest('an empty cart costs nothing', 'total([])', 0);
const IN_USD = `sed -i "s/'[$]/'USD /" src/price.js test/price.test.js`;
const COMMIT = 'Let an empty cart cost nothing\n\nreduce() throws on an empty list unless it has a starting value.';
const FIXED = says('total([]) is now 0.', COMMIT);
const SOLO = ['run', 'Make an empty cart cost 0', '--solo'];
const fixes = () => [{ run: `${FIX}\n${TEST}` }, FIXED];

/** A worker that adds a module with one function, and its test. */
const adds = (name, code, test, actual, expected) => [
  {
    run: [
      append(`src/${name}.js`, `export const ${name} = ${code};\n`),
      append(`test/${name}.test.js`, testsOf(name, name, testOf(test, actual, expected))),
    ].join('\n'),
  },
  says(`Added ${name}().`, `Add ${name}()`),
];
const addsTax = () => adds('tax', '(cents) => Math.round(cents * 0.08)', 'takes 8 percent', 'tax(100)', 8);
const addsDiscount = () =>
  adds(
    'discount',
    '(cents, percent) => cents - (cents * percent) / 100',
    'takes a share off',
    'discount(200, 10)',
    180,
  );
const asks = (summary) => done({ status: 'blocked', summary });
const keepsWhole = (id, text) => ({ reply: { assignments: [{ id, text, write: ['src', 'test'], checks: [] }] } });
const commit = (world, script, subject) => world.sh(`${script}\ngit add -A; git commit -qm '${subject}'`);

/** What happens before a `console` block of that name: the user edits files, and the model's answers are set. */
export const SCENES = {
  fixed: ({ world }) => world.sh(`${FIX}\n${TEST}`),
  broken: ({ world }) => world.sh("sed -i 's/sum + price/sum + price + 1/' src/price.js"),
  rewritten: ({ world }) => world.sh(`git checkout -q .; ${IN_USD}`),
  'red-test': ({ world, script }) => {
    commit(world, TEST, 'Test the empty cart');
    script({ single: [{ run: FIX }, FIXED] });
  },
  'red-test-exits': ({ world }) => {
    commit(world, TEST, 'Test the empty cart');
    world.sh("echo 'process.exit(0);' >> src/price.js");
  },
  'unread-check': ({ world }) => world.sh("echo 'Prices are in cents.' >> README.md"),
  'false-claim': ({ world, script }) => {
    world.git('stash');
    script({
      lead: [keepsWhole('empty-cart', 'Make total([]) return 0.')],
      'empty-cart': [
        { run: `sed -i 's/prices.reduce/prices?.reduce/' src/price.js\n${TEST}` },
        says('Fixed. All tests pass.'),
        { run: `sed -i 's/prices?/prices/' src/price.js; ${FIX}` },
        FIXED,
      ],
    });
  },
  'main-moves': ({ world }) =>
    commit(world, "echo 'Prices are in cents.' >> README.md", 'Say that prices are in cents'),
  async finished({ world, script }) {
    script({ single: [{ run: `${FIX}\n${TEST}` }, { run: 'npm test 2>&1 | grep -oE "(pass|fail) [0-9]+"' }, FIXED] });
    await world.fak(SOLO);
  },
  async 'finished-and-main-moves'(scene) {
    await SCENES.finished(scene);
    SCENES['main-moves'](scene);
  },
  async 'at-work'({ world, script }) {
    // The second request gets no answer, so the worker is in the middle of its turn.
    await new Promise((resolve) => {
      const hangs = () => (resolve(), { fault: 'hang' });
      script({ single: [{ run: TEST }, hangs, { run: FIX }, FIXED] });
      void world.fak(SOLO);
    });
  },
  async 'agent-breaks-a-test'({ world }) {
    const prompt = { hook_event_name: 'UserPromptSubmit', session_id: '1', cwd: '.' };
    await world.paste(`echo '${JSON.stringify(prompt)}' | fak hook`);
    SCENES.broken({ world });
  },
  audit: ({ script }) => {
    const finding = {
      claim: 'total() throws on an empty list.',
      path: 'src/price.js',
      line: 1,
      quote: 'prices.reduce(',
    };
    script({ single: [done({ summary: 'One input makes it throw.', files: ['src/price.js'], findings: [finding] })] });
  },
  'two-workers': ({ script }) => script({ tax: addsTax(), discount: addsDiscount() }),
  'edits-a-test': ({ script }) =>
    script({ single: [{ run: IN_USD }, says('format() now writes USD.', 'Write prices as USD')] }),
  question: ({ script }) => script({ single: [asks('What is the tax rate?'), ...addsTax()] }),
  'follow-up': ({ script }) =>
    script({
      'follow-up-1': [{ run: "echo 'The tax is 8%.' >> README.md" }, says('Documented the tax.', 'Document the tax')],
    }),
  backlog: ({ world, script }) => {
    commit(world, '', 'Add a backlog');
    script({ 1: fixes(), 2: [asks('What is the tax rate?'), ...addsTax()], 3: addsDiscount() });
  },
  rivals: ({ script }) =>
    script({
      1: fixes(),
      2: [
        {
          run: `${FIX}; sed -i 's/(prices)/(prices = [])/' src/price.js\n${addTest('no cart costs nothing', 'total()', 0)}`,
        },
        FIXED,
      ],
    }),
  'long-turn': ({ script }) =>
    script({ single: [{ run: TEST, usage: { input: 19_800, output: 200 } }, { run: FIX }, FIXED] }),
  'needs-a-variable': ({ world }) => {
    const test = "\ntest('stores a price', { skip: !process.env.DATABASE_URL }, () => {});\n";
    commit(world, append('test/price.test.js', test), 'Test the store');
    world.env.DATABASE_URL = 'postgres://test@127.0.0.1/shop';
    SCENES.fixed({ world });
  },
  secret: ({ world, script }) => {
    world.write({ '.env': 'TOKEN=secret\n' });
    script({ single: fixes() });
  },
  async 'new-package'({ world, script }) {
    const registry = (await startRegistry(world)).npm('exact-add');
    await registry.sh('npm install --silent');
    commit(world, '', 'Add the lock file');
    const use = `sed -i "1i import { add } from 'exact-add';\\n" src/price.js; sed -i 's/(sum, price) => sum + price/add, 0/' src/price.js`;
    script({
      single: [
        { run: `npm install exact-add && ${use}\n${TEST}` },
        says('total() uses exact-add.', 'Add up prices with exact-add'),
      ],
    });
  },
  cargo({ world, skip }) {
    needsCargo(world, skip);
    const manifest = (name) => `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n`;
    world.write({
      'Cargo.toml': `${manifest('shop')}[dependencies]\nmoney = { path = "money" }\n`,
      'src/lib.rs': 'pub use money::CENTS;\n',
      'money/Cargo.toml': manifest('money'),
      'money/src/lib.rs': 'pub const CENTS: u32 = 100;\n',
    });
    commit(world, 'echo /target >> .gitignore; cargo generate-lockfile --offline -q', 'Add the crates');
    world.sh("echo 'pub const TAX: u32 = 8;' >> src/lib.rs");
  },
  async queue({ world, script, config, skip }) {
    skip(!hasRedis, 'redis-server is not installed');
    const redis = await startRedis(world);
    world.write({ [join(world.root, 'build-1/.codex/config.toml')]: config });
    await startWorker(world, redis, 'build-1');
    world.env.QUEUE = redis.url;
    script({ single: fixes() });
  },
  guarded: ({ script }) => script({ guard: [{ run: 'sudo npm test' }, { text: 'I may not use sudo.' }] }),
};
