import * as z from 'zod';
import * as field from './field.ts';

export const Warning = z.object({
  code: field.text('A fixed name for this kind of warning.'),
  message: field.text('What is worth knowing, in a sentence.'),
});
export type Warning = z.infer<typeof Warning>;
