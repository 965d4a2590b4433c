import { join } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { runTurn } from '../../src/agents/turn.ts';
import { openAuditLog } from '../../src/gateway/audit.ts';
import { TokenCap } from '../../src/gateway/cap.ts';
import { startGateway } from '../../src/gateway/gateway.ts';
import { loadPolicy } from '../../src/policy/policy.ts';
import { ownCommand } from '../../src/support/installation.ts';
import { CAN_RUN_CLAUDE, Confined } from './confined.ts';
import { startModel } from './model.ts';

const REPLY_SCHEMA = { type: 'object', properties: { summary: { type: 'string' } } };

/** One real agent with its sandbox and gateway, and no supervisor. */
class OneAgent extends Confined {
  events = [];
  threads = [];

  constructor(backend, options) {
    super(options);
    this.backend = backend;
  }

  /** Starts the model on `steps`, then the sandbox and the gateway. Gives the model. */
  async start(steps, settings = {}, maxTokens = Number.POSITIVE_INFINITY) {
    const model = this.closeLater(await startModel(this.backend === 'claude' ? 'claude' : 'codex', { anyone: steps }));
    // Whatever else an agent would fetch ends at the scripted model, which refuses it.
    process.env.HTTPS_PROXY = new URL(model.url).origin;
    const sandbox = await this.openSandbox({
      enabled: settings.sandbox ?? true,
      env: settings.env ?? [],
      ports: settings.ports ?? [],
    });
    const gateway = await startGateway({
      runId: 'run',
      cap: new TokenCap({ limit: maxTokens }),
      audit: this.closeLater(openAuditLog(join(this.root, 'audit.jsonl'))),
      policy: loadPolicy(),
      waitForQuota: false,
      onEvent: (event) => this.events.push(event),
      onHalt: (halt) => this.events.push(halt),
    });
    this.closeLater(gateway);
    const all = { backend: this.backend, upstream: model.url, network: 'none', ...settings };
    this.context = { settings: all, sandbox, gateway: async () => gateway };
    return model;
  }

  /** Starts this agent under `fak guard`, with a prompt and with leave to run commands. */
  guard(...flags) {
    const command = {
      codex: 'codex exec -s danger-full-access --disable plugins --disable apps -c analytics.enabled=false Work.',
      claude: 'claude -p Work. --allowedTools Bash',
    }[this.backend];
    const env = { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' };
    const options = { cwd: this.workspace, env, stdin: 'ignore', reject: false };
    return execa(...ownCommand('guard', ...flags, '--', ...command.split(' ')), options);
  }

  turn(more) {
    return runTurn(this.context, {
      backend: this.backend,
      caller: { role: 'worker-1', assignment: 'a', attempt: 1 },
      slot: 2,
      place: this.place,
      access: 'write',
      prompt: 'Finish a.',
      replySchema: () => REPLY_SCHEMA,
      logPath: this.logPath,
      signal: new AbortController().signal,
      onThread: (id) => this.threads.push(id),
      ...more,
    });
  }
}

/** The vendors' agents, each with whether its tests have to be skipped on this machine. */
export const VENDOR_BACKENDS = [
  { backend: 'codex', skip: false },
  { backend: 'claude', skip: !CAN_RUN_CLAUDE },
];

/** An agent that is closed when the running test ends. */
export function oneAgent(backend, options) {
  const agent = new OneAgent(backend, options);
  onTestFinished(() => agent.close());
  return agent;
}
