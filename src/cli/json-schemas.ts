import * as z from 'zod';
import { PrintedVerification } from '../app/verify/schema.ts';
import { RunsAndWaves } from '../batch/wave/list.ts';
import { PrintedWave } from '../batch/wave/schema.ts';
import { RunEvent } from '../journal/events.ts';
import { Plan } from '../plan/plan.ts';
import { ProjectFile, UserConfig } from '../plan/settings-formats.ts';
import { TaskFile } from '../plan/task-file.ts';
import { Cleaning } from '../run/clean.ts';
import { Health } from '../status/health.ts';
import { PrintedStatus } from '../status/schema.ts';

const JournalLine = z
  .object({
    at: z.number().describe('When it was written, in milliseconds since 1970.'),
    hash: z.string().describe('The SHA-256 of every byte of the file before this value. It has no key.'),
  })
  .and(RunEvent)
  .meta({ title: 'fak journal entry', description: "One line of a run's journal.ndjson." });

/** Each is published as schemas/NAME.schema.json. */
const FORMATS: Record<string, z.ZodType> = {
  task: TaskFile,
  fak: ProjectFile,
  config: UserConfig,
  plan: Plan,
  status: PrintedStatus,
  'journal-entry': JournalLine,
  verification: PrintedVerification,
  wave: PrintedWave,
  list: RunsAndWaves,
  health: Health,
  clean: Cleaning,
};

export function jsonSchemas(): [name: string, schema: object][] {
  // Draft 7 is the one that editors support in full.
  return Object.entries(FORMATS).map(([name, format]) => [
    name,
    z.toJSONSchema(format, { io: 'input', target: 'draft-7' }),
  ]);
}
