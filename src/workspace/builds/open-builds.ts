import { join } from 'node:path';
import type { Places } from '../places.ts';
import { FirstBuild } from './first-build.ts';
import { SeenCommands } from './seen-commands.ts';
import { type WarmStartOptions, WarmStarts } from './warm-starts.ts';

/** What spares a project from being compiled again. One that compiles nothing has neither. */
export interface Builds {
  firstBuild?: FirstBuild;
  /** For a tool that builds inside the tree. The others keep what they compile in the tool cache. */
  warmStarts?: WarmStarts;
}

export function openBuilds(places: Places, options: WarmStartOptions): Builds {
  const warmStarts = places.toolchains.usesCargo ? new WarmStarts(options) : undefined;
  const isBuilt = (): boolean => Boolean(warmStarts?.hasBuild) || places.hasCompiledCode();
  return { warmStarts, firstBuild: new FirstBuild(isBuilt, new SeenCommands(join(options.directory, 'tried'), 2)) };
}
