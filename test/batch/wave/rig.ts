import { expect } from 'vitest';

/** One process runs every file in test/, which is much cheaper than `node --test`. */
export const PROJECT = {
  'all.test.js': "for (const name of require('fs').readdirSync('test')) require('./test/' + name);\n",
  'test/start.test.js': "require('node:test')('start', () => require('fs').accessSync('old'));\n",
  old: 'kept\n',
  'parts/notes': 'first\n',
};
export const CHECK = ['--check', 'node all.test.js'];

/** Writes parts/ID, and a test that fails without it. */
export const PROVEN = `echo ready > parts/$FAK_ITEM
echo "require('node:test')('$FAK_ITEM', () => require('fs').accessSync('parts/$FAK_ITEM'));" > test/$FAK_ITEM.test.js`;

/** Flags for agents that run their item's script, if it has one, and then do its work. */
export function agents(scripts = {}) {
  const cases = Object.entries(scripts).map(([id, script]) => `${id})\n${script}\n;;`);
  return ['--agent-command', `case $FAK_ITEM in\n${cases.join('\n')}\nesac\n${PROVEN}`, '--max-repairs', '0'];
}

export function checklist(world, ...items) {
  world.write({ '../TODO.md': items.map((item) => `- [ ] ${item}\n`).join('') });
  return '../TODO.md';
}

export const wave = (world, ...args) => world.ultracode('wave', '--json', ...args);

/** Asserts a wave's exit code, and each item's verdict or state. Returns its status. */
export function expectItems({ code, json, stdout, stderr }, exit, items) {
  const found = Object.fromEntries((json?.items ?? []).map(({ id, verdict, state }) => [id, verdict ?? state]));
  expect({ code, items: found }, `${stderr.slice(-3000)}\n${json?.outcome?.reason ?? stdout}`).toEqual({
    code: exit,
    items,
  });
  return json;
}
