import * as z from 'zod';
import { Plan } from '../plan/plan.ts';
import { ProjectFile, UserConfig } from '../plan/settings-formats.ts';
import { TaskFile } from '../plan/task-file.ts';

/** Each is published as schemas/NAME.schema.json. */
const FORMATS: Record<string, z.ZodType> = {
  task: TaskFile,
  fak: ProjectFile,
  config: UserConfig,
  plan: Plan,
};

export function jsonSchemas(): [name: string, schema: object][] {
  // Draft 7 is the one that editors support in full.
  return Object.entries(FORMATS).map(([name, format]) => [
    name,
    z.toJSONSchema(format, { io: 'input', target: 'draft-7' }),
  ]);
}
