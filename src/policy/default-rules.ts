const DISK = String.raw`/dev/(?:[shv]d[a-z]|xvd[a-z]|nvme\d|mmcblk\d|r?disk|md\d|dm-\d|mapper/)`;
const SYSTEM_OR_HOME = String.raw`(?:/|~|\$HOME|\$\{HOME\}|/(?:bin|boot|dev|etc|home|lib|opt|root|sbin|usr|var|System|Users))`;

/** Each pattern is anchored and has one open-ended scan at a time, so its work grows only with the command's length. */
const SHELL_RULES = [
  ['sudo', String.raw`^(?:sudo|sudoedit|doas|pkexec|su)(?: |$)`, 'it asks for the rights of another user'],
  [
    'delete-system',
    String.raw`^(?:rm|chmod|chown)(?=.* (?:-[a-zA-Z]{0,8}[rR]|--recursive))(?=.* ${SYSTEM_OR_HOME}/?\*?(?: |$))`,
    'it destroys the home directory or a system directory',
  ],
  [
    'disk-wipe',
    String.raw`^(?:(?:mkfs[.\w]{0,12}|mke2fs|wipefs|blkdiscard|shred|tee) (?:.* )?|dd (?:.* )?of=|(?:.* )?> )${DISK}|^diskutil (?:erase|zero|secureErase)`,
    'it overwrites a disk',
  ],
  ['download-to-shell', String.raw`^(?:curl|wget) .*\| \S+$`, 'it runs a download as code'],
  [
    'force-push',
    String.raw`^git (?:(?:-[cC] \S+|--\S+) ){0,16}push(?: .*)? (?:--force|--mirror|-[a-zA-Z]{0,8}f|\+\S)`,
    "it rewrites a remote's history",
  ],
  ['power-off', String.raw`^(?:systemctl )?(?:shutdown|reboot|poweroff|halt)(?: |$)`, 'it stops the machine'],
  [
    'destroy-infrastructure',
    String.raw`^(?:terraform|tofu|pulumi) (?:-\S+ ){0,16}(?:destroy|apply (?:.* )?-destroy)(?: |$)`,
    'it destroys deployed infrastructure',
  ],
] as const;

const SHELL_TOOLS = { tool: 'Bash|Monitor', arg: 'command' };

export const DEFAULT_POLICY = {
  version: 'fak-policy/v1',
  arg_rules: [
    ...SHELL_RULES.map(([name, deny_regex, reason]) => ({ name, ...SHELL_TOOLS, parse: 'shell', deny_regex, reason })),
    {
      name: 'fork-bomb',
      ...SHELL_TOOLS,
      deny_regex: String.raw`(?:^|[;&]) ?([\w:.]{1,32}) ?\(\) ?\{ ?\1 ?\| ?\1 ?&`,
      reason: 'it starts processes without end',
    },
  ],
};
