/** What the vendors' sandboxes create, empty, in a workspace so as to mount over it. A kill leaves them there. */
export const PLACEHOLDERS: readonly string[] = `
  .codex .agents .aws .bashrc .bash_profile .zshrc .zprofile .profile .gitconfig .gitmodules .ripgreprc .mcp.json .idea .vscode .claude`
  .trim()
  .split(/\s+/);
