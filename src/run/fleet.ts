import type { AgentContext } from '../agents/contract.ts';
import { type AuditHead, type AuditLog, openAuditLog } from '../gateway/audit.ts';
import type { Gateway } from '../gateway/contract.ts';
import { auditPath } from '../journal/layout.ts';
import type { Settings } from '../plan/settings.ts';
import { loadPolicy } from '../policy/policy.ts';
import type { Sandbox } from '../sandbox/contract.ts';
import { Stop } from '../support/stop.ts';
import type { Session } from './session.ts';
import type { StopController } from './stop-controller.ts';

/** The agents' side of a run: one gateway, which writes to its journal and can stop it. */
export class RunFleet implements AgentContext {
  readonly settings: Settings;
  readonly sandbox: Sandbox;
  readonly #session: Session;
  readonly #halting: StopController;
  #gateway?: Promise<Gateway>;
  #audit?: AuditLog;

  constructor(session: Session, halting: StopController) {
    this.settings = session.journal.state.settings;
    this.sandbox = session.sandbox;
    this.#session = session;
    this.#halting = halting;
  }

  gateway(): Promise<Gateway> {
    this.#gateway ??= this.#start();
    return this.#gateway;
  }

  /** Returns the audit log's last row, for the journal to pin. */
  async close(): Promise<AuditHead | undefined> {
    await (await this.#gateway?.catch(() => undefined))?.close();
    const head = this.#audit?.head();
    this.#audit?.close();
    return head;
  }

  async #start(): Promise<Gateway> {
    const { journal, location } = this.#session;
    const halting = this.#halting;
    const { startGateway } = await import('../gateway/gateway.ts');
    this.#audit = openAuditLog(auditPath(location));
    return startGateway({
      runId: location.id,
      maxTokens: this.settings.max_tokens,
      spent: journal.state.spend.counted(),
      audit: this.#audit,
      policy: loadPolicy(this.settings.policy),
      waitForQuota: this.settings.wait_for_quota,
      onEvent(event) {
        journal.record(event);
        if (event.type === 'paused' && event.cause === 'quota') halting.excuseUntil(event.until);
      },
      onFailure: (error) => halting.abort(error),
      onHalt({ cause, detail }) {
        if (cause === 'token_cap') halting.windDown(new Stop(cause, detail));
        else halting.abort(new Stop(cause, detail));
      },
    });
  }
}
