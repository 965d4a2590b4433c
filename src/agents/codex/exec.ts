import { join } from 'node:path';
import { PROCESS_TAG } from '../../process/reaper.ts';
import { commandLimits } from '../command-limits.ts';
import { SHORT_INSTRUCTIONS } from '../short-instructions.ts';
import type { LaunchRequest } from '../vendor.ts';
import { type Config, overrides } from './config.ts';
import { denialsAround } from './denials.ts';

const HEADLESS = ['exec', '--json', '--ignore-user-config', '--ignore-rules', '--skip-git-repo-check'];

/** What a run takes from the user's config.toml. Their MCP servers, hooks and rules stay behind. */
const CARRIED = `model model_reasoning_effort model_reasoning_summary model_verbosity model_context_window
  model_auto_compact_token_limit service_tier cli_auth_credentials_store forced_login_method
  forced_chatgpt_workspace_id chatgpt_base_url`;

/** Tools and services that a worker has no use for. Each costs tokens, start-up time or a way out of the sandbox. */
const UNUSED_FEATURES = 'plugins apps goals view_image sleep_tool image_generation memories shell_snapshot';

const QUIET = {
  check_for_update_on_startup: false,
  'analytics.enabled': false,
  'feedback.enabled': false,
  'otel.metrics_exporter': 'none',
  'agents.enabled': false,
  'skills.include_instructions': false,
  'tools.experimental_request_user_input.enabled': false,
  // These two spend 500 tokens on the permission profile, and call a closed network open. `sandboxNote` replaces them.
  include_permissions_instructions: false,
  include_environment_context: false,
  web_search: 'disabled',
  approval_policy: 'never',
  suppress_unstable_features_warning: true,
  // fak passes the instructions on itself, as they were at the launch.
  project_doc_max_bytes: 0,
  // A login shell reads the user's profile, which may export anything.
  allow_login_shell: false,
};

function sandboxNote(request: LaunchRequest): string {
  const { turn, sandbox } = request;
  // This note outranks a later brief, and a thread that only read may be asked for changes.
  const writable = turn.access === 'write' ? 'there and in $TMPDIR' : 'in $TMPDIR, until a brief gives you a lease';
  const git = sandbox !== 'none' && turn.access === 'write' ? ' .git is read-only: no add, stash or checkout.' : '';
  // A thread keeps its first note. Only a mounted workspace has the same path for a lead and the worker that it becomes.
  const root = sandbox === 'bubblewrap' ? `, ${turn.place.cwd}` : '';
  return `Commands start in your workspace${root}. Write only ${writable}.${git} Nobody can approve more, so never set sandbox_permissions. "rm -f" is refused; use "rm -r". ${commandLimits(request)}`;
}

/**
 * Codex mounts over these names in each writable directory, unless they have a rule. That would make tracked files
 * read-only, and agents that share a cache would remove each other's mount points.
 */
const PROTECTED = ['.codex', '.agents', '.aws'];

function permissions({ turn, sandbox, confinement }: LaunchRequest): Record<string, unknown> {
  if (sandbox === 'none') return { sandbox_mode: 'danger-full-access' };
  const { hidden, readable, writable, online, ownNetwork } = confinement;
  const open = [turn.place.cwd, ...readable, ...writable];
  const denied = sandbox === 'seatbelt' ? denialsAround(hidden, open) : hidden;
  const rules = (paths: string[], access: string) => Object.fromEntries(paths.map((path) => [path, access]));
  const filesystem = {
    ':root': 'read',
    ...rules(denied, 'deny'),
    ...rules(readable, 'read'),
    ...rules(
      writable.flatMap((root) => ['.', '.git', ...PROTECTED].map((name) => join(root, name))),
      'write',
    ),
    // Its .git stays read-only, since Codex runs git there outside its sandbox.
    ':workspace_roots': rules(turn.access === 'write' ? ['.', ...PROTECTED] : ['.'], turn.access),
  };
  return {
    default_permissions: 'fak',
    // Codex's plain "no network" also breaks Node's child processes. Its proxy, with no host allowed, leaves a loopback.
    'permissions.fak': { filesystem, network: { enabled: true, allow_local_binding: true } },
    // That proxy refuses Unix sockets and gives each command another loopback, so it is off where fak closes the network.
    'features.network_proxy': !online && !ownNetwork,
  };
}

export interface ExecOptions {
  config: Config;
  /** The text of each file that a setting names, by that setting. */
  namedFiles: Record<string, string>;
  /** The settings that lead Codex through the gateway. */
  route: Record<string, unknown>;
  sendsSchema: boolean;
}

/** The arguments of one `codex exec` turn, whose prompt comes on standard input. */
export function execArguments(
  request: LaunchRequest,
  { config, namedFiles, route, sendsSchema }: ExecOptions,
): string[] {
  const { turn, model, effort, thread, commandEnv } = request;
  const files = { ...namedFiles, ...(turn.onlyAnswers && { model_instructions_file: SHORT_INSTRUCTIONS }) };
  const schema = sendsSchema && request.file('reply.schema.json', JSON.stringify(turn.replySchema()));
  return [
    ...HEADLESS,
    `--cd=${turn.place.cwd}`,
    ...(thread ? [] : (turn.images ?? []).map(({ path }) => `--image=${path}`)),
    ...(schema ? [`--output-schema=${schema}`] : []),
    ...overrides({
      ...Object.fromEntries(CARRIED.split(/\s+/).map((key) => [key, config[key]])),
      ...(model && { model }),
      ...(effort && { model_reasoning_effort: effort }),
      ...QUIET,
      ...Object.fromEntries(Object.entries(files).map(([key, text]) => [key, request.file(key, text)])),
      developer_instructions: sandboxNote(request),
      ...Object.fromEntries(UNUSED_FEATURES.split(' ').map((name) => [`features.${name}`, false])),
      ...route,
      ...permissions(request),
      shell_environment_policy: {
        inherit: 'all',
        ignore_default_excludes: true,
        include_only: [...Object.keys(commandEnv), PROCESS_TAG],
        set: { PATH: commandEnv.PATH, HOME: commandEnv.HOME, NODE_OPTIONS: commandEnv.NODE_OPTIONS },
      },
    }),
    ...(thread ? ['resume', thread] : []),
    '-',
  ];
}
