import { listed, oneLine } from '../../support/text.ts';
import type { Warning } from '../../support/warning.ts';
import { VENDORS, type VendorName } from '../backends.ts';
import { claudeSetup } from './claude.ts';
import { codexSetup } from './codex.ts';
import type { Instructions } from './contract.ts';
import { readSkills } from './skills.ts';
import { Sources, type SourcesOptions } from './sources.ts';

const SETUPS = { codex: codexSetup, claude: claudeSetup };

/** What the plain agent would load, and warnings for what a run leaves out. Ignored skills are copied to `copies`. */
export async function readInstructions(
  vendor: VendorName,
  options: SourcesOptions,
  copies?: string,
): Promise<{ instructions: Instructions; warnings: Warning[] }> {
  const { reader, files, skillFiles, leftOut } = await SETUPS[vendor](new Sources(options));
  const skills = await readSkills(reader, skillFiles, copies);
  const kinds = Object.entries(leftOut)
    .filter(([, names]) => names.length > 0)
    .map(([kind, names]) => `${kind} (${oneLine(listed([...new Set(names)]), 300)})`);
  const message = `In a run, ${VENDORS[vendor].title} goes without its ${kinds.join(', ')}.`;
  return {
    instructions: { files: files.filter(({ text }) => text.trim()), skills },
    warnings: [...reader.warnings, ...(kinds.length > 0 ? [{ code: 'agent_settings_left_out', message }] : [])],
  };
}
