import type { Setting } from './settings.ts';

/** A filter from the user's git settings. A `.gitattributes` can only choose among these. */
export interface Filter {
  name: string;
  clean?: string;
  smudge?: string;
  process?: string;
}

/** The variable in which a filter's command finds the user's checkout. */
export const CHECKOUT_VARIABLE = 'FAK_FILTER_CHECKOUT';

export function filtersIn(settings: readonly Setting[]): Filter[] {
  const filters = new Map<string, Filter>();
  for (const { key, value = '' } of settings) {
    const [, name, kind] = /^filter\.(.+)\.(clean|smudge|process)$/.exec(key) ?? [];
    if (name && kind) filters.set(name, { ...filters.get(name), name, [kind]: value });
  }
  return [...filters.values()];
}

export const isLfs = ({ name }: Filter): boolean => name === 'lfs';

/** Whether git starts it once for each file, as it does git-crypt. LFS and its like keep their content elsewhere. */
export const isPerFile = (filter: Filter): boolean => !filter.process && !isLfs(filter);

/** The filter's commands, each with its kind. */
export function commandsOf({ clean, smudge, process }: Filter): [kind: string, command: string][] {
  return Object.entries({ clean, smudge, process }).flatMap(([kind, command]) => (command ? [[kind, command]] : []));
}

/**
 * Git starts a filter in the tree that it works on. There, a script, a module or an `.lfsconfig` may be a worker's.
 * These settings start each one in the user's checkout.
 */
export function runInCheckout(filters: readonly Filter[]): string[] {
  return filters.flatMap((filter) => {
    // LFS cuts its input short if it finds a small file of the same name, so it starts where there is none.
    const directory = isLfs(filter) ? '$(git rev-parse --git-path objects)' : `$${CHECKOUT_VARIABLE}`;
    const enter = `cd "${directory}" || exit; export GIT_WORK_TREE="$${CHECKOUT_VARIABLE}"; unset GIT_INDEX_FILE;`;
    return commandsOf(filter).map(([kind, command]) => `filter.${filter.name}.${kind}=${enter} ${command}`);
  });
}
