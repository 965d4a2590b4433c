import { entriesIn } from './stops.ts';
import { shellWorkers } from './world.ts';

/** All the text that a Codex request holds, in order. */
export const textOf = ({ body }) =>
  body.input
    .flatMap(({ content, output }) => content?.map(({ text }) => text) ?? JSON.stringify(output) ?? [])
    .join('\n');

/** A reviewer's answer that names these assignments, each with its reason. */
export const refuses = (reasons) => ({
  reply: {
    accept: false,
    reason: 'Not all of it holds.',
    rejected: Object.entries(reasons).map(([assignment, reason]) => ({ assignment, reason })),
  },
});

/** Runs a task with `command` workers, which are quick, and leaves the lead and the reviewer to `model`. */
export function runReviewed(world, model, task, scripts, ...flags) {
  const assignments = task.assignments.map((assignment) => ({ ...assignment, backend: 'command' }));
  return world.run({ ...task, assignments }, model.flags, shellWorkers(scripts), ...flags);
}

/** A `command` worker's script that prints its final message. */
export const says = (claim) =>
  `cat <<'END'\n${JSON.stringify({ status: 'done', summary: 'Finished.', ...claim })}\nEND`;

/** A `command` worker's script that does one thing on each attempt, and the last from then on. */
export const attempts = (...scripts) =>
  `case $FAK_ATTEMPT in\n${scripts.map((script, at) => `${at + 1 < scripts.length ? at + 1 : '*'})\n${script}\n;;`).join('\n')}\nesac`;

export const eventsOf = ({ journal_path }, type) => entriesIn(journal_path).filter((event) => event.type === type);

export const runsOf = (status, command) =>
  eventsOf(status, 'checked').filter((event) => event.command === command).length;

/** One field of each assignment in a status, by its id. */
export const each = ({ assignments }, field) =>
  Object.fromEntries(assignments.map((assignment) => [assignment.id, assignment[field]]));

/** Pastes a status's `next`, and asks it for JSON. */
export const pasteNext = (world, { outcome }) => world.paste(`${outcome.next} --json`);
