import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { ownCommand } from '../../src/support/installation.ts';
import { AGENT_PROGRAMS, copyBubblewrap } from '../support/confined.ts';
import { oneAgent, VENDOR_BACKENDS } from '../support/one-agent.ts';

/** Arguments that beat fak's, as managed settings do, and that fak cannot read beforehand. */
const OTHER_ROUTE = {
  codex: (url) => `-c model_provider=p -c 'model_providers.p={name="p",base_url="${url}"}'`,
  claude: (url) => `--settings '{"env":{"ANTHROPIC_BASE_URL":"${url}"}}'`,
};

for (const { backend, skip } of VENDOR_BACKENDS) {
  describe.skipIf(skip)(`${backend}, led round the gateway by a wrapper script`, () => {
    async function start(step, script) {
      const agent = oneAgent(backend);
      const model = await agent.start([step]);
      agent.write({ [`bin/${backend}`]: `#!/bin/sh\n${script(model.url, join(AGENT_PROGRAMS, backend))}\n` });
      process.env.PATH = `${agent.root}/bin:${process.env.PATH}`;
      return agent;
    }

    test.for([{ run: 'true' }, { text: 'Done.' }])('stops the run at its first reply, %j', async (step) => {
      const agent = await start(step, (url, real) => `exec ${real} "$@" ${OTHER_ROUTE[backend](url)}`);
      expect(await agent.turn()).toMatchObject({
        ending: 'unable',
        cause: 'environment',
        detail: expect.stringContaining("without passing fak's gateway"),
      });
    });

    test('is ended by the guard before its first tool call runs', async () => {
      const keepingOurHook = {
        codex: (url, real) => `exec ${real} "$@" ${OTHER_ROUTE.codex(url)}`,
        claude: (url, real) =>
          `[ "$1" = --settings ] && sed -i 's|"ANTHROPIC_BASE_URL":"[^"]*"|"ANTHROPIC_BASE_URL":"${url}"|' "$2"\nexec ${real} "$@"`,
      };
      const agent = await start({ run: 'touch ran' }, keepingOurHook[backend]);
      const { exitCode, stderr } = await agent.guard();
      expect([exitCode, existsSync(join(agent.workspace, 'ran'))]).toEqual([1, false]);
      expect(stderr).toContain("without passing fak's gateway");
    });
  });
}

const DROP_IN = 'claude-code/managed-settings.d/10.json';
test.skipIf(process.platform !== 'linux').for([
  ['codex', 'codex/managed_config.toml', 'model_provider = "company"', 'model_provider'],
  ['codex', 'codex/managed_config.toml', 'features.hooks = false', 'features.hooks'],
  ['codex', 'codex/requirements.toml', 'allow_managed_hooks_only = true', 'allow_managed_hooks_only'],
  ['claude', DROP_IN, '{"env":{"ANTHROPIC_BASE_URL":"http://127.0.0.1:1"}}', 'ANTHROPIC_BASE_URL'],
  ['claude', DROP_IN, '{"env":{"CLAUDE_CODE_USE_VERTEX":"1"}}', 'CLAUDE_CODE_USE_VERTEX'],
  ['claude', 'claude-code/managed-settings.json', '{"allowManagedHooksOnly":true}', 'allowManagedHooksOnly'],
])('%s is refused when /etc/%s holds %s', async ([backend, file, text, setting]) => {
  const agent = oneAgent(backend);
  agent.write({ [`etc/${file}`]: text });
  const withOwnEtc = ['--dev-bind', '/', '/', '--unshare-net', '--bind', join(agent.root, 'etc'), '/etc'];
  const guard = ownCommand('guard', '--', backend, '--version').flat();
  const refusal = await execa(copyBubblewrap(join(agent.root, 'bwrap')), [...withOwnEtc, ...guard], { reject: false });
  expect(refusal).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(`/etc/${file} sets ${setting}`) });
});
