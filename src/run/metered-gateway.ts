import { type AuditHead, type AuditLog, openAuditLog } from '../gateway/audit.ts';
import type { Cap } from '../gateway/cap.ts';
import type { Gateway, GatewayOptions } from '../gateway/contract.ts';
import type { Labels } from '../plan/labels.ts';
import type { Settings } from '../plan/settings.ts';
import { loadPolicy } from '../policy/policy.ts';
import { Stop } from '../support/stop.ts';
import type { StopController } from './stop-controller.ts';

export interface Metering {
  runId?: string;
  settings: Settings;
  labels?: Labels;
  cap: Cap;
  auditPath: string;
  onEvent: GatewayOptions['onEvent'];
}

/** A gateway that can stop the work, and that starts when the first agent needs it. `command` agents never do. */
export class MeteredGateway {
  readonly #metering: Metering;
  readonly #stopper: StopController;
  #gateway?: Promise<Gateway>;
  #audit?: AuditLog;

  constructor(metering: Metering, stopper: StopController) {
    this.#metering = metering;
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
    const { runId, labels, settings, cap, auditPath, onEvent } = this.#metering;
    const stopper = this.#stopper;
    const { startGateway } = await import('../gateway/gateway.ts');
    this.#audit = openAuditLog(auditPath);
    return startGateway({
      runId,
      labels,
      cap,
      audit: this.#audit,
      policy: loadPolicy(settings.policy),
      waitForQuota: settings.wait_for_quota,
      onEvent(event) {
        onEvent(event);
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
