import * as z from 'zod';

/** Which item of a wave a run works on, and which rival it is, from 1. Its agents and their requests are told. */
export const Labels = z.object({ item: z.string().optional(), rival: z.number().optional() });
export type Labels = z.infer<typeof Labels>;

export function labelVariables({ item, rival }: Labels = {}): Record<string, string> {
  return {
    ...(item !== undefined && { FAK_ITEM: item.replaceAll('\0', '') }),
    ...(rival !== undefined && { FAK_RIVAL: String(rival) }),
  };
}
