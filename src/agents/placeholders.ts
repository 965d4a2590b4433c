const AT_ROOT =
  '.bash_profile .bashrc .gitconfig .gitmodules .idea .mcp.json .profile .ripgreprc .vscode .zprofile .zshrc';
const IN_CLAUDE_DIRECTORY = `agents commands hooks output-styles routines skills workflows
  launch.json loop.md scheduled_tasks.json settings.json settings.local.json`;

/** The empty files that Claude Code's sandbox makes in a workspace, to mount over them. A kill leaves them there. */
export const PLACEHOLDERS: readonly string[] = [
  ...AT_ROOT.split(' '),
  ...IN_CLAUDE_DIRECTORY.split(/\s+/).map((name) => `.claude/${name}`),
];
