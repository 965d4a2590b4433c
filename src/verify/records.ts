import * as z from 'zod';
import { Withheld } from '../support/withheld.ts';

export const Verdict = z.enum(['verified', 'partial', 'refuted', 'unverified']);
export type Verdict = z.infer<typeof Verdict>;

/** In the order in which they apply. */
export const RejectionReason = z.enum([
  'agent_failed',
  'blocked',
  'no_effect',
  'outside_lease',
  'too_large',
  'missing_artifact',
  'check_failed',
  'checks_edited',
  'conflict',
  'bad_citation',
  'review_rejected',
]);
export type RejectionReason = z.infer<typeof RejectionReason>;

/** The rules that the user can overrule. A failing check is not among them. */
export const WaivableReason = RejectionReason.extract([
  'checks_edited',
  'missing_artifact',
  'outside_lease',
  'review_rejected',
]);
export type WaivableReason = z.infer<typeof WaivableReason>;

export const REJECTED_BY_CHECKS: RejectionReason[] = ['check_failed', 'checks_edited', 'conflict'];

export const Rejection = z.object({
  assignment: z.string(),
  reason: RejectionReason,
  detail: z.string(),
  /** The short end of the failing output. */
  tail: z.string().optional(),
  /** A repair round would be of no use. */
  final: z.boolean().optional(),
  /** What would let it stand: the word of a reviewer or the user, or `--allow-failing`. */
  unless: z.enum(['approved', 'failing_allowed']).optional(),
  /** The artifacts that are missing. */
  paths: z.array(z.string()).optional(),
  /** The work would not be sound without this rejection either: a check fails, or nothing proves it. */
  unsoundAnyway: z.boolean().optional(),
  /** Only the lead asks for this. It sends the work back, and never leaves it out. */
  advisory: z.boolean().optional(),
});
export type Rejection = z.infer<typeof Rejection>;

export const CheckState = z.enum(['passed', 'failed', 'error', 'flaky']);
export type CheckState = z.infer<typeof CheckState>;

/** The strongest first. */
export const Proof = z.enum(['check', 'tests', 'review']);
export type Proof = z.infer<typeof Proof>;

export const Finding = z.object({ claim: z.string(), path: z.string(), line: z.number(), quote: z.string() });
export type Finding = z.infer<typeof Finding>;

export const TestList = z.enum([
  'fixed',
  'broken',
  'added',
  'proving',
  'lost',
  'rewritten',
  'still_failing',
  'flaky',
  'failing',
  'did_not_load',
  'disarmed',
]);
export type TestList = z.infer<typeof TestList>;

/**
 * A check's tests on the result, beside the base. Each entry of a list is `file: name`. `failing` are the new tests that
 * fail, and `did_not_load` those of `fixed` and `proving` that failed on the base only in that way.
 */
export const TestSummary = z.object({
  runner: z.string(),
  passed: z.number(),
  failed: z.number(),
  skipped: z.number(),
  ...(Object.fromEntries(TestList.options.map((list) => [list, z.array(z.string())])) as Record<
    TestList,
    z.ZodArray<z.ZodString>
  >),
  /** How many entries were cut from each list that was too long. */
  omitted: z.partialRecord(TestList, z.number()),
});
export type TestSummary = z.infer<typeof TestSummary>;

export const CheckReport = z.object({
  command: z.string(),
  /** Null for a check of the whole run or of the project. */
  assignment: z.string().nullable(),
  source: z.enum(['task', 'project', 'lead']),
  /** Null until it has run. */
  base: CheckState.nullable(),
  result: CheckState.nullable(),
  log_path: z.string().nullable(),
  /** The short end of its output, unless it passed. */
  tail: z.string().optional(),
  /** Null when its runner cannot be read, so that only its exit code counts. */
  tests: TestSummary.nullable().default(null),
  /** It failed, but only in tests that fail on the base too. */
  excused: z.boolean().optional(),
  /** `--allow-failing` would excuse it. */
  excusable: z.boolean().optional(),
  /** It ran with the held-out files. */
  held_out: z.boolean().optional(),
  /** What it needs and the sandbox keeps out. */
  withheld: z.array(Withheld).optional(),
});
export type CheckReport = z.infer<typeof CheckReport>;
