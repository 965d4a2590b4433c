import { type AuditHead, type AuditLog, openAuditLog } from '../gateway/audit.ts';
import type { Gateway } from '../gateway/contract.ts';
import { auditPath } from '../journal/layout.ts';
import { loadPolicy } from '../policy/policy.ts';
import { Stop } from '../support/stop.ts';
import type { Session } from './session.ts';
import type { StopController } from './stop-controller.ts';

/** A run's gateway, whose events go to the journal and which can stop the run. `command` agents never start it. */
export class RunGateway {
  readonly #session: Session;
  readonly #stopper: StopController;
  #gateway?: Promise<Gateway>;
  #audit?: AuditLog;

  constructor(session: Session, stopper: StopController) {
    this.#session = session;
    this.#stopper = stopper;
  }

  started(): Promise<Gateway> {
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
    const { settings } = journal.state;
    const stopper = this.#stopper;
    const { startGateway } = await import('../gateway/gateway.ts');
    this.#audit = openAuditLog(auditPath(location));
    return startGateway({
      runId: location.id,
      maxTokens: settings.max_tokens,
      spent: journal.state.spend.counted(),
      audit: this.#audit,
      policy: loadPolicy(settings.policy),
      waitForQuota: settings.wait_for_quota,
      onEvent(event) {
        journal.record(event);
        if (event.type === 'paused' && event.cause === 'quota') stopper.stopClockUntil(event.until);
      },
      onFailure: (error) => stopper.abort(error),
      onHalt({ cause, detail }) {
        if (cause === 'token_cap') stopper.windDown(new Stop(cause, detail));
        else stopper.abort(new Stop(cause, detail));
      },
    });
  }
}
