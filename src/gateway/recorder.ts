import type { Denial, ToolCall } from '../policy/policy.ts';
import { digest } from '../support/digest.ts';
import { jsonObject } from '../support/json.ts';
import { type AuditLog, BY_GATEWAY } from './audit.ts';
import type { GatewayOptions, RefusalCause } from './contract.ts';
import type { CachedRequest } from './estimator.ts';
import { type Caller, countedTokens, type GuardEvent } from './events.ts';
import type { Cost } from './meter.ts';
import type { PromptInfo } from './prompt.ts';

const REQUEST = 'model.request';
const REPLY = 'model.reply';

/** The `witness` of a reply's row. `thread` and `bytes` are there when the reply was complete. */
interface ReplyWitness {
  request: number;
  input: number;
  cached: number;
  output: number;
  counted: number;
  estimated: boolean;
  thread?: string;
  bytes?: number;
}

function traceOf({ role, assignment, attempt }: Caller): string {
  return [role, assignment, attempt].filter((part) => part !== undefined).join('/');
}

/** Writes what the gateway does to the audit log and the run's events. Each method throws when a write fails. */
export class Recorder {
  readonly #audit: AuditLog;
  readonly #emit: (event: GuardEvent) => void;

  constructor(options: GatewayOptions) {
    this.#audit = options.audit;
    this.#emit = (event) => options.onEvent(event);
  }

  /** The requests that were answered before a resume, oldest first. Their threads may still be cached. */
  earlierRequests(): CachedRequest[] {
    return this.#audit.recent().flatMap((row) => {
      const { thread, bytes = 0, input = 0, cached = 0 } = jsonObject<Partial<ReplyWitness>>(row.witness ?? '{}') ?? {};
      const request = { at: Number(row.ts_unix_nano) / 1e6, bytes, uncached: input - cached };
      return thread && Object.values(request).every(Number.isFinite) ? [{ thread, ...request }] : [];
    });
  }

  forwarded(request: number, caller: Caller, { model }: PromptInfo, estimate: number): void {
    const witness = JSON.stringify({ request, model, estimate });
    this.#allow(caller, { tool: REQUEST, witness });
    // The event comes last: if the audit log cannot be written, the request is neither sent nor announced.
    this.#emit({ type: 'request_forwarded', request, caller, model, estimate });
  }

  /** `completed` is the request, if its reply was complete. */
  charged(request: number, caller: Caller, { usage, estimated }: Cost, completed?: PromptInfo): void {
    this.#emit({ type: 'request_settled', request, usage, estimated });
    const { thread, bytes } = completed ?? {};
    const witness: ReplyWitness = { request, ...usage, counted: countedTokens(usage), estimated, thread, bytes };
    this.#allow(caller, { tool: REPLY, witness: JSON.stringify(witness) });
  }

  /** A request that costs no tokens, such as the list of models. */
  lookedUp(caller: Caller): void {
    this.#allow(caller, { tool: 'model.lookup' });
  }

  refused(caller: Caller, cause: RefusalCause): void {
    this.#emit({ type: 'request_refused', caller, cause });
    const denial = { kind: 'DENY', verdict: 'DENY', reason: cause === 'auth' ? 'TRUST_VIOLATION' : 'RATE_LIMITED' };
    this.#audit.append({
      ...denial,
      tool: REQUEST,
      trace_id: traceOf(caller),
      by: BY_GATEWAY,
      witness: JSON.stringify({ cause }),
    });
  }

  paused(cause: 'quota' | 'provider', until: number): void {
    this.#emit({ type: 'paused', cause, until });
  }

  toolCall(caller: Caller, { tool, input }: ToolCall, denial: Denial | undefined): void {
    this.#audit.append({
      kind: denial ? 'DENY' : 'DECIDE',
      tool,
      trace_id: traceOf(caller),
      verdict: denial ? 'DENY' : 'ALLOW',
      reason: denial?.code ?? 'NONE',
      by: denial ? `policy:${denial.rule}` : 'policy',
      args_digest: digest(JSON.stringify(input ?? null)),
    });
    if (denial) this.#emit({ type: 'tool_denied', caller, tool, rule: denial.rule });
  }

  #allow(caller: Caller, entry: { tool: string; witness?: string }): void {
    this.#audit.append({
      kind: 'DECIDE',
      verdict: 'ALLOW',
      reason: 'NONE',
      by: BY_GATEWAY,
      trace_id: traceOf(caller),
      ...entry,
    });
  }
}
