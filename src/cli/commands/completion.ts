import { basename } from 'node:path';
import { parseChoice } from '../../plan/values.ts';
import { EXIT } from '../../support/errors.ts';

// Where fak offers nothing, both shells fall back to file names.
const SCRIPTS = {
  bash: `_fak() {
  local IFS=$'\\n'
  COMPREPLY=($(fak __complete "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _fak fak
`,
  zsh: `#compdef fak
_fak() {
  local -a offers
  offers=(\${(f)"$(fak __complete "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#offers )); then compadd -a offers; else _files; fi
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _fak "$@"; else compdef _fak fak; fi
`,
};

export const usage = '[bash|zsh]';
export const details = `
Without a name, it takes the shell from $SHELL.`;
export const examples = [
  ['fak completion bash >> ~/.bashrc', 'Complete commands and flags in bash'],
  ['fak completion zsh >> ~/.zshrc', 'The same in zsh, after compinit'],
];
export const options = {};
export const maxPositionals = 1;

export async function run(_flags: object, [shell]: string[]): Promise<number> {
  const usual = basename(process.env.SHELL ?? '') === 'zsh' ? 'zsh' : 'bash';
  process.stdout.write(SCRIPTS[parseChoice(shell ?? usual, ['bash', 'zsh'])]);
  return EXIT.ok;
}
