import * as z from 'zod';
import { bareModelName, type EffortCapabilities, LEVELS, WITHOUT_XHIGH } from '../../plan/effort.ts';

const CodexCatalogue = z.object({
  models: z.array(
    z.object({
      slug: z.string(),
      default_reasoning_level: z.string().nullish(),
      supported_reasoning_levels: z.array(z.object({ effort: z.string() })),
    }),
  ),
});

/** Codex carries a catalogue of its models, which is newer than our table. */
export async function cataloguedEffort(model: string): Promise<EffortCapabilities> {
  const { execa } = await import('execa');
  const models = await execa('codex', ['debug', 'models', '--bundled'], { stdin: 'ignore', timeout: 10_000 })
    .then(({ stdout }) => CodexCatalogue.parse(JSON.parse(stdout)).models)
    .catch(() => []);
  const entry = models.find(({ slug }) => slug === bareModelName(model));
  if (!entry) return { supported: WITHOUT_XHIGH, default: null, source: 'codex-fallback' };
  return {
    supported: LEVELS.filter((level) => entry.supported_reasoning_levels.some(({ effort }) => effort === level)),
    default: LEVELS.find((level) => level === entry.default_reasoning_level) ?? null,
    source: 'codex-cli',
  };
}
