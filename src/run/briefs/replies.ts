import * as z from 'zod';
import { finalJson } from '../../agents/reply.ts';
import { Claim } from '../../journal/records.ts';
import { Effort } from '../../plan/assignment.ts';
import { jsonObject } from '../../support/json.ts';
import { replySchemaOf } from '../../support/reply-schema.ts';
import { wholeSentences } from '../../support/sentences.ts';
import { oneLine } from '../../support/text.ts';
import { Finding } from '../../verify/records.ts';
import type { ReviewerReply } from '../../verify/review.ts';
import type { Snapshot } from '../../workspace/git/snapshot.ts';

const MAX_TEXT = 8000;
const MAX_ITEMS = 1000;
const MAX_REMARKS = 10;
const MAX_REMARK = 1000;

/** Something to ask the lead or the reviewer. */
export interface Question<Answer> {
  prompt: string;
  /** Tells apart two questions with the same prompt, so that one does not get the other's stored answer. */
  occasion?: string;
  /** Stands for the prompt where the answer is stored, so that questions in other words can share one. */
  keptUnder?: string;
  /** Called when there is no stored answer. It may throw, and then nothing is asked. */
  beforeAsking?: () => void;
  /** The files among which the agent stands, if not the base's. */
  tree?: Snapshot;
  /** The agent may go on as a worker, so it starts as one does: the provider's cache then serves both. */
  mayGoOn?: 'read' | 'write';
  replySchema: object;
  /** JSON that other words follow does not count, since it may be a quotation. */
  bare?: boolean;
  /** `last` is true when the agent will not be asked again. */
  read(reply: unknown, last: boolean): { answer: Answer } | { error: string };
}

type Form<Answer> = Pick<Question<Answer>, 'replySchema' | 'bare' | 'read'>;

function reading<Answer>(shape: z.ZodType<Answer>): Form<Answer>['read'] {
  return (reply) => {
    const parsed = shape.safeParse(reply);
    return parsed.success ? { answer: parsed.data } : { error: oneLine(z.prettifyError(parsed.error), 500) };
  };
}

/** A message without the code fence or the sentences that a model put around its JSON object. */
function unwrapped(message: string): string {
  const end = message.lastIndexOf('}') + 1;
  const starts = [message.indexOf('{'), message.lastIndexOf('\n{', end)].filter((start) => start >= 0);
  return starts.map((start) => message.slice(start, end).trim()).find((text) => jsonObject(text)) ?? message;
}

export function replyIn(message: string, bare = false): object | undefined {
  return jsonObject(finalJson(message) ?? (bare ? '' : unwrapped(message)));
}

const cut = (text: string): string => (text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT)} [cut by fak]` : text);
const textOrNone = (): z.ZodType<string> =>
  z
    .string()
    .nullish()
    .transform((text) => cut(text ?? ''));
const listOrNone = <Item>(item: z.ZodType<Item>): z.ZodType<Item[]> =>
  z
    .array(item)
    .max(MAX_ITEMS)
    .nullish()
    .transform((items) => items ?? []);

/** Words for the user decide nothing, so a reply counts even if they are missing or malformed. */
const optionalText = (): z.ZodType<string | undefined> => z.string().transform(cut).optional().catch(undefined);
const optionalRemarks = (): z.ZodType<string[] | undefined> =>
  z
    .union([z.string(), z.array(z.string())])
    .transform((given) =>
      [given]
        .flat()
        .filter((text) => text.trim())
        .slice(0, MAX_REMARKS),
    )
    .transform((texts) => texts.map((text) => oneLine(wholeSentences(text, MAX_REMARK) || text, MAX_REMARK)))
    .optional()
    .catch(undefined);

export const claimSchema = (): object => replySchemaOf(Claim.required());

/** A final message that is not the JSON that was asked for is kept as text. */
export function readClaim(message: string): Claim {
  const reply = replyIn(message);
  const finding = Finding.extend({ claim: textOrNone(), quote: textOrNone() });
  const lenient = () =>
    Claim.extend({
      summary: textOrNone(),
      files: listOrNone(z.string()),
      findings: listOrNone(finding),
      commit: optionalText(),
      remarks: optionalRemarks(),
    });
  return (
    (reply && lenient().safeParse(reply).data) ?? {
      status: 'done',
      summary: cut(message.trim()),
      files: [],
      findings: [],
    }
  );
}

export function reviewQuestion(assignments: readonly string[]): Form<ReviewerReply> {
  const refusal = z.object({ assignment: z.enum(assignments), reason: z.string() });
  // Where there is one assignment, a refusal can only mean that one. A small model often names a file instead.
  const [only] = assignments.length === 1 ? assignments : [];
  const named = only === undefined ? refusal.shape.assignment : refusal.shape.assignment.catch(only);
  return {
    replySchema: replySchemaOf(
      z.object({
        reason: z.string(),
        rejected: z.array(refusal),
        remarks: z.array(z.string()),
        ...(assignments.length > 1 && { title: z.string() }),
        accept: z.boolean(),
      }),
    ),
    bare: true,
    read: reading(
      z.object({
        accept: z.boolean().nullish().transform(Boolean),
        reason: textOrNone(),
        rejected: listOrNone(z.object({ assignment: named, reason: textOrNone() })),
        remarks: optionalRemarks(),
        title: optionalText(),
      }),
    ),
  };
}

export function summaryQuestion(): Form<{ summary: string }> {
  return {
    replySchema: replySchemaOf(z.object({ summary: z.string() })),
    read: reading(z.object({ summary: z.string().transform(cut) })),
  };
}

export function effortQuestion(): Form<{ assignments: { id: string; effort: Effort }[] }> {
  const shape = z.object({ assignments: z.array(z.object({ id: z.string(), effort: Effort.exclude(['ultracode']) })) });
  return { replySchema: replySchemaOf(shape), read: reading(shape) };
}
