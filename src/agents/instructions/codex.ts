import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { parse } from 'smol-toml';
import { codexHome } from '../../support/agent-logins.ts';
import { listIfThere } from '../../support/files.ts';
import { type Config, readConfig } from '../codex/config.ts';
import type { InstructionFile } from './contract.ts';
import { type AgentSetup, type LeftOut, type OpenFile, Reader } from './reader.ts';
import { skillName, skillsUnder } from './skills.ts';
import type { Sources } from './sources.ts';

/** Of these, Codex takes the first that a directory has. */
const NAMES = ['AGENTS.override.md', 'AGENTS.md'];
const DEFAULT_MAX_BYTES = 32 * 2 ** 10;

const asFile = ({ name, text, origin }: OpenFile): InstructionFile => ({ name, text, inBase: origin === 'base' });

/** The user's settings and, if they have told Codex to trust the repository, its own. Later ones win. */
async function configLayers(sources: Sources): Promise<Config[]> {
  const own = readConfig();
  const projects = own.projects as Record<string, { trust_level?: string }> | undefined;
  if (projects?.[sources.root]?.trust_level !== 'trusted') return [own];
  const texts = await Promise.all(
    sources.launchPath.map((each) => sources.settingsText(join(each, '.codex/config.toml'))),
  );
  return [own, ...texts.map(parseOrEmpty)];
}

function parseOrEmpty(toml: string): Config {
  try {
    return parse(toml);
  } catch {
    return {};
  }
}

/** The user's own files, which Codex loads whatever its flags say. */
export const usersFilePaths = (): string[] => NAMES.map((name) => join(codexHome(), name));

async function usersFiles(reader: Reader, { developer_instructions: text }: Config): Promise<InstructionFile[]> {
  const loadedFrom = usersFilePaths();
  const found = await Promise.all(loadedFrom.map((path) => reader.open(path, 'user')));
  const file = found.find((each) => each?.text.trim());
  return [
    ...(typeof text === 'string' ? [{ name: 'developer_instructions', text, inBase: false }] : []),
    ...(file ? [{ ...asFile(file), loadedFrom }] : []),
  ];
}

async function projectFiles(reader: Reader, config: Config): Promise<InstructionFile[]> {
  const { sources } = reader;
  const fallbacks = [config.project_doc_fallback_filenames].flat().filter((name) => typeof name === 'string');
  const names = [...NAMES, ...fallbacks.filter((name) => /^[^/]+$/.test(name))];
  async function filesIn(directories: string[], wanted = names): Promise<InstructionFile[]> {
    const files = directories.map(async (directory) => {
      const [path] = await sources.existing(wanted.map((name) => join(directory, name)));
      const file = path && (await reader.open(path));
      return file ? [{ ...asFile(file), scope: sources.scopeOf(directory) }] : [];
    });
    return (await Promise.all(files)).flat();
  }
  const [forAll, nested] = await Promise.all([
    filesIn(sources.launchPath),
    filesIn(sources.otherDirectoriesWith(names)),
  ]);
  // Unlike plain Codex: rules that were written for another agent beat none.
  return [...(forAll.length > 0 ? forAll : await filesIn([sources.root], ['CLAUDE.md'])), ...nested];
}

/** A skill can ask Codex to use it only when the user names it. */
async function offeredSkills(sources: Sources): Promise<string[]> {
  const homes = [...sources.launchPath, ...sources.otherDirectoriesWith(['.agents', '.codex'])];
  const skills = await skillsUnder(
    sources,
    homes.flatMap((each) => [join(each, '.agents/skills'), join(each, '.codex/skills')]),
  );
  const policies = await Promise.all(
    skills.map((path) => sources.settingsText(join(dirname(path), 'agents/openai.yaml'))),
  );
  return skills.filter((_, at) => !/allow_implicit_invocation: *false/.test(policies[at] ?? ''));
}

async function leftOutOf(sources: Sources, layers: Config[]): Promise<LeftOut> {
  const enabledIn = (key: string): string[] =>
    layers
      .flatMap((layer) => Object.entries((layer[key] ?? {}) as Record<string, { enabled?: boolean }>))
      .flatMap(([name, { enabled }]) => (enabled === false ? [] : name));
  const home = codexHome();
  const hookFiles = await sources.existing([join(home, 'hooks.json'), join(sources.root, '.codex/hooks.json')]);
  const skills = await skillsUnder(sources, [join(homedir(), '.agents/skills'), join(home, 'skills')]);
  return {
    'MCP servers': enabledIn('mcp_servers'),
    hooks: [
      ...enabledIn('hooks').filter((name) => name !== 'state'),
      ...hookFiles.map((path) => `in ${sources.name(path)}`),
    ],
    plugins: enabledIn('plugins'),
    'command rules': listIfThere(join(home, 'rules')),
    'personal skills': skills.map(skillName),
    // The first layer is the user's own, whose file a run does take.
    'system prompt': layers.slice(1).some((layer) => layer.model_instructions_file) ? ['model_instructions_file'] : [],
  };
}

export async function codexSetup(sources: Sources): Promise<AgentSetup> {
  const layers = await configLayers(sources);
  const config: Config = Object.assign({}, ...layers);
  const { project_doc_max_bytes: limit } = config;
  const reader = new Reader(sources);
  const [own, project, skillFiles, leftOut] = await Promise.all([
    usersFiles(reader, config),
    limit === 0 ? [] : projectFiles(reader, config),
    offeredSkills(sources),
    leftOutOf(sources, layers),
  ]);
  const files = [...own, ...reader.withinLimit(project, typeof limit === 'number' ? limit : DEFAULT_MAX_BYTES)];
  return { reader, files, skillFiles, leftOut };
}
