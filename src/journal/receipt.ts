import { readFileSync } from 'node:fs';
import * as z from 'zod';
import { NewerFormat, refuseNewer } from '../support/versions.ts';

export const RECEIPT_SCHEMA = 'fak.codex_orchestration_launch.v1';

/**
 * The record of a launch, in the format of fak's Go original. There is one for each session, so it is the journals that
 * tell which runs there are.
 */
export const Receipt = z.object({
  schema: z.literal(RECEIPT_SCHEMA),
  session_id: z.string(),
  run_id: z.string(),
  launched_at: z.string(),
  task_id: z.string(),
  requested_profile: z.string(),
  resolved_profile: z.string(),
  work_class: z.string(),
  capability_profile: z.string(),
  degradations: z.array(z.string()).nullable(),
  status: z.string(),
  decline_reason: z.string().optional(),
  workers: z
    .array(
      z.object({
        role_id: z.string(),
        pid: z.number().optional(),
        status: z.string().optional(),
        log_path: z.string().optional(),
        model: z.string().optional(),
      }),
    )
    .nullable(),
});
export type Receipt = z.infer<typeof Receipt>;

/** The Go original reads a field that is left out as empty. */
const EMPTY_FIELDS = {
  launched_at: '',
  task_id: '',
  requested_profile: '',
  resolved_profile: '',
  work_class: '',
  capability_profile: '',
  degradations: null,
  status: '',
  workers: null,
};

/** Undefined for a file that is missing or is no receipt. */
export function readReceipt(path: string): Receipt | undefined {
  try {
    const json = readFileSync(path, 'utf8');
    refuseNewer(json, RECEIPT_SCHEMA, path);
    return Receipt.parse({ ...EMPTY_FIELDS, ...JSON.parse(json) });
  } catch (error) {
    if (error instanceof NewerFormat) throw error;
    return undefined;
  }
}
