import { join } from 'node:path';
import { covers, EVERYTHING, overlap } from '../../plan/paths.ts';
import { groupBy } from '../../support/collections.ts';
import { bullets, quoted, section } from '../../support/prompt-layout.ts';
import { listed, oneLine } from '../../support/text.ts';
import type { InstructionFile, Instructions, Skill } from './contract.ts';

/** A lease on a whole monorepo covers the instructions of every package. Past this many characters they are only named. */
const MAX_BELOW_LEASE = 16_000;
const MAX_NAMED = 200;

type Part = ReturnType<typeof section>;

function whereItApplies({ scope, patterns }: InstructionFile): string {
  return scope ? ` (for ${oneLine(listed(patterns ?? scope, 20), 1000)})` : '';
}

const label = (file: InstructionFile): string => oneLine(file.name) + whereItApplies(file);
const whole = (file: InstructionFile): string => quoted(label(file), file.text.trim());

/** A text that several files hold, or that several import, is given once for all the paths that it is for. */
function withoutRepeats(files: InstructionFile[]): InstructionFile[] {
  return [...groupBy(files, ({ text }) => text.trim()).values()].flatMap((same) => {
    const forAll = same.filter(({ scope }) => !scope);
    if (forAll.length > 0) return forAll.slice(0, 1);
    const scope = same.flatMap((file) => file.scope ?? []);
    const patterns = [...new Set(same.flatMap((file) => file.patterns ?? file.scope ?? []))];
    return same.slice(0, 1).map((file) => ({ ...file, scope, patterns }));
  });
}

function skillList(skills: Skill[], copies: string): Part {
  const lines = skills.map(({ name, description, path, isCopy }) => {
    const file = isCopy ? join(copies, path) : path;
    return `${name} (${oneLine(file, 1000)}): ${description}`;
  });
  return lines.length > 0 && `When one of these skills fits your work, read its file and follow it:\n${bullets(lines)}`;
}

/**
 * The instructions as parts of a brief. `shared` is the same for all of an agent's threads, and goes first so that the
 * provider caches it. `own` depends on the lease. `copies` is where the agent sees the run's copied files.
 */
export function instructionParts(
  { files, skills }: Instructions,
  lease: readonly string[],
  copies: string,
): { shared: Part; own: Part; onlyNamesSome: boolean } {
  const paths = lease.length > 0 ? lease : [EVERYTHING];
  const wanted = withoutRepeats([
    ...files.filter(({ scope }) => !scope),
    ...files.filter(({ scope }) => scope && overlap(scope, paths)),
  ]);
  const scoped = wanted.filter(({ scope }) => scope);
  const below = scoped.filter(({ scope = [], inBase }) => inBase && !paths.some((path) => covers(scope, path)));
  const named = below.reduce((sum, { text }) => sum + text.length, 0) > MAX_BELOW_LEASE ? below : [];
  const forAll = wanted.filter(({ scope }) => !scope);
  const inlined = scoped.filter((file) => !named.includes(file));
  const sharedSkills = skills.filter(({ scope }) => !scope);
  const ownSkills = skills.filter(({ scope }) => scope && overlap(scope, paths));
  return {
    onlyNamesSome: named.length > 0,
    shared: section(
      'Instructions of the user and the project, which you must follow',
      ...forAll.map(whole),
      skillList(sharedSkills, copies),
    ),
    own: section(
      'Instructions for parts of the project, which you must follow there',
      ...inlined.map(whole),
      named.length > 0 &&
        `Before you work on the paths that one of these is for, read it: ${listed(named.map(label), MAX_NAMED)}`,
      skillList(ownSkills, copies),
    ),
  };
}
