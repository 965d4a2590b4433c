import { basename } from 'node:path';
import * as z from 'zod';
import { findStatus } from '../app/find-run.ts';
import type { ServerSettings } from '../app/launch-choices.ts';
import { readLogPage } from '../app/log-page.ts';
import { Overview } from '../app/overview.ts';
import type { Home } from '../journal/layout.ts';
import { FakError } from '../support/errors.ts';
import type { Repository } from '../workspace/git/git.ts';
import { startChoices, startRun } from './start.ts';
import { Subjects } from './subjects.ts';
import { listView } from './views/list.ts';
import { logOfTab, transcriptPage } from './views/transcripts.ts';

export interface Served extends ServerSettings {
  /** The demo's model knows only its own task. */
  canStart: boolean;
}

/** Takes a GET's query or a POST's body, and returns what is sent as JSON. */
export type Route = (input: unknown) => Promise<unknown>;

function route<Shape extends z.ZodRawShape>(
  shape: Shape,
  call: (input: z.infer<z.ZodObject<Shape>>) => Promise<unknown>,
): Route {
  // An unknown key is refused, so nothing but these can reach a run's settings.
  const schema = z.strictObject(shape);
  return (input) => call(schema.parse(input));
}

const text = z.string();
const id = z.string().regex(/^[\w-]+$/);
const count = z.coerce.number().int().min(0);
const team = z.enum(['usual', 'solo', 'rivals', 'read_only']);
const startForm = { task: text, checks: text, backend: text, model: text, effort: text, cap: text, rivals: text, team };

/** By method and path. */
export function routesFor(served: Served, place: { home: Home; repository?: Repository }): Map<string, Route> {
  const { home, canStart } = served;
  const overview = new Overview(place.home, place.repository);
  const subjects = new Subjects(home);
  const repository = basename(place.repository?.root ?? place.home.directory);
  const routes = new Map([
    [
      'GET /api/list',
      route({ find: text, most: count }, async (wanted) => ({
        ...listView(await overview.read(), wanted),
        repository,
        canStart,
      })),
    ],
    ['GET /api/subject', route({ id }, (input) => subjects.view(input.id))],
    ['GET /api/diff', route({ id, key: text }, (input) => subjects.diffLines(input.id, input.key))],
    [
      'GET /api/transcript',
      route({ id, key: text, from: count }, async (input) => {
        const status = await (await findStatus({ run: input.id, home })).status();
        const path = logOfTab(status, input.key);
        if (!path) throw new FakError('This run no longer has that transcript.');
        return transcriptPage(await readLogPage(path, input.from, status.state === 'running'));
      }),
    ],
    ['POST /api/decide', route({ id, key: text, text }, (input) => subjects.decide(input.id, input.key, input.text))],
  ]);
  if (!canStart) return routes;
  return routes
    .set(
      'GET /api/choices',
      route({ backend: text, model: text }, (agent) => startChoices(served, agent)),
    )
    .set(
      'POST /api/start',
      route(startForm, (form) => startRun(served, form)),
    );
}
