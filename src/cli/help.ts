import yargs, { type Argv } from 'yargs';
import { COMMANDS, type CommandEntry, commandsUnder } from './commands.ts';
import type { Option } from './options.ts';

const WIDEST = 100;
const OVERVIEW = `Give one coding task to a fleet of agents, and get a git branch with a verdict.
Or judge a change that anyone made. Either way, the verdict rests on evidence, and not on what its author says.`;

const FIRST_STEPS = [
  ['fak demo', 'Watch a whole run, with no account and no network'],
  ['fak verify', 'See which tests prove your own change, and which it broke'],
  ['fak run "Finish the parser" --check "npm test" --max-tokens 500k', 'Run a task to its verdict'],
  ['fak land', "Put the run's result on your branch"],
];

/** A command that is under none of these headings comes last, under "More". */
const HEADINGS: Record<string, string[]> = {
  'Get started': ['demo', 'doctor', 'init'],
  'Judge a change, or have one made': ['verify', 'run', 'wave', 'split'],
  'Follow a run': ['status', 'wait', 'logs', 'diff', 'report', 'list', 'ui'],
  'Steer it': ['message', 'accept', 'cancel', 'resume'],
  'Take its result': ['land', 'apply', 'clean'],
  'With your own agent': ['mcp', 'hook', 'guard', 'accounts launch', 'audit verify'],
};

/** Each is explained below the flags of any help that uses it. */
const PLACEHOLDERS = {
  RUN: "a run's id or its start, such as 3f9a. The default is the newest from this working tree",
  DURATION: 'a time with its unit, such as 90s, 10m or 1h30m',
};

function newPage(commandsHeading = 'Commands'): Argv {
  return yargs([])
    .scriptName('fak')
    .locale('en')
    .help(false)
    .version(false)
    .wrap(Math.min(process.stdout.columns || WIDEST, WIDEST))
    .updateStrings({ 'Commands:': `${commandsHeading}:` });
}

/** Paragraphs that are wrapped to fit the terminal, whatever their lines are in the source. */
async function wrapped(paragraphs: string): Promise<string> {
  const help = await newPage()
    .usage(paragraphs.trim().replace(/(?<!\n)\n(?!\n)/g, ' '))
    .getHelp();
  return help.trim();
}

async function commandLists(members: CommandEntry[]): Promise<string[]> {
  const placed = Object.values(HEADINGS).flat();
  const others = members.map(([name]) => name).filter((name) => !placed.includes(name));
  const groups: typeof HEADINGS =
    others.length === members.length ? { Commands: others } : { ...HEADINGS, More: others };
  const lists: string[] = [];
  for (const [heading, names] of Object.entries(groups)) {
    const listed = names.flatMap((name) => members.filter(([member]) => member === name));
    const page = newPage(heading);
    for (const [name, summary] of listed) page.command(name, summary);
    // yargs starts its text with a usage line of its own.
    const help = await page.getHelp();
    if (listed.length > 0) lists.push(help.slice(help.indexOf(`${heading}:`)));
  }
  return lists;
}

type ShownFlag = Omit<Option, 'read'>;

function flagList(flags: Record<string, ShownFlag>): Promise<string> {
  const page = newPage();
  for (const [name, { placeholder, describe, repeatable, alias, group = 'Flags', hidden }] of Object.entries(flags)) {
    if (hidden) continue;
    const also = alias && `Also ${alias.length === 1 ? '-' : '--'}${alias}`;
    const text = [describe, repeatable && 'Repeatable', also].filter(Boolean).join('. ');
    page.option(placeholder ? `${name} ${placeholder}` : name, { describe: text, group: `${group}:` });
  }
  return page.getHelp();
}

/** They stay unwrapped, so that they can be copied. */
function exampleList(examples: string[][]): string {
  const entries = examples.map(([line, purpose]) => `  # ${purpose}\n  ${line}`);
  return entries.length > 0 ? `Examples:\n${entries.join('\n\n')}` : '';
}

/** The help for one command, for a family such as `orchestration`, or with no topic for all of fak. */
export async function helpFor(topic: string): Promise<string> {
  const [, summary, load] = COMMANDS.find(([name]) => name === topic) ?? [];
  const command = await load?.();
  const members = topic === '' ? COMMANDS : commandsUnder(topic);
  const title = `fak ${topic}`.trim();
  const usages = [members.length > 0 && `${title} <command> [flags]`, command && `${title} ${command.usage}`.trim()];
  const usage = `Usage: ${usages.filter(Boolean).join('\n   or: ')}`;
  const flags = await flagList({
    ...command?.options,
    ...(topic === '' && { version: { describe: 'Print the version' } }),
    help: { describe: members.length > 0 ? 'Show this help, or after a command its own' : 'Show this help' },
  });
  const placeholders = Object.entries(PLACEHOLDERS)
    .filter(([name]) => (usage + flags).includes(name))
    .map(([name, meaning]) => `${name} is ${meaning}.`);
  const parts = [
    usage,
    await wrapped(summary ? `${summary}.\n\n${command?.details?.trim() ?? ''}` : OVERVIEW),
    ...(await commandLists(members)),
    flags.trim(),
    placeholders.length > 0 && (await wrapped(placeholders.join(' '))),
    exampleList(topic === '' ? FIRST_STEPS : (command?.examples ?? [])),
  ];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}
