import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { claudeHome, claudeStateFile } from '../../support/agent-logins.ts';
import { groupBy } from '../../support/collections.ts';
import { readIfThere } from '../../support/files.ts';
import { jsonObject } from '../../support/json.ts';
import { parentsOf } from '../../workspace/file-names.ts';
import type { InstructionFile } from './contract.ts';
import { withImports, withoutFrontMatter } from './markdown.ts';
import { type AgentSetup, type Chooser, type LeftOut, type OpenFile, Reader } from './reader.ts';
import { skillName, skillsUnder } from './skills.ts';
import type { Sources } from './sources.ts';

const OWN_NAMES = ['CLAUDE.md', '.claude/CLAUDE.md'];
const SHARED_NAMES = ['AGENTS.md', '.claude/AGENTS.md'];
const MAX_IMPORT_DEPTH = 4;
/** Claude Code has no limit. This much is 64,000 tokens in each thread. */
const MAX_BYTES = 256 * 2 ** 10;

interface SettingsFile {
  claudeMdExcludes?: unknown;
  hooks?: object;
  enabledPlugins?: object;
  mcpServers?: object;
  outputStyle?: string;
  permissions?: { deny?: unknown[] };
  projects?: Record<string, { mcpServers?: object; hasClaudeMdExternalIncludesApproved?: boolean } | undefined>;
}

type Scope = Pick<InstructionFile, 'scope' | 'patterns'>;

/** A file that Claude Code looks for by name. */
interface Start extends Scope {
  path: string;
  chooser: Chooser;
  /** For a file in `.claude/rules`: the directory that its `paths` start from. */
  rulesOf?: string;
}

const strings = (value: unknown): string[] => [value].flat().filter((each) => typeof each === 'string');

async function markdownUnder(sources: Sources, directory: string): Promise<string[]> {
  return (await sources.filesUnder(directory)).filter((path) => path.endsWith('.md'));
}

async function startsIn(sources: Sources, directory: string, takesAgentsMd: boolean): Promise<Start[]> {
  const existing = (names: string[]): Promise<string[]> => sources.existing(names.map((name) => join(directory, name)));
  const own = await existing(OWN_NAMES);
  const main = own.length === 0 && takesAgentsMd ? await existing(SHARED_NAMES) : own;
  const rules = await markdownUnder(sources, join(directory, '.claude/rules'));
  return [
    ...main.map((path): Start => ({ path, chooser: 'agent' })),
    ...rules.map((path): Start => ({ path, chooser: 'agent', rulesOf: directory })),
    { path: join(directory, 'CLAUDE.local.md'), chooser: 'agent' },
  ];
}

/** In Claude Code's order: the user's own, then each directory from the top down. */
async function findStarts(sources: Sources): Promise<Start[]> {
  const { root, launchPath } = sources;
  const own = await sources.existing(launchPath.flatMap((each) => OWN_NAMES.map((name) => join(each, name))));
  const startsOf = (directory: string): Promise<Start[]> => startsIn(sources, directory, own.length === 0);
  const usersRules = await markdownUnder(sources, join(claudeHome(), 'rules'));
  const forAll = await Promise.all(
    [...parentsOf(root.slice(1)).map((each) => `/${each}`), ...launchPath].map(startsOf),
  );
  const nested = await Promise.all(
    sources
      .otherDirectoriesWith(['CLAUDE.md', 'CLAUDE.local.md', 'AGENTS.md', '.claude'])
      .map(async (each) => (await startsOf(each)).map((start) => ({ ...start, scope: sources.scopeOf(each) }))),
  );
  const starts: Start[] = [
    { path: join(claudeHome(), 'CLAUDE.md'), chooser: 'user' },
    ...usersRules.map((path): Start => ({ path, chooser: 'user', rulesOf: root })),
    ...forAll.flat(),
    ...nested.flat(),
  ];
  // The home directory is often above the repository too.
  return [...groupBy(starts, ({ path }) => path).values()].flatMap((same) => same.slice(0, 1));
}

/** A rule with `paths` is for the directories in which its patterns can match. */
function scopeOf({ rulesOf, scope }: Start, paths: unknown, sources: Sources): Scope {
  const patterns = strings(paths).flatMap((list) => list.split(/,(?![^{]*\})/).map((each) => each.trim()));
  if (rulesOf === undefined || patterns.length === 0) return { scope };
  const from = rulesOf.length < sources.root.length ? sources.root : rulesOf;
  const fixedPart = (pattern: string): string =>
    pattern.includes('/') ? pattern.replace(/(^|\/)[^/]*[*?[{].*|\/$/, '') : '';
  return { scope: patterns.map((pattern) => sources.name(join(from, fixedPart(pattern)))), patterns };
}

/** An import may end a sentence. */
async function importedPath(reader: Reader, from: OpenFile, written: string): Promise<string | undefined> {
  const spellings = [written, written.replace(/[.,;:!?)]+$/, '')];
  const paths = spellings.map((each) => resolve(dirname(from.path), each.replace(/^~(?=\/)/, homedir)));
  const [path] = await reader.sources.existing(paths);
  if (path === undefined && written.endsWith('.md'))
    reader.leaveOut(`@${written} in ${from.name}`, 'the import leads to no file');
  return path;
}

/** A file, and after it all that it imports. */
async function readWithImports(reader: Reader, start: Start): Promise<InstructionFile[]> {
  const files: InstructionFile[] = [];
  const seen = new Set<string>();
  let scope: Scope | undefined;
  async function visit(path: string, chooser: Chooser, depth: number): Promise<void> {
    if (seen.has(path)) return;
    if (depth > MAX_IMPORT_DEPTH)
      return reader.leaveOut(reader.sources.name(path), `imports go at most ${MAX_IMPORT_DEPTH} deep`);
    seen.add(path);
    const file = await reader.open(path, chooser);
    if (!file) return;
    const { fields, body } = await withoutFrontMatter(reader.cut(file, MAX_BYTES));
    const { text, imports } = await withImports(body).catch(() => {
      reader.leaveOut(`the imports of ${file.name}`, 'its Markdown cannot be parsed');
      return { text: body, imports: [] };
    });
    scope ??= scopeOf(start, fields.paths, reader.sources);
    files.push({ name: file.name, text, inBase: file.origin === 'base', ...scope });
    const importer = chooser === 'user' && file.origin === 'outside' ? 'user' : 'repository';
    for (const written of new Set(imports)) {
      const next = await importedPath(reader, file, written);
      if (next) await visit(next, importer, depth + 1);
    }
  }
  await visit(start.path, start.chooser, 0);
  return files;
}

async function withoutExcluded(starts: Start[], settings: SettingsFile[]): Promise<Start[]> {
  const patterns = settings.flatMap(({ claudeMdExcludes }) => strings(claudeMdExcludes)).filter(Boolean);
  if (patterns.length === 0) return starts;
  const isExcluded = (await import('picomatch')).default(patterns, { dot: true });
  return starts.filter(({ path }) => !isExcluded(path));
}

async function leftOutOf(sources: Sources, settings: Map<string, SettingsFile>, servers: unknown[]): Promise<LeftOut> {
  const all = [...settings.values()];
  const filesWith = (has: (file: SettingsFile) => unknown): string[] =>
    [...settings].filter(([, file]) => has(file)).map(([path]) => `in ${sources.name(path)}`);
  const namesUnder = async (...directories: string[]): Promise<string[]> =>
    (await Promise.all(directories.map((each) => markdownUnder(sources, each)))).flat().map(skillName);
  const home = claudeHome();
  const usersSkills = (await skillsUnder(sources, [join(home, 'skills')], 2)).map(skillName);
  const memory = join(home, 'projects', sources.root.replace(/[^a-z\d]/gi, '-'), 'memory/MEMORY.md');
  return {
    'MCP servers': servers.flatMap((each) => Object.keys(each ?? {})),
    hooks: filesWith(({ hooks }) => Object.keys(hooks ?? {}).length),
    plugins: all.flatMap(({ enabledPlugins }) =>
      Object.entries(enabledPlugins ?? {}).flatMap(([name, on]) => (on ? name : [])),
    ),
    'deny rules': filesWith(({ permissions }) => permissions?.deny?.length),
    'output style': all.flatMap(({ outputStyle }) => strings(outputStyle)),
    'custom agents': await namesUnder(join(home, 'agents'), join(sources.root, '.claude/agents')),
    'personal skills': [...usersSkills, ...(await namesUnder(join(home, 'commands')))],
    memory: existsSync(memory) ? ['MEMORY.md'] : [],
  };
}

export async function claudeSetup(sources: Sources): Promise<AgentSetup> {
  const { root, launchPath } = sources;
  const readJson = async (path: string): Promise<SettingsFile> => jsonObject(await sources.settingsText(path)) ?? {};
  const inProject = (...names: string[]): string[] =>
    launchPath.flatMap((each) => names.map((name) => join(each, name)));
  const paths = [
    join(claudeHome(), 'settings.json'),
    ...inProject('.claude/settings.json', '.claude/settings.local.json'),
  ];
  const settings = new Map(await Promise.all(paths.map(async (path) => [path, await readJson(path)] as const)));
  const state: SettingsFile = jsonObject(readIfThere(claudeStateFile()) ?? '') ?? {};
  const project = state.projects?.[root];

  const reader = new Reader(sources, project?.hasClaudeMdExternalIncludesApproved === true);
  const starts = await withoutExcluded(await findStarts(sources), [...settings.values()]);
  const files = (await Promise.all(starts.map((start) => readWithImports(reader, start)))).flat();
  const commands = await Promise.all(inProject('.claude/commands').map((each) => markdownUnder(sources, each)));
  const skillHomes = [...launchPath, ...sources.otherDirectoriesWith(['.claude'])];
  const skills = await skillsUnder(
    sources,
    skillHomes.map((each) => join(each, '.claude/skills')),
    2,
  );
  const withServers = [state, project, ...(await Promise.all(inProject('.mcp.json').map(readJson)))];
  const leftOut = await leftOutOf(
    sources,
    settings,
    withServers.map((each) => each?.mcpServers),
  );
  return { reader, files: reader.withinLimit(files, MAX_BYTES), skillFiles: [...skills, ...commands.flat()], leftOut };
}
