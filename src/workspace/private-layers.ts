import { existsSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Mount } from '../sandbox/contract.ts';
import { privateDirectory } from '../support/files.ts';
import type { FileTree } from './trees/file-tree.ts';
import { listOriginals, mirrorOrRemake } from './trees/mirror.ts';

/** A tree's own version of the home or of the tool cache. It ends with the tree, and only its forks inherit it. */
export interface PrivateLayerRequest {
  name: 'home' | 'cache';
  /** What it starts from. Nothing is written there. */
  origin: string;
  tree: FileTree;
  /** The trees that `tree` was forked from, the oldest first. */
  ancestors: FileTree[];
  /** The path at which commands see it, where the sandbox can mount. */
  target: string | undefined;
  overlay: boolean;
}

export interface PrivateLayer {
  mount: Mount;
  /** The directories on the host that together hold its files. */
  directories: string[];
  /** Those of the ancestors. What a setup installed may name them. */
  inherited: string[];
}

/** An overlay where the sandbox has them, and else a copy, in which only what differs from the last one is written. */
export async function openPrivateLayer(request: PrivateLayerRequest): Promise<PrivateLayer> {
  const { name, origin, tree, ancestors, target, overlay } = request;
  const filesOf = ({ directory }: FileTree): string => join(directory, 'private-layers', name);
  const manifestOf = (each: FileTree): string => `${filesOf(each)}.manifest`;
  // A spare tree keeps its copy and loses this marker, so a copy is only used as it is by the tree that made it.
  const markerOf = ({ directory }: FileTree): string => join(directory, `has-${name}`);
  const owners = ancestors.filter((each) => existsSync(markerOf(each)));
  const inherited = owners.map(filesOf);
  const files = privateDirectory(filesOf(tree));

  if (!overlay && !existsSync(markerOf(tree))) {
    const parent = owners.at(-1);
    const source = parent ? filesOf(parent) : origin;
    const originals = parent && listOriginals(source, { manifest: manifestOf(parent) });
    await mirrorOrRemake({ source, originals, target: files, manifest: manifestOf(tree) });
  }
  writeFileSync(markerOf(tree), '');

  if (overlay && target) {
    const lower = [origin, ...inherited];
    const upper = { files, work: mkdtempSync(join(tree.directory, 'work-')) };
    return { mount: { kind: 'overlay', lower, upper, target }, directories: [...lower, files], inherited };
  }
  return {
    mount: { kind: 'bind', source: files, target: target ?? files, writable: true },
    directories: [files],
    inherited,
  };
}
