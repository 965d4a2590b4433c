import * as z from 'zod';
import * as field from '../../support/field.ts';

export const Change = z.object({
  path: field.text("The file, from the repository's root."),
  before: field.text('What it was, as "<mode> <object id>". Absent for a new file.').optional(),
  after: field.text('What it is now, in the same form. Absent for a deleted file.').optional(),
});
export type Change = z.infer<typeof Change>;
