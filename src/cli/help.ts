import yargs from 'yargs';
import { COMMANDS, commandsUnder } from './commands.ts';

const OVERVIEW = 'Give one coding task to a fleet of agents, and get a git branch with a verdict.';
const FIRST_STEPS = [
  ['fak demo', 'Watch a whole run, with no account and no network'],
  ['fak run "Finish the parser" --check "npm test" --max-tokens 500k', 'Run a task to its verdict'],
  ['fak apply', "Lay the run's result on your working tree"],
];

/** The help for one command, for a family such as `orchestration`, or with no topic for all of fak. */
export async function helpFor(topic: string): Promise<string> {
  const [, summary, load] = COMMANDS.find(([name]) => name === topic) ?? [];
  const command = await load?.();
  const members = topic === '' ? COMMANDS : commandsUnder(topic);
  const title = `fak ${topic}`.trim();
  const usages = [members.length > 0 && `${title} <command> [flags]`, command && `${title} ${command.usage}`];

  const page = yargs([])
    .scriptName('fak')
    .locale('en')
    .help(false)
    .version(false)
    .wrap(Math.min(process.stdout.columns || 100, 100))
    .updateStrings({ 'Options:': 'Flags:' })
    .usage(`Usage: ${usages.filter(Boolean).join('\n   or: ')}\n\n${summary ? `${summary}.` : OVERVIEW}`);
  const row = (heading: string, name: string, describe: string) => page.option(name, { describe, group: heading });
  for (const [name, describe] of members) page.command(name, describe);
  for (const [name, { placeholder, describe, alias, group, hidden }] of Object.entries(command?.options ?? {})) {
    const also = alias ? `; also --${alias}` : '';
    if (!hidden) row(`${group ?? 'Flags'}:`, placeholder ? `${name} ${placeholder}` : name, describe + also);
  }
  if (topic === '') row('Flags:', 'version', 'Print the version');
  row('Flags:', 'help', members.length > 0 ? 'Show this help, or after a command its own' : 'Show this help');

  // Examples stay unwrapped, so that they can be copied.
  const examples = (topic === '' ? FIRST_STEPS : (command?.examples ?? [])).map(
    ([line, purpose]) => `${purpose ? `  # ${purpose}\n` : ''}  ${line}\n`,
  );
  return `${await page.getHelp()}\n${examples.length > 0 ? `\nExamples:\n${examples.join('\n')}` : ''}`;
}
