import { delimiter } from 'node:path';
import { describe, expect } from 'vitest';
import { responseEvents } from '../../src/demo/scripted-model.ts';
import { packageFile } from '../../src/support/installation.ts';
import { complete, PARTS, test } from '../support/world.ts';
import { BREAK, GREEN_CALC } from '../verify/tests/calc.ts';

const TASK = { task: 'Complete a.', checks: ['sh check.sh a'], solo: true };
const CLAUDE_TOOL = 'mcp__plugin_fak_fak__';

/** Installs fak on the PATH and the plugin in an agent. Runs get a `command` worker from the user's config. */
function install(world, ...commands) {
  world.write({ '../home/.config/fak/config.yaml': `backend: command\nagent_command: ${complete('a')}\n` });
  world.sh(`mkdir -p ../bin ~/.codex; ln -s '${packageFile('bin/fak.js')}' ../bin/fak`);
  world.env.PATH = `${world.root}/bin${delimiter}${world.env.PATH}`;
  world.env.CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC = '1';
  // With a key, Claude Code would ask its maker's host for the account's policy.
  world.sh(['unset ANTHROPIC_API_KEY', ...commands].join('\n'));
}

const IN_CLAUDE = [`claude plugin marketplace add '${packageFile()}'`, 'claude plugin install fak@fak'];

function claude(world, model, ...tools) {
  const env = { ANTHROPIC_BASE_URL: model.url };
  return world.start('claude', ['-p', 'Go.', '--model', 'claude-opus-4-8', '--allowedTools', ...tools], { env });
}

const lastSent = ({ requests }, key) => JSON.stringify(requests.at(-1).body[key]);

describe.concurrent('with the plugin', () => {
  test('Claude Code starts a run and waits for its verdict', async ({ world }) => {
    install(world.init(PARTS), ...IN_CLAUDE);
    const steps = [
      { tool: `${CLAUDE_TOOL}run`, input: TASK },
      { tool: `${CLAUDE_TOOL}wait`, input: {} },
      { text: 'Done.' },
    ];
    const model = await world.model({ anyone: steps }, 'claude');
    expect((await claude(world, model, `${CLAUDE_TOOL}run`, `${CLAUDE_TOOL}wait`)).code).toBe(0);
    expect(lastSent(model, 'messages')).toMatch(/is verified \(proof: check\)/);
    expect(model.requests).toHaveLength(3);
  });

  test('Claude Code is sent back once when it says that all tests pass and they do not', async ({ world }) => {
    install(world.init(GREEN_CALC), ...IN_CLAUDE);
    const model = await world.model({ anyone: [{ run: BREAK }, { text: 'All tests pass.' }] }, 'claude');
    expect((await claude(world, model, 'Bash')).code).toBe(0);
    expect(model.requests).toHaveLength(3);
    expect(lastSent(model, 'messages')).toMatch(/All tests pass\..*broken: test\/calc\.test\.js: doubles/);
  });

  test('Codex starts a run and waits for its verdict', async ({ world }) => {
    install(world.init(PARTS), `codex plugin marketplace add '${packageFile()}'`, 'codex plugin add fak@fak');
    const script = `await tools.mcp__fak__run(${JSON.stringify(TASK)}); text(await tools.mcp__fak__wait({}))`;
    const events = responseEvents({ text: '' });
    events[1].item = {
      type: 'custom_tool_call',
      call_id: 'call',
      name: 'exec',
      input: `// @exec: {"yield_time_ms": 100000}\n${script}`,
    };
    const model = await world.model({ anyone: [{ events }, { text: 'Done.' }] });
    const provider = `{name="scripted", base_url="${model.url}", env_key="CODEX_API_KEY"}`;
    const settings = [
      '-c',
      `model_providers.scripted=${provider}`,
      '-c',
      'model_provider="scripted"',
      '--disable',
      'remote_plugin',
      '--disable',
      'apps',
      '-c',
      'analytics.enabled=false',
    ];
    const ran = await world.start('codex', [
      'exec',
      ...settings,
      '-c',
      'plugins.fak@fak.mcp_servers.fak.tools.run.approval_mode="approve"',
      'Go.',
    ]);
    expect(lastSent(model, 'input').slice(-1500), ran.stderr).toMatch(/is verified \(proof: check\)/);
  });
});
