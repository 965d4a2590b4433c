import * as z from 'zod';
import * as field from '../support/field.ts';

/** A run's place in its group. Its agents and their requests are told. */
export const Labels = z.object({
  item: field.text("The id of the wave's item that it works on.").optional(),
  rival: field.number('Which rival it is, from 1.').optional(),
});
export type Labels = z.infer<typeof Labels>;

export function labelVariables({ item, rival }: Labels = {}): Record<string, string> {
  return {
    ...(item !== undefined && { FAK_ITEM: item.replaceAll('\0', '') }),
    ...(rival !== undefined && { FAK_RIVAL: String(rival) }),
  };
}
