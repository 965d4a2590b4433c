import { cpSync, lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { shortDigest } from '../../support/digest.ts';
import { isNamedLikeSecret } from '../../support/secret-names.ts';
import { describeSystemError } from '../../support/system-error.ts';
import { oneLine } from '../../support/text.ts';
import type { Skill } from './contract.ts';
import { withoutFrontMatter } from './markdown.ts';
import type { Reader } from './reader.ts';
import type { Sources } from './sources.ts';

const MAX_SKILLS = 100;
const MAX_DESCRIPTION_LENGTH = 1024;
const MAX_COPIED_BYTES = 2 ** 20;
/** The end of a skill's path, from the last directory of an agent's settings. */
const SKILLS_DIRECTORY = /\/\.(claude|agents|codex)\/[^.][^/]*(\/[^.][^/]*)+$/;

const isSkillFile = (path: string): boolean => basename(path) === 'SKILL.md';

/** A skill is named after its directory, and a command after its file. */
export const skillName = (path: string): string => basename(isSkillFile(path) ? dirname(path) : path, '.md');

export async function skillsUnder(sources: Sources, directories: string[], depth?: number): Promise<string[]> {
  const files = await Promise.all(directories.map((directory) => sources.filesUnder(directory, depth)));
  return files.flat().filter(isSkillFile);
}

function isWorthCopying(path: string): boolean {
  const stats = lstatSync(path);
  if (stats.isDirectory()) return !/^(\..*|node_modules)$/.test(basename(path));
  return stats.isFile() && stats.size <= MAX_COPIED_BYTES && !isNamedLikeSecret(path);
}

/** No workspace has a skill that git ignores, so agents read a copy. Returns its path in `copies`. */
function copySkill(path: string, copies: string): string {
  // Where only the file is a link, what lies beside its target is no part of the skill.
  const isWhole = isSkillFile(path) && !lstatSync(path).isSymbolicLink();
  const source = realpathSync.native(isWhole ? dirname(path) : path);
  const copy = join('skills', shortDigest(source), basename(source));
  cpSync(source, join(copies, copy), { recursive: true, filter: (each) => each === source || isWorthCopying(each) });
  return isWhole ? join(copy, basename(path)) : copy;
}

async function readSkill(reader: Reader, path: string, copies?: string): Promise<Skill | undefined> {
  const file = await reader.open(path);
  if (!file) return undefined;
  const { fields, body } = await withoutFrontMatter(file.text);
  if (fields['disable-model-invocation'] === true) return undefined;
  const firstLine = /[^#\s].*/.exec(body)?.[0] ?? '';
  const description = typeof fields.description === 'string' ? fields.description : firstLine;
  const listing = {
    name: oneLine(typeof fields.name === 'string' ? fields.name : skillName(path)),
    description: oneLine(description, MAX_DESCRIPTION_LENGTH),
    scope: reader.sources.scopeOf(path.replace(SKILLS_DIRECTORY, '')),
  };
  if (file.origin === 'base') return { ...listing, path: file.name, isCopy: false };
  try {
    return copies === undefined ? undefined : { ...listing, path: copySkill(path, copies), isCopy: true };
  } catch (error) {
    reader.leaveOut(file.name, `the skill cannot be copied (${describeSystemError(error)})`);
    return undefined;
  }
}

/** The skills in these files that a model may choose by itself. */
export async function readSkills(reader: Reader, paths: string[], copies?: string): Promise<Skill[]> {
  for (const path of paths.slice(MAX_SKILLS))
    reader.leaveOut(reader.sources.name(path), `agents are offered at most ${MAX_SKILLS} skills`);
  const skills = await Promise.all(paths.slice(0, MAX_SKILLS).map((path) => readSkill(reader, path, copies)));
  return [...new Map(skills.flatMap((skill) => (skill ? [[skill.path, skill]] : []))).values()];
}
