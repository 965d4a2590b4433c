import manifest from '../../package.json' with { type: 'json' };
import { describeTypography, refuseTypography, typographyInFlag } from '../plan/typography.ts';
import { withoutUrlLogins } from '../sandbox/credentials.ts';
import { EXIT, usageError } from '../support/errors.ts';
import { oneLine } from '../support/text.ts';
import { type CommandEntry, commandsUnder, findCommand } from './commands.ts';
import { unknownCommand } from './unknown-command.ts';

const HELP = ['help', '-h', '-help', '--help'];
const PLANNERS = ['ultracode', 'orchestration plan'];

/** Scripts know the planner's errors by one prefix, whichever name they call it by. */
export function errorPrefix(argv: string[]): string {
  const typed = findCommand(argv)?.typed;
  if (typed === undefined) return 'fak';
  return typed === 'ultracode' && argv[1]?.startsWith('-') ? 'fak orchestration plan' : `fak ${typed}`;
}

export async function dispatch(argv: string[]): Promise<number> {
  const [first, second = ''] = argv;
  if (first === undefined) return showHelp('', EXIT.usage);
  if (['--version', '-version', '-v', 'version'].includes(first)) {
    process.stdout.write(`${manifest.version}\n`);
    return EXIT.ok;
  }
  if (first === '__complete') {
    for (const word of await (await import('./complete.ts')).completions(argv.slice(1)))
      process.stdout.write(`${word}\n`);
    return EXIT.ok;
  }
  if (HELP.includes(first)) return argv.length > 1 ? dispatch([...argv.slice(1), '--help']) : showHelp('', EXIT.ok);
  if (HELP.includes(second) && commandsUnder(first).length > 0) {
    const [topic] = findCommand(argv.toSpliced(1, 1))?.entry ?? [first];
    return showHelp(topic, EXIT.ok);
  }
  const found = findCommand(argv);
  // The planner takes only flags, so a lone word after its name is a mistyped command. It explains `plan` itself.
  const mistyped = found?.typed === 'ultracode' && /^[^-\s]\S*$/.test(second) && second !== 'plan';
  if (!found || mistyped) throw unknownCommand(argv);
  return runCommand(found.entry, found.args);
}

async function runCommand([name, , load]: CommandEntry, args: string[]): Promise<number> {
  if (args.length === 1 && args[0] === 'help') return showHelp(name, EXIT.ok);
  const command = await load();
  const parsed = (await import('./parse.ts')).parseArguments(args, command.options, command.flagsFirst);
  // A script that asked for a plan must not take the help for one.
  if (parsed === 'help') return showHelp(name, PLANNERS.includes(name) && args.length > 1 ? EXIT.usage : EXIT.ok);

  // What follows `--`, or another program's name, is not ours to judge.
  const ours = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  const words = parsed.positionals.slice(0, command.flagsFirst ? 1 : undefined).filter((word) => ours.includes(word));
  for (const word of words) refuseTypography(word, typographyInFlag);

  const extra = parsed.positionals[command.maxPositionals ?? 0];
  if (extra !== undefined) {
    const usage = `usage: fak ${name} ${command.usage}`;
    throw usageError(
      `unexpected argument "${oneLine(withoutUrlLogins(extra), 80)}" (text with spaces needs ${describeTypography(words.join()) ? 'straight ' : ''}quotes)\n${usage}`,
    );
  }
  return command.run(parsed.flags, parsed.positionals);
}

async function showHelp(topic: string, exitCode: number): Promise<number> {
  const help = await (await import('./help.ts')).helpFor(topic);
  (exitCode === EXIT.ok ? process.stdout : process.stderr).write(help);
  return exitCode;
}
