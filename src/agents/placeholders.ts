/** The empty files that Claude Code's sandbox makes in a workspace, to mount over them. A kill leaves them there. */
export const PLACEHOLDERS: readonly string[] = [
  ...'.bash_profile .bashrc .gitconfig .gitmodules .idea .mcp.json .profile .ripgreprc .vscode .zprofile .zshrc'.split(
    ' ',
  ),
  ...'agents commands hooks output-styles routines skills workflows'.split(' ').map((name) => `.claude/${name}`),
  ...'launch.json loop.md scheduled_tasks.json settings.json settings.local.json'
    .split(' ')
    .map((name) => `.claude/${name}`),
];
