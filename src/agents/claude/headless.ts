import { readFileSync } from 'node:fs';
import { MESSAGE_FLAG_VARIABLE } from '../../gateway/message-hook.ts';
import { shellWord } from '../../support/text.ts';
import { commandLimits } from '../command-limits.ts';
import { withReplySchema } from '../reply.ts';
import { SHORT_INSTRUCTIONS } from '../short-instructions.ts';
import type { AgentCommand, LaunchRequest } from '../vendor.ts';
import { SUBAGENT_CONSENT } from './consent.ts';
import { gatewayVariables, MESSAGE_HOOK, TOOL_CALL_HOOK } from './route.ts';
import type { Settings } from './settings.ts';

const HEADLESS = ['--print', '--output-format', 'stream-json', '--verbose', '--permission-mode', 'dontAsk'];
const OUR_SETTINGS_ONLY = ['--setting-sources', '', '--strict-mcp-config'];

const QUIET = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
  CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS: '1',
  CLAUDE_CODE_DISABLE_WORKFLOWS: '1',
  // Else an `@path` in a brief, or in a check's output that a repair quotes, pastes that file in.
  CLAUDE_CODE_DISABLE_ATTACHMENTS: '1',
  // Else its sandbox leaves placeholders in every directory that a command has changed to.
  CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: '1',
  // A top-level bash whose input is a socket takes itself for a remote shell, and reads the user's .bashrc.
  SHLVL: '1',
  CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH: '1',
};

/** Its sandbox sends every HTTP client to a proxy that refuses it, also on the way to the command's own servers. */
const OWN_LOOPBACK = 'export NO_PROXY=localhost,127.0.0.1,::1,0.0.0.0; export no_proxy="$NO_PROXY"';
const MESSAGING_SOCKETS = '/tmp/cc-socks';

/** Each command has a loopback of its own, so each needs its own relay. Claude Code's sandbox needs socat anyway. */
function relayTo({ port, socket }: { port: number; socket: string }): string {
  return `(socat TCP-LISTEN:${port},bind=127.0.0.1,fork,backlog=128 UNIX-CONNECT:${socket} </dev/null >/dev/null 2>&1 &)`;
}

/** A rule for a path and all below it. Rules are globs, and one slash at the start would mean a relative path. */
function rules(tool: string, paths: string[]): string[] {
  return paths.flatMap((path) => {
    const literal = path.replace(/[\\*?[\]]/g, '\\$&');
    return [`${tool}(/${literal})`, `${tool}(/${literal}/**)`];
  });
}

function confinementSettings(request: LaunchRequest, privateNames: string[]): Settings {
  const { turn, sandbox, subagents, confinement } = request;
  const { hidden, readable, online } = confinement;
  const { cwd } = turn.place;
  const writable = [...(turn.access === 'write' ? [cwd] : []), ...confinement.writable];
  // Among these rules a denial beats any grant, so a directory above the workspace is left to the default refusal.
  const denied = hidden.filter((path) => ![cwd, ...writable].some((open) => open.startsWith(`${path}/`)));
  return {
    permissions: {
      allow: [
        'Bash',
        ...(subagents ? ['Agent'] : []),
        ...rules('Read', [cwd, ...writable, ...(turn.givenPaths ?? [])]),
        ...rules('Edit', writable),
      ],
      deny: ['Agent(model:*)', 'Agent(isolation:*)', ...rules('Read', denied), ...rules('Edit', denied)],
    },
    sandbox: {
      enabled: sandbox !== 'none',
      failIfUnavailable: true,
      allowUnsandboxedCommands: false,
      filesystem: {
        allowWrite: writable,
        denyWrite: turn.access === 'read' ? [cwd] : [],
        denyRead: [...hidden, MESSAGING_SOCKETS],
        allowRead: [cwd, ...readable, ...writable],
      },
      network: {
        allowedDomains: online ? ['*'] : [],
        allowLocalBinding: true,
        allowAllUnixSockets: sandbox === 'bubblewrap',
      },
      credentials: { envVars: privateNames.map((name) => ({ name, mode: 'deny' })) },
    },
  };
}

/** The prompt with its images, as one line of `--input-format=stream-json`. */
function messageWith(images: NonNullable<LaunchRequest['turn']['images']>, text: string): string {
  const blocks = images.map(({ mediaType, source }) => ({
    type: 'image',
    source: { type: 'base64', media_type: mediaType, data: readFileSync(source, 'base64') },
  }));
  return `${JSON.stringify({ type: 'user', message: { role: 'user', content: [...blocks, { type: 'text', text }] } })}\n`;
}

/** One `claude -p` turn. Of the user's settings it gets only `carried`, and of the repository's none. */
export function headlessLaunch(request: LaunchRequest, { env: login, ...carried }: Settings): AgentCommand {
  const { turn, endpoint, model, effort, subagents, thread, commandEnv, agentEnv, file } = request;
  const env = {
    ...login,
    ...(effort && { CLAUDE_CODE_EFFORT_LEVEL: effort }),
    ...QUIET,
    ...gatewayVariables(endpoint),
    [MESSAGE_FLAG_VARIABLE]: request.messageFlag,
  };
  // Its sandbox sets the proxy variables anew, to a proxy of its own.
  const privateNames = Object.keys({ ...agentEnv, ...env }).filter(
    (name) => !(name in commandEnv || /_proxy$/i.test(name)),
  );
  const beforeEachCommand = [
    `unset ${privateNames.join(' ')}`,
    `export PATH=${shellWord(commandEnv.PATH ?? '')} HOME=${shellWord(commandEnv.HOME ?? '')}`,
    ...(request.sandbox === 'none' ? [] : [OWN_LOOPBACK]),
    ...(turn.place.bridged ? [relayTo(turn.place.bridged)] : []),
  ].join('\n');
  const hooks = { PreToolUse: [TOOL_CALL_HOOK], PostToolUse: [MESSAGE_HOOK], PostToolUseFailure: [MESSAGE_HOOK] };
  const settings = file(
    'settings.json',
    JSON.stringify({ ...carried, ...confinementSettings(request, privateNames), hooks }),
  );

  const notes = [commandLimits(request), subagents && SUBAGENT_CONSENT].filter(Boolean).join('\n\n');
  const tools = [
    'Bash',
    'Read',
    ...(turn.access === 'write' && !turn.onlyAnswers ? ['Edit', 'Write'] : []),
    ...(subagents ? ['Agent'] : []),
  ];
  // With `--json-schema`, Claude Code answers a reply in plain text with one more request.
  const prompt = withReplySchema(request);
  const images = thread ? [] : (turn.images ?? []);
  return {
    args: [
      ...HEADLESS,
      ...OUR_SETTINGS_ONLY,
      '--settings',
      settings,
      `--tools=${tools.join(',')}`,
      ...(images.length > 0 ? ['--input-format=stream-json'] : []),
      ...(model ? [`--model=${model}`] : []),
      ...(turn.onlyAnswers ? ['--system-prompt', SHORT_INSTRUCTIONS] : []),
      ...(notes ? ['--append-system-prompt', notes] : []),
      ...(thread ? [`--resume=${thread}`, '--allow-account-switch'] : []),
    ],
    env: { ...env, CLAUDE_ENV_FILE: file('environment.sh', beforeEachCommand) },
    input: images.length > 0 ? messageWith(images, prompt) : prompt,
  };
}
