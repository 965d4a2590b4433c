import * as z from 'zod';
import * as field from './field.ts';
import type { StepOptions } from './next-step.ts';
import { oneLine } from './text.ts';

/** Something that the user's shell has, and that the sandbox keeps from a check. */
export const Withheld = z.object({
  kind: z
    .enum(['variable', 'file', 'path', 'port', 'socket', 'network'])
    .describe('What it is. A file is one that git does not track.'),
  name: field.text("The variable's name, the path or the port."),
});
export type Withheld = z.infer<typeof Withheld>;

function describe({ kind, name }: Withheld): { what: string; remedy: string; options?: StepOptions } {
  const shown = oneLine(name, 200);
  switch (kind) {
    case 'variable':
      return { what: `the variable ${shown}`, remedy: `--env ${shown} lets it in`, options: { env: name } };
    case 'file':
      return {
        what: `${shown}, which git does not track`,
        remedy: `A line for ${shown} in .worktreeinclude provides it; if it is built from the sources, build it with --setup instead`,
      };
    case 'path':
      return { what: shown, remedy: `--allow-read ${shown} lets it in`, options: { 'allow-read': name } };
    case 'port':
      return {
        what: `port ${shown} of this machine`,
        remedy: `--allow-port ${shown} lets it in`,
        options: { 'allow-port': name },
      };
    case 'socket':
      return {
        what: `the socket ${shown}`,
        remedy: "Only --no-sandbox lets it in, since a socket such as Docker's leads out of any sandbox",
        options: { 'no-sandbox': true },
      };
    case 'network':
      return { what: 'the network', remedy: '--network all lets it in', options: { network: 'all' } };
  }
}

/** `the variable A and port 5432 of this machine`. */
export const withheldNames = (all: readonly Withheld[]): string => all.map((each) => describe(each).what).join(' and ');

/** How to let them in, or to do without. */
export function withheldAdvice(all: readonly Withheld[]): string {
  const names = all.map(({ name }) => `--withhold ${oneLine(name, 200)}`).join(' ');
  return `${all.map((each) => describe(each).remedy).join('. ')}. To do without, give ${names}.`;
}

/** The flags that let them in. */
export function remedyFor(all: readonly Withheld[]): StepOptions {
  const remedy: StepOptions = {};
  for (const [flag, value] of all.flatMap((each) => Object.entries(describe(each).options ?? {}))) {
    const earlier = remedy[flag];
    remedy[flag] = value === true || earlier === true ? true : [earlier ?? [], value].flat();
  }
  return remedy;
}

/** A port or a socket leads to the user's real services, so no test is given one unasked. */
export const canBeTried = ({ kind }: Withheld): boolean => kind === 'variable' || kind === 'file' || kind === 'path';
