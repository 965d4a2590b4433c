// Finds the mistakes that would let a deny rule load and deny nothing.
import { distance } from 'fastest-levenshtein';
import { nearest } from '../support/suggest.ts';

/** The tools of Codex and Claude Code that run, read, write or fetch something, with their arguments. */
const ARGUMENTS: Record<string, string> = {
  Bash: 'command timeout description run_in_background dangerouslyDisableSandbox',
  Monitor: 'command description timeout_ms ws',
  apply_patch: 'command',
  Read: 'file_path offset limit pages allow_large',
  Write: 'file_path content',
  Edit: 'file_path old_string new_string replace_all',
  NotebookEdit: 'notebook_path cell_id new_source cell_type edit_mode',
  Glob: 'pattern path',
  Grep: 'pattern path glob output_mode context type head_limit offset multiline -A -B -C -i -n -o',
  WebFetch: 'url prompt offset',
  WebSearch: 'query allowed_domains blocked_domains',
  Agent: 'description prompt subagent_type model effort run_in_background name team_name mode isolation',
};
/** Their other tools, whose arguments are taken on trust. */
const OTHER_TOOLS =
  `Artifact AskUserQuestion CronCreate CronDelete EnterWorktree ExitPlanMode ExitWorktree LSP PowerShell
  PushNotification RemoteTrigger ScheduleWakeup SendMessage Skill StructuredOutput TaskCreate TaskStop TaskUpdate TodoWrite
  ToolSearch Workflow spawn_agent update_plan view_image`.split(/\s+/);
const TOOLS = [...Object.keys(ARGUMENTS), ...OTHER_TOOLS];
const MCP_TOOL = /^mcp__[\w.-]+__[\w.-]+$/i;
const COMMON_ARGUMENTS = ['command', 'file_path'];

/** What JavaScript compiles without complaint, and reads as something else than its writer meant. */
const MISREAD_PATTERNS: [RegExp, string][] = [
  [/\[:[a-z]+:\]/, 'JavaScript has no classes such as [[:space:]]; write \\s, \\d or [a-z]'],
  [/\\[AzZQpP]/, 'JavaScript reads \\A, \\z, \\Q and \\p as plain letters; write ^, $ or a class such as [a-z]'],
  [/[\b]/, 'JSON reads "\\b" as a backspace; write "\\\\b"'],
];

export function toolNames(list: string): string[] {
  return list.split('|').map((name) => name.trim());
}

/** Why a rule on this tool and argument could never apply, if so. */
export function problemWithTool(name: string, arg: string): string | undefined {
  if (!/^[\w$@-]+$/.test(arg)) return `"${arg}" is not the name of one argument`;
  if (MCP_TOOL.test(name)) return undefined;
  if (name === '*') {
    const meant = COMMON_ARGUMENTS.find((known) => known !== arg && distance(known, arg.toLowerCase()) <= 1);
    return meant && `no built-in tool has an argument "${arg}"; write "${meant}", or name the MCP tool`;
  }
  const tool = builtInTool(name);
  if (tool === undefined) {
    const lowerCased = TOOLS.map((known) => known.toLowerCase());
    const meant = builtInTool(nearest(name, lowerCased) ?? '') ?? 'Bash';
    return `no tool is named "${name}"; write a name such as "${meant}" or "mcp__server__tool", several joined by "|", or "*"`;
  }
  const known = ARGUMENTS[tool]?.split(' ');
  if (!known || known.includes(arg)) return undefined;
  return `${tool} has no argument "${arg}"; give it a rule of its own, on one of ${known.join(', ')}`;
}

export function problemWithPattern(pattern: string): string | undefined {
  const withoutEscapedBackslashes = pattern.replaceAll('\\\\', '');
  return MISREAD_PATTERNS.find(([misread]) => misread.test(withoutEscapedBackslashes))?.[1];
}

function builtInTool(name: string): string | undefined {
  return TOOLS.find((known) => known.toLowerCase() === name.toLowerCase());
}
