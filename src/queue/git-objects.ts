import { git, type Repository } from '../workspace/git/git.ts';

export const lines = (all: readonly string[]): string => all.map((line) => `${line}\n`).join('');

/** The type and the size of each of these objects that the repository has. */
export async function lookUp(
  repository: Repository,
  ids: readonly string[],
): Promise<Map<string, { type: string; bytes: number }>> {
  if (ids.length === 0) return new Map();
  const found = (await git(repository, ['cat-file', '--batch-check'], { input: lines(ids) })).toString();
  const rows = [...found.matchAll(/^(\w+) (\w+) (\d+)$/gm)];
  return new Map(rows.map(([, id = '', type = '', bytes]) => [id, { type, bytes: Number(bytes) }]));
}
