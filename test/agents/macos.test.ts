import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { denialsAround } from '../../src/agents/codex/denials.ts';
import { findProgram } from '../../src/support/installation.ts';
import { CAN_RUN_CLAUDE } from '../support/confined.ts';
import { oneAgent } from '../support/one-agent.ts';

/** An agent as it is started on macOS, where fak adds no sandbox of its own. The agent's is that of this system. */
async function asOnMacos(backend, steps) {
  const agent = oneAgent(backend);
  await agent.start([...steps, { text: 'Done.' }], { sandbox: false });
  agent.context.sandbox = { ...agent.sandbox, kind: 'seatbelt' };
  return agent;
}

test('Codex is denied the other entries of a hidden directory, and never a parent of what it may use', () => {
  const agent = oneAgent('codex');
  agent.write({ 'pool/other/a': '', 'pool/notes [1]': '', 'pool/git/objects/a': '', 'pool/git/config': '' });
  const inPool = (name) => join(agent.root, 'pool', name);
  symlinkSync('/usr', inPool('link'));
  expect(denialsAround(['.', 'other/a'].map(inPool), ['workspace', 'git/objects'].map(inPool)).sort()).toEqual(
    ['git/config', 'notes ?1?', 'notes ?1?/**', 'other'].map(inPool),
  );
});

test.skipIf(!findProgram('zsh'))(
  "Codex's commands can use zsh's here-documents, and see no other workspace",
  async () => {
    const cmd = `cat > a.txt <<EOF\ndone\nEOF\ncat ../other/a.txt ~/.codex/thread >> a.txt`;
    const agent = await asOnMacos('codex', [{ tool: 'exec_command', input: { cmd, shell: findProgram('zsh') } }]);
    agent.write({ 'pool/other/a.txt': 'PRIVATE', 'home/.codex/thread': 'PRIVATE' });
    expect([(await agent.turn()).ending, agent.read('a.txt')]).toEqual(['finished', 'done\n']);
  },
);

test.skipIf(!CAN_RUN_CLAUDE)('Claude Code is not blamed when its sandbox cannot be set up', async () => {
  const agent = await asOnMacos('claude', [{ run: 'true' }]);
  // Its sockets do not fit in this directory.
  agent.place.temp = join(agent.place.temp, 'long'.repeat(30));
  mkdirSync(agent.place.temp, { recursive: true });
  expect(await agent.turn()).toMatchObject({ ending: 'unable', cause: 'environment' });
});
