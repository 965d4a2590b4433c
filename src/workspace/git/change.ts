import * as z from 'zod';

/** A file of a git tree, as `<mode> <object id>`. */
const Entry = z.string();

export const Change = z.object({ path: z.string(), before: Entry.optional(), after: Entry.optional() });
export type Change = z.infer<typeof Change>;
