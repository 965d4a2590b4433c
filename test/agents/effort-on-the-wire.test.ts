import { describe, expect, test } from 'vitest';
import { resolveEffort } from '../../src/plan/effort.ts';
import { oneAgent, VENDOR_BACKENDS } from '../support/one-agent.ts';

const ASKED = ['low', 'medium', 'high', 'xhigh', 'max', 'ultracode'];
const AS_ASKED = ['low', 'medium', 'high', 'xhigh', 'max', 'xhigh'];

/** Models that take the same levels, what each asked level becomes, and whether `ultracode` brings sub-agents. */
const GROUPS = {
  claude: [
    {
      models: 'claude-opus-4-8 claude-opus-5-5 claude-opus-5 claude-fable-5-1 opus fable',
      sent: AS_ASKED,
      subagents: true,
    },
    { models: 'claude-opus-4-7 claude-sonnet-5 claude-sonnet-4-7 sonnet grok-4', sent: AS_ASKED },
    { models: 'claude-sonnet-4-6 claude-opus-4-6', sent: ['low', 'medium', 'high', 'high', 'max', 'high'] },
    // fak passes the level on, and Claude Code knows that this model takes none.
    { models: 'claude-haiku-4-5', sent: [] },
  ],
  codex: [
    { models: 'gpt-6-astra gpt-6-sol gpt-6-luna gpt-5.6-sol qwen3', sent: AS_ASKED },
    { models: 'gpt-5.5', sent: ['low', 'medium', 'high', 'xhigh', 'xhigh', 'xhigh'] },
    {
      models: 'gpt-5.5-pro gpt-5.4 gpt-5.4-pro gpt-5.4-mini gpt-5.4-nano',
      sent: ['low', 'medium', 'high', 'high', 'high', 'high'],
    },
  ],
};

for (const { backend, skip } of VENDOR_BACKENDS) {
  describe.skipIf(skip)(backend, () => {
    // The first model of a group runs at each level with a wire value of its own. The others resolve every level as it
    // does, and run at the highest.
    test.for(GROUPS[backend])('the effort on the wire for $models', async ({ models, sent, subagents = false }) => {
      const [first, ...others] = models.split(' ');
      const levels = (name) => ASKED.map((effort) => resolveEffort(backend, name, effort).level);
      for (const name of others) expect(levels(name)).toEqual(levels(first));
      if (sent.length > 0) expect(levels(first)).toEqual(sent);
      const distinct = ASKED.filter((_, index) => sent.lastIndexOf(sent[index]) === index && index < 5);
      const cases = [
        ...distinct.map((effort) => [first, effort]),
        ...[first, ...others].map((name) => [name, 'ultracode']),
      ];

      const agent = oneAgent(backend);
      const model = await agent.start([{ text: 'Done.' }], { sandbox: false });
      for (const [name, effort] of cases) {
        const assignment = `${name} ${effort}`;
        await agent.turn({ model: name, effort, caller: { role: 'worker-1', assignment } });
        const [{ body }] = model.asked(assignment);
        expect((body.output_config ?? body.reasoning)?.effort, assignment).toBe(sent[ASKED.indexOf(effort)]);
        expect(body.model).toContain(name);
        expect(/"name":"(Agent|Workflow|spawn_agent)"/.test(JSON.stringify(body))).toBe(
          subagents && effort === 'ultracode',
        );
      }
    });
  });
}
